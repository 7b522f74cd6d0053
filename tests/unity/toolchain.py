"""Compiles the Unity package as Unity would: C# 9 against .NET Standard 2.1, an assembly for each definition."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.processes import PATIENCE, PROGRAM, ROOT

PACKAGE = ROOT / "unity_bridge"
HERE = Path(__file__).parent
DOTNET = ROOT / ".toolchain/dotnet/lib/dotnet"
WINE = ROOT / "build/wine/python"
"""Where build_scripts/wine.sh puts Python and .NET for Windows."""

ENVIRONMENT = os.environ | {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
STANDARD = [DOTNET / "packs/NETStandard.Library.Ref/2.1.0/ref/netstandard2.1/netstandard.dll"]
MONO = [
    f"/usr/lib/mono/4.5/{name}.dll"
    for name in (
        *("mscorlib", "System", "System.Core", "System.Numerics"),
        *("Mono.Security", "System.Configuration", "System.Security", "System.Xml"),  # which System loads
    )
]
CORE_TESTS = ("FlockTests", "GoldenTests", "InGameTests", "OrderTests", "ProcessTests", "RecordingTests")
"""The tests that need no engine."""


def compile_assembly(output, sources, references=(), defines=(), framework=STANDARD):
    assert DOTNET.is_dir() and shutil.which("mono"), "The C# toolchain is missing. Run build_scripts/install_csharp.sh."
    command = [
        *(DOTNET / "dotnet", *DOTNET.glob("sdk/*/Roslyn/bincore/csc.dll")),
        *("-nologo", "-noconfig", "-nostdlib", "-langversion:9", "-warnaserror", "-optimize", "-debug:portable"),
        *(f"-target:{'exe' if output.suffix == '.exe' else 'library'}", f"-out:{output}"),
        *(f"-reference:{library}" for library in framework),
        *(f"-reference:{output.parent / name}.dll" for name in references),
        *(f"-define:{name}" for name in defines),
        *sorted(sources),
    ]
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def build(folder, defines=()):
    """Compile the stand-ins, the package, its sample and the C# tests. Returns the tests' executable."""
    editor = HERE / "stand_ins/UnityEditor.cs"
    compile_assembly(folder / "UnityEngine.dll", set(HERE.glob("stand_ins/*.cs")) - {editor}, defines=defines)
    compile_assembly(folder / "UnityEditor.dll", [editor], ["UnityEngine"])
    for part in ("Core", "Runtime", "Editor"):
        definition = json.loads(next((PACKAGE / part).glob("*.asmdef")).read_text())
        references = definition["references"]
        references += [] if definition.get("noEngineReferences") else ["UnityEngine"]
        references += ["UnityEditor"] if definition.get("includePlatforms") == ["Editor"] else []
        symbols = [*defines, *(module["define"] for module in definition.get("versionDefines", []))]
        compile_assembly(folder / f"{definition['name']}.dll", (PACKAGE / part).rglob("*.cs"), references, symbols)
    in_game = ["UnityEngine", "Mockingbird.Core", "Mockingbird"]
    compile_assembly(folder / "Assembly-CSharp.dll", PACKAGE.glob("Samples~/*/*.cs"), in_game, defines)
    tests = folder / "Mockingbird.Tests.exe"
    compile_assembly(tests, HERE.glob("csharp/*.cs"), [library.stem for library in folder.glob("*.dll")])
    framework = {"name": "Microsoft.NETCore.App", "version": "8.0.0"}
    tests.with_suffix(".runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {"framework": framework}}))
    return tests


def compile_ahead(folder):
    """The core and its tests as machine code, for Mono to run with its JIT off. Returns the tests' executable."""
    # Not against netstandard.dll, which would load every library that it forwards to.
    core, tests = folder / "Mockingbird.Core.dll", folder / "Mockingbird.Tests.exe"
    compile_assembly(core, PACKAGE.glob("Core/**/*.cs"), framework=MONO)
    sources = [HERE / f"csharp/{name}.cs" for name in ("Runner", "Airfield", "Referee", "Traces", *CORE_TESTS)]
    compile_assembly(tests, sources, [core.stem], framework=MONO)
    libraries = [shutil.copy(library, folder) for library in MONO]
    compiler = ["env", f"MONO_PATH={folder}", "mono", "--aot=full", core, tests, *libraries]
    done = subprocess.run(compiler, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return tests


def command(runner, method, program, runtime="mono"):
    """The runtimes that stand in for IL2CPP, `aot` and `wine-native`, launch with the system's own calls."""
    wine = ["wine", WINE / "dotnet/dotnet.exe"]
    host = {
        "mono": ["mono", "--debug"],
        "aot": ["env", "NATIVE_LAUNCHER=1", f"MONO_PATH={runner.parent}", "mono", "--full-aot"],
        "dotnet": [DOTNET / "dotnet"],
        "wine": wine,
        "wine-native": ["env", "NATIVE_LAUNCHER=1", *wine],
    }[runtime]
    python = f"Z:{WINE}/python.exe" if "wine" in host else sys.executable
    return [*host, runner, method, ROOT, python, *program]


def run(runner, method, program, folder, runtime="mono", **variables):
    """What a C# method prints. It must not throw."""
    done = subprocess.run(
        command(runner, method, program, runtime),
        cwd=folder,
        env=ENVIRONMENT | variables,
        capture_output=True,
        encoding="utf-8",
        timeout=2 * PATIENCE,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def train_a_course(runner, folder):
    """Has a C# game record a lap, and the program under test train on it. Returns the course's folder."""
    run(runner, "Airfield.RecordAndTrain", PROGRAM, folder)
    return next(folder.glob("*/*/model")).parent
