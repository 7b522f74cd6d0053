import pytest

from tests.unity import toolchain

ON_THE_TRAINED_COURSE = ("InGameTests", "AssetTests", "Airfield.OneLap", "ComponentTests.RecordTrainAndFlyOnTheWeb")


@pytest.fixture(scope="session")
def runner(tmp_path_factory):
    """The C# tests, built as for Unity 2021.3."""
    return toolchain.build(tmp_path_factory.mktemp("unity-2021"))


@pytest.fixture(scope="session")
def aot_runner(tmp_path_factory):
    return toolchain.compile_ahead(tmp_path_factory.mktemp("aot"))


@pytest.fixture(scope="session")
def trained_course(runner, tmp_path_factory):
    return toolchain.train_a_course(runner, tmp_path_factory.mktemp("airfield"))


@pytest.fixture
def csharp(request, program, tmp_path):
    def run(method, runner=None, runtime="mono"):
        runner = runner or request.getfixturevalue("aot_runner" if runtime == "aot" else "runner")
        variables = {"MONO_GC_PARAMS": "nursery-size=64k"} if "Allocate" in method else {}
        if method.startswith(ON_THE_TRAINED_COURSE):
            variables["TRAINED_COURSE"] = str(request.getfixturevalue("trained_course"))
        print(output := toolchain.run(runner, method, program, tmp_path, runtime, **variables))
        return output

    return run
