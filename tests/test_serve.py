import shutil
import struct
import subprocess
import sys
import time
from dataclasses import asdict

import msgpack
import numpy as np
import pytest

from mockingbird_ml.games.flight import FLIGHT, Scale
from mockingbird_ml.recordings import read_flight
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.store.checkpoints import checkpoint_files, publish
from tests.processes import PATIENCE, ROOT, Child, frame

ZEROS = np.zeros((1, 25))


def favouring(action, by=30.0):
    """A pilot whose score for one action is higher than for the rest."""
    return Pilot(FLIGHT, Network([np.zeros((25, 54), "f4")], [by * np.eye(54, dtype="f4")[action]]))


def table(reply, key, width):
    return np.frombuffer(reply[key], "<f4").reshape(-1, width)


def chances(serve, obs, **options):
    return table(serve.act(obs, probabilities=True, **options), "probabilities", 54)


def wait_for_action(serve, action):
    """The replies until one has the action."""
    replies, deadline = [serve.act(ZEROS)], time.monotonic() + PATIENCE
    while replies[-1].get("actions") != [action]:
        assert time.monotonic() < deadline
        time.sleep(0.02)
        replies.append(serve.act(ZEROS))
    return replies


@pytest.fixture
def serve(tmp_path):
    publish(tmp_path, favouring(40, by=3.0))
    with Child("serve", "--model", tmp_path, "--seed", 1) as child:
        assert child.receive() == {
            "type": "ready", "protocol": 1, "features": 25, "actions": 54, "branches": [2, 3, 3, 3], "model": 1,
            "game": FLIGHT.to_fields(),
        }  # fmt: skip
        yield child


@pytest.fixture
def lap(one_lap):
    return read_flight(next(one_lap.glob("*.flight")))


@pytest.fixture
def flying(lap_model):
    with Child("serve", "--model", lap_model, "--seed", 1) as child:
        child.receive()
        yield child


def test_it_answers_a_bin_or_rows_in_order_and_ends_with_stdin(serve):
    serve.write(b"\xef\xbb\xbf")
    serve.send(type="act", id=1, obs=bytes(100 * 700), unknown="ignored")
    serve.send(type="act", id="two", obs=[[0] * 25, [0.5] * 25], obedience=1e9)
    serve.send(type="act", obs=b"")
    first, second, third = serve.receive(), serve.receive(), serve.receive()
    assert (first["id"], len(first["actions"])) == (1, 700)
    assert second == {"type": "actions", "id": "two", "actions": [40, 40], "model": 1}
    assert third == {"type": "actions", "actions": [], "model": 1}
    assert serve.close() == (0, "")


def test_bytes_that_text_mode_would_change_pass_through(serve):
    awkward = b"\r\n\n\x1a\0\xff" * 3
    assert serve.act(ZEROS, id=awkward)["id"] == awkward


def test_obedience_is_chosen_for_each_request_or_row(serve):
    as_learned = np.e**3 / (np.e**3 + 53)
    assert chances(serve, ZEROS)[0, 40] == pytest.approx(as_learned, rel=1e-4)
    rows = chances(serve, np.zeros((3, 25)), obedience=[1, None, 2])
    assert rows[:, 40] == pytest.approx([1 / 54, as_learned, 8 / 61], rel=1e-4)
    drawn = np.array(serve.act(np.zeros((5000, 25)), obedience=5)["actions"])
    assert (drawn == 40).mean() == pytest.approx(125 / 178, abs=0.03)


def test_controls_come_sampled_or_as_their_mean(serve):
    sampled = serve.act(np.zeros((20, 25)), controls="sampled")
    assert (table(sampled, "controls", 4) == FLIGHT.action_values[sampled["actions"]]).all()
    mean = serve.act(ZEROS, controls="mean", obedience=1)
    assert table(mean, "controls", 4)[0] == pytest.approx([0.5, 0, 0, 0], abs=1e-6)


def test_a_row_that_is_not_finite_gets_no_input_and_spoils_no_other(serve):
    obs = np.zeros((4, 25))
    obs[1, 3], obs[2, 20] = np.nan, np.inf
    reply = serve.act(obs, obedience=1e9, controls="mean")
    assert (reply["actions"], reply["invalid"]) == ([40, 13, 13, 40], [1, 2])
    assert table(reply, "controls", 4)[1].tolist() == [0, 0, 0, 0]


def test_each_bad_request_is_named_and_the_service_goes_on(serve):
    row = bytes(100)
    for cause, fields in [
        ("type", {"type": "dance"}),
        ("obs", {}),
        ("obs", {"obs": bytes(99)}),
        ("obs", {"obs": [[1, 2]]}),
        ("obs", {"obs": [["x"] * 25]}),
        ("obedience", {"obs": row, "obedience": 0.5}),
        ("obedience", {"obs": row, "obedience": float("nan")}),
        ("obedience", {"obs": row, "obedience": [2, 2]}),
        ("pilots", {"obs": row, "pilots": [1, 2]}),
        ("reset", {"obs": row, "reset": [0.5]}),
        ("scale", {"obs": row, "scale": {"distance": 0, "speed": 1, "spin": 1}}),
        ("controls", {"obs": row, "controls": "smooth"}),
        ("fewer", {"obs": row * 50_000, "probabilities": True}),
    ]:
        serve.send(**{"type": "act", "id": 9} | fields)
        reply = serve.receive()
        assert (reply["type"], reply["code"], reply["id"]) == ("error", "bad_request", 9)
        assert cause in reply["message"]
    for body in [b"", b"\xc1", msgpack.packb([1]), b"\xdd\xff\xff\xff\xff"]:
        serve.write(struct.pack("<I", len(body)) + body)
        assert serve.receive()["code"] == "bad_request"
    assert serve.act(ZEROS)["type"] == "actions"


def test_an_oversized_message_ends_it_with_a_sentence(serve):
    serve.write(struct.pack("<I", 8 * 2**20 + 1))
    assert serve.receive()["code"] == "too_large"
    status, stderr = serve.wait()
    assert status == 1
    assert "8 MiB" in stderr


def test_it_starts_before_any_model_and_reloads_without_failing_a_request(tmp_path):
    model = tmp_path / "Zoë's pilots 飛"
    with Child("serve", "--model", model) as serve:
        assert serve.receive()["model"] is None
        assert serve.act(ZEROS)["code"] == "no_model"
        publish(model, favouring(1))
        wait_for_action(serve, 1)
        for number in range(2, 7):
            publish(model, favouring(number))
            replies = wait_for_action(serve, number)
            assert {reply["type"] for reply in replies} == {"actions"}
            assert replies[-1]["model"] == number
    assert [number for number, _ in checkpoint_files(model)] == [6, 5, 4]


def test_it_falls_back_from_damaged_checkpoints_without_filling_stderr(tmp_path):
    publish(tmp_path, favouring(1))
    publish(tmp_path, favouring(2))
    newest = checkpoint_files(tmp_path)[0][1]
    flipped = bytearray(newest.read_bytes())
    flipped[len(flipped) // 2] ^= 1
    newest.write_bytes(flipped)
    for number in range(3, 900):
        (tmp_path / f"{number:06}.pilot").write_bytes(flipped[:number])
    with Child("serve", "--model", tmp_path) as serve:
        assert serve.receive()["model"] == 1
        assert serve.act(ZEROS)["actions"] == [1]
        status, stderr = serve.close()
    assert status == 0
    assert "damaged" in stderr
    assert len(stderr.encode()) < 4096


def test_a_checkpoint_of_a_newer_format_asks_for_an_update(tmp_path):
    (tmp_path / "000001.pilot").write_bytes(msgpack.packb({"format": "mockingbird-pilot", "version": 99}))
    with Child("serve", "--model", tmp_path) as serve:
        assert serve.receive()["model"] is None
        assert "Update" in serve.act(ZEROS)["message"]


def test_a_seed_repeats_the_actions(lap_model, lap):
    def actions(seed):
        with Child("serve", "--model", lap_model, "--seed", seed) as serve:
            serve.receive()
            return serve.act(lap.obs[::20])["actions"]

    assert actions(1) == actions(1) != actions(2)


def test_other_scales_are_converted(flying, lap):
    obs, other = lap.obs[::200], Scale(123.0, 45.0, 6.0)
    everyone = list(range(len(obs)))
    converted = chances(flying, obs * lap.scale.factors(other, 25), scale=asdict(other), reset=everyone)
    assert converted == pytest.approx(chances(flying, obs, reset=everyone), abs=2e-3)


def test_a_plane_that_is_moved_finds_its_place_again_without_a_reset(flying, lap):
    chances(flying, lap.obs[[100]])
    assert chances(flying, lap.obs[[1500]]) == pytest.approx(chances(flying, lap.obs[[1500]], reset=[0]), abs=1e-6)


def test_each_plane_keeps_its_own_place_until_it_is_reset(flying, lap):
    here, just_before = lap.obs[[500]], lap.obs[[470]]
    fresh = chances(flying, just_before, pilots=[1])
    chances(flying, np.vstack([here, here]), pilots=[2**40, -7])
    chances(flying, lap.obs[[900]], pilots=[3], reset=[-7])
    remembering, was_reset = chances(flying, np.vstack([just_before, just_before]), pilots=[2**40, -7])
    assert was_reset == pytest.approx(fresh[0], abs=1e-5)
    assert remembering != pytest.approx(fresh[0], abs=1e-3)


def test_a_deleted_folder_leaves_the_last_pilot_flying_until_there_is_another(tmp_path):
    model = tmp_path / "model"
    publish(model, favouring(1))
    with Child("serve", "--model", model) as serve:
        serve.receive()
        shutil.rmtree(model)
        time.sleep(0.3)
        assert serve.act(ZEROS)["actions"] == [1]
        publish(model, favouring(2))
        assert {reply["type"] for reply in wait_for_action(serve, 2)} == {"actions"}


def test_it_imports_neither_tensorflow_nor_scipy(lap_model):
    command = [sys.executable, "-X", "importtime", ROOT / "cli.py", "serve", "--model", lap_model]
    done = subprocess.run(command, input=frame(type="act", obs=bytes(100)), capture_output=True, check=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.decode().splitlines()}
    assert msgpack.unpackb(done.stdout[4 + int.from_bytes(done.stdout[:4], "little") + 4 :])["type"] == "actions"
    assert "numpy" in imported
    assert not imported & {"tensorflow", "keras", "scipy", "rich", "matplotlib"}
