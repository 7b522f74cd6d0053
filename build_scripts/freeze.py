"""Freeze Mockingbird into one folder that a game can ship: `python build_scripts/freeze.py`.

It needs only the standard library. The packages that go into the build are installed in a venv under build/,
so the result does not depend on what else is installed.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
CONSTRAINTS = HERE / "constraints.txt"
NEWEST_PYTHON = (3, 13)
"""The last that has wheels of the TensorFlow in constraints.txt."""

OLDEST_MAC = "macosx_12_0_arm64"
"""Unity's players run on macOS 12. Left to itself, pip picks the wheels for the builder's own macOS."""

NEEDED_TO_SERVE = {"msgpack", "numpy"}
NEEDED_BY_NO_GAME = {"jinja2", "matplotlib", "onnx"}
SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
PROGRAM = "mockingbird.exe" if SYSTEM == "windows" else "mockingbird"


def main() -> None:
    parser = argparse.ArgumentParser(description="Freeze Mockingbird into one folder that a game can ship.")
    parser.add_argument("--serve-only", action="store_true", help="a small build, for games that ship trained pilots")
    parser.add_argument(
        "--dist", type=Path, default=ROOT / "dist", metavar="DIR", help="where to put mockingbird/ (default: dist)"
    )
    parser.add_argument("--archive", action="store_true", help="also pack it, as for a release")
    parser.add_argument("--no-venv", action="store_true", help="freeze the packages installed in this Python")
    args = parser.parse_args()

    folder = args.dist.resolve() / "mockingbird"
    if folder.exists() and not (folder / "_internal").is_dir():
        sys.exit(f"{folder} is not an earlier build, so it will not be replaced. Move it, or give another --dist.")
    python = Path(sys.executable) if args.no_venv else install(requirements(args.serve_only))
    freeze(python, folder, args.serve_only)
    print(f"Built {folder / PROGRAM} ({megabytes(folder):,.0f} MB)")
    if args.archive:
        packed = archive(folder, args.serve_only)
        print(f"Packed {packed} ({packed.stat().st_size / 1e6:,.0f} MB)")


def requirements(serve_only: bool) -> list[str]:
    """The project's own dependencies, less those that the build leaves out."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    named = [(re.split(r"[^\w-]", line)[0], line) for line in listed]
    wanted = NEEDED_TO_SERVE if serve_only else {name for name, _ in named} - NEEDED_BY_NO_GAME
    return ["pyinstaller", *(line for name, line in named if name in wanted)]


def install(packages: list[str]) -> Path:
    """Returns the Python of a venv that has them. It is kept for next time."""
    if sys.version_info[:2] > NEWEST_PYTHON:
        sys.exit("The frozen build's TensorFlow needs Python {}.{} or older. Freeze with that.".format(*NEWEST_PYTHON))
    folder = ROOT / "build" / f"venv-{SYSTEM}-{sys.implementation.cache_tag}"
    python = folder / ("Scripts/python.exe" if SYSTEM == "windows" else "bin/python")
    if not python.exists():
        venv.create(folder, clear=True, symlinks=SYSTEM != "windows", with_pip=True)
    print(f"Installing packages in {folder}", flush=True)
    for step in pip_steps(packages, folder / "wheels" if SYSTEM == "macos" else None):
        if subprocess.run([str(python), "-m", "pip", "--quiet", "--disable-pip-version-check", *step]).returncode:
            sys.exit(f"pip could not install the packages. Mend what it says, or delete {folder}, and try again.")
    return python


def pip_steps(packages: list[str], mac_wheels: Path | None) -> list[list[str]]:
    """pip can choose wheels for an older system only when it downloads, so on macOS that comes first."""
    wanted = [f"--constraint={CONSTRAINTS}", *packages]
    if mac_wheels is None:
        return [["install", "--no-compile", *wanted]]
    return [
        ["download", f"--platform={OLDEST_MAC}", "--only-binary=:all:", f"--dest={mac_wheels}", *wanted],
        ["install", "--no-compile", "--force-reinstall", "--no-index", f"--find-links={mac_wheels}", *wanted],
    ]


def freeze(python: Path, folder: Path, serve_only: bool) -> None:
    """An earlier build stays in place until the new one is whole."""
    print("Freezing", flush=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".freezing-", dir=folder.parent) as name:
        scratch = Path(name)
        command = [str(python), "-m", "PyInstaller", "--log-level=WARN", f"--distpath={scratch}"]
        command += [f"--workpath={scratch / 'work'}", str(HERE / "mockingbird.spec")]
        command += ["--", "--serve-only"] if serve_only else []
        settings = {"PYINSTALLER_CONFIG_DIR": str(scratch / "cache"), "TF_CPP_MIN_LOG_LEVEL": "3"}
        if subprocess.run(command, cwd=ROOT, env=os.environ | settings).returncode:
            sys.exit("PyInstaller failed, for the reason above.")
        try:
            if folder.exists():
                folder.rename(scratch / "earlier")
        except PermissionError:
            sys.exit(f"{folder} cannot be replaced. Stop the game or the editor that is running it, and try again.")
        shutil.move(scratch / "mockingbird", folder)


def archive(folder: Path, serve_only: bool) -> Path:
    """Zip files lose run bits and links, so only Windows gets one."""
    name = f"mockingbird-serve-only-{SYSTEM}" if serve_only else f"mockingbird-{SYSTEM}"
    kind = "zip" if SYSTEM == "windows" else "gztar"
    return Path(shutil.make_archive(str(folder.parent / name), kind, folder.parent, folder.name))


def megabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


if __name__ == "__main__":
    main()
