import pytest

from tests.unity import toolchain


@pytest.fixture(scope="session")
def runner(tmp_path_factory):
    """The C# tests, built as for Unity 2021.3."""
    return toolchain.build(tmp_path_factory.mktemp("unity-2021"))


@pytest.fixture(scope="session")
def aot_runner(tmp_path_factory):
    return toolchain.compile_ahead(tmp_path_factory.mktemp("aot"))
