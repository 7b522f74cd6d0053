from dataclasses import replace

import pytest

import mockingbird_ml
from mockingbird_ml.sandbox.player import CAREFUL
from mockingbird_ml.sandbox.recorder import record
from tests.orders.rig import KART, PLANE
from tests.processes import run


def model_of(once, name, world):
    def fill(folder):
        record(replace(world, tick=0.02), folder, seed=1)
        done = run("train", "--data", folder)
        assert done.returncode == 0, done.stderr

    return once(name, fill) / "model"


@pytest.fixture(scope="session")
def careful_model(once):
    return model_of(once, "careful_kart", KART.with_player(style=CAREFUL))


@pytest.fixture(scope="session")
def plane_model(once):
    """Its player moves the throttle, so its pilots can change their pace."""
    return model_of(once, "throttled", PLANE)


@pytest.fixture
def planes(plane_model):
    return mockingbird_ml.load_pilot(plane_model, seed=1)


@pytest.fixture
def karts(kart):
    return mockingbird_ml.load_pilot(kart / "model", seed=1)
