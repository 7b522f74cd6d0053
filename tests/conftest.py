import os

# As the commands do, and before NumPy loads: idle BLAS threads spin, and slow every other process down.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pytest
from hypothesis import settings

from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.world import WORLDS, World
from tests.processes import PROGRAM, run

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def program():
    """The command under test, as a list."""
    return list(PROGRAM)


@pytest.fixture(scope="session")
def one_lap(tmp_path_factory):
    """A folder with one scripted lap of the sandbox. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("one_lap")
    record(World(), folder, seed=1)
    return folder


@pytest.fixture(scope="session")
def lap_model(one_lap, tmp_path_factory):
    """The model folder that `train` makes of that lap. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("lap_model")
    done = run("train", "--data", one_lap, "--model", folder)
    assert done.returncode == 0, done.stderr
    return folder


def _trained(world, folder):
    record(WORLDS[world], folder, seed=1)
    done = run("train", "--data", folder)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="session")
def kart(tmp_path_factory):
    """A folder with one scripted lap of the kart, and its trained `model`. Copy it before changing it."""
    return _trained("kart", tmp_path_factory.mktemp("kart"))


@pytest.fixture(scope="session")
def gunship(tmp_path_factory):
    """The same of the gunship, which has buttons and features of its own."""
    return _trained("gunship", tmp_path_factory.mktemp("gunship"))


def pytest_sessionfinish(session):
    """A skipped test is a failure: it would hide a missing tool."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
