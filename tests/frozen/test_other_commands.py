"""Each library that is imported late must be in the build. What the commands do is tested elsewhere."""

import json

import numpy as np
import pytest

from mockingbird_ml.games.files import load_game
from tests.recordings.samples import csv_text, demo, paddle, played, rows_of

pytestmark = pytest.mark.frozen

FILES = {"take.demo": demo(played()[0]), "table.csv": csv_text(rows_of(paddle(30))).replace("serve", "action").encode()}


@pytest.mark.parametrize("name", FILES)
def test_it_inspects_each_kind_of_recording(full_build, saves, name):
    (saves / name).write_bytes(FILES[name])
    done = full_build.run("inspect", "--data", saves / name, "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["recordings"][0]["frames"] == 30


@pytest.mark.parametrize("method", ["table", "network"])
def test_it_practises_and_saves_a_pilot(full_build, saves, method):
    rng, agents, features = np.random.default_rng(0), 64, len(load_game("flappy").features)
    with full_build.start("practice", "--game", "flappy", "--model", saves / method, "--method", method) as practice:
        assert practice.receive()["type"] == "ready"
        for _ in range(300):
            obs = rng.uniform(0, 100, (agents, features)).astype("<f4")
            practice.send(type="step", obs=obs.tobytes(), rewards=[1] * agents, ended=[0] * agents)
            assert len(practice.receive()["actions"]) == agents
        assert practice.close() == (0, "")
    assert list((saves / method).glob("*.pilot"))
