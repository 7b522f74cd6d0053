import os
import resource
import signal
import struct

import numpy as np
import pytest

from mockingbird_ml.store.checkpoints import require_checkpoint
from tests.practice.games import Seeker, practise, start, step
from tests.processes import Child, run


@pytest.fixture
def practice(tmp_path):
    with start(tmp_path, Seeker, "table") as practice:
        sizes = {"features": 3, "actions": 9, "branches": [3, 3]}
        assert practice.receive() == {"type": "ready", "protocol": 1, **sizes, "model": None, "steps": 0}
        yield practice


def steps_saved(folder):
    with start(folder, Seeker, "table") as practice:
        return practice.receive()["steps"]


@pytest.mark.parametrize("way", ["close", "stop", signal.SIGTERM, signal.SIGINT])
def test_every_way_of_stopping_saves_and_leaves_an_agent_to_serve(practice, tmp_path, way):
    practise(practice, Seeker(), 11)
    if way == "close":
        practice.process.stdin.close()
    elif way == "stop":
        practice.send(type="stop", id=5)
        assert practice.receive() == {"type": "done", "model": 1, "steps": 320, "id": 5}
    else:
        practice.process.send_signal(way)
    assert practice.wait() == (0, "")
    assert practice.receive() is None
    assert require_checkpoint(tmp_path / "model").number == 1
    assert steps_saved(tmp_path) == 320


def test_damaged_progress_is_passed_over(practice, tmp_path):
    practise(practice, Seeker(), 3)
    practice.close()
    (saved,) = (tmp_path / "model").glob("*.resume")
    saved.write_bytes(saved.read_bytes()[:-100])
    assert steps_saved(tmp_path) == 0


def test_a_bad_request_is_named_and_practice_goes_on(practice):
    good = {"type": "step", "obs": [[1000, 0, 7]], "rewards": [0], "ended": [0], "id": 3}
    for key, value in [
        *(("type", "act"), ("obs", b"12345"), ("obs", None), ("obs", [[1, 2]])),
        *(("rewards", None), ("rewards", [1, 2]), ("rewards", ["1"])),
        *(("ended", []), ("ended", [3]), ("ended", [[0]]), ("ended", [0.5])),
    ]:
        practice.send(**good | {key: value})
        reply = practice.receive()
        assert (reply["code"], reply["id"]) == ("bad_request", 3)
        assert f"`{key}`" in reply["message"]
    practice.send(**good)
    assert practice.receive()["type"] == "actions"


def test_rows_that_are_not_finite_idle_and_spoil_nothing(practice, tmp_path):
    game, outcome = Seeker(), (np.zeros(32), np.zeros(32, int))
    for _ in range(300):
        obs = game.observe()
        obs[1, 0], obs[2, 1], outcome[0][3] = np.nan, np.inf, np.nan
        reply = step(practice, obs, *outcome)
        assert (reply["invalid"], reply["actions"][1:4]) == ([1, 2, 3], [4, 4, 4])
        outcome = game.step(np.array(reply["actions"]))
    assert practice.close() == (0, "")
    assert require_checkpoint(tmp_path / "model").number == reply["model"]
    assert steps_saved(tmp_path) == 29 * 299


def test_agents_may_join_and_leave(practice):
    game, rng, outcome = Seeker(agents=64), np.random.default_rng(0), (np.zeros(64), np.zeros(64, int))
    for _ in range(60):
        rows = rng.choice([0, 1, 40, 64])
        for _ in range(20):
            reply = step(practice, game.observe()[:rows], outcome[0][:rows], outcome[1][:rows])
            assert len(reply["actions"]) == rows
            outcome = game.step(np.array(reply["actions"] + [4] * (64 - rows)))
    assert reply["model"] > 1


def test_an_oversized_message_ends_practice_and_loses_nothing(practice, tmp_path):
    practise(practice, Seeker(), 3)
    practice.write(struct.pack("<I", 2**30))
    assert practice.receive()["code"] == "too_large"
    assert practice.wait()[0] == 1
    assert steps_saved(tmp_path) == 64


def test_a_full_disk_ends_practice_with_a_sentence(practice):
    resource.prlimit(practice.process.pid, resource.RLIMIT_FSIZE, (100, 100))
    reply = practise(practice, Seeker(), 200)[-1]
    assert reply["code"] == "disk_full"
    assert practice.wait() == (1, reply["message"] + "\n")


def test_a_folder_is_for_one_practice_of_one_game(practice, tmp_path):
    flappy = "practice", "--game", "flappy", "--model", tmp_path / "model", "--method", "table"
    with Child(*flappy) as second:
        assert second.receive()["code"] == "busy"
    practise(practice, Seeker(), 3)
    practice.close()
    with Child(*flappy) as other:
        assert other.receive()["code"] == "mixed_games"


@pytest.mark.parametrize(
    ("features", "method", "advice"),
    [
        (['name = "a"'], "table", "--method network"),
        (['name = "a", bins = 4'], "table", "`low` and a `high`"),
        ([f'name = "f{k}", low = 0, high = 1, bins = 100' for k in range(5)], "table", "fewer bins"),
        ([f'name = "f{k}", low = 0, high = 1, bins = 100' for k in range(900)], "table", "fewer bins"),
        ([f'name = "f{k}"' for k in range(2000)], "network", "--past"),
    ],
)
def test_a_game_that_does_not_suit_the_method_is_refused_with_advice(tmp_path, features, method, advice):
    rows = ", ".join(f"{{{feature}}}" for feature in features)
    (tmp_path / "g.toml").write_text(f'name = "g"\nfeatures = [{rows}]\ncontrols = [{{name = "c", values = [0, 1]}}]')
    with Child("practice", "--game", tmp_path / "g.toml", "--model", tmp_path, "--method", method) as practice:
        assert advice in practice.receive()["message"]
        status, stderr = practice.wait()
    assert (status, advice in stderr) == (1, True)


@pytest.mark.parametrize(
    "setting",
    [("--discount", "0,7"), ("--rate", "nan"), ("--grids", "1.5"), ("--hidden", "50,50"), ("--optimizer", "x")],
)
def test_a_wrong_setting_is_wrong_usage(tmp_path, setting):
    done = run("practice", "--game", "flappy", "--model", tmp_path, "--method", "table", *setting)
    assert done.returncode == 2
    assert setting[0] in done.stderr.splitlines()[-1]


def test_the_table_needs_no_tensorflow(tmp_path):
    for name in ("tensorflow", "keras"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported')")
    (tmp_path / "game.toml").write_text(Seeker.FILE)
    arguments = "practice", "--game", tmp_path / "game.toml", "--model", tmp_path / "model", "--method", "table"
    with Child(*arguments, env=os.environ | {"PYTHONPATH": str(tmp_path)}) as practice:
        practice.receive()
        assert practise(practice, Seeker(), 100)[-1]["model"]
        assert practice.close() == (0, "")


def test_a_rate_that_blows_the_network_up_ends_practice_with_advice(tmp_path):
    with start(tmp_path, Seeker, "network", "--optimizer", "sgd", "--rate", 1, "--hidden", "256,256,256") as practice:
        practice.receive()
        assert practise(practice, Seeker(), 2000)[-1]["code"] == "diverged"
        status, stderr = practice.wait()
    assert (status, "--rate" in stderr) == (1, True)


def test_an_analogue_control_is_refused_with_values_to_use(tmp_path):
    (tmp_path / "g.toml").write_text(Seeker.FILE.replace("values = [-1, 0, 1]", "low = -2, high = 2", 1))
    with Child("practice", "--game", tmp_path / "g.toml", "--model", tmp_path, "--method", "table") as practice:
        assert "`values = [-2, 0, 2]` for across" in practice.receive()["message"]
        assert practice.wait()[0] == 1
