"""The parts of the game that need no window."""

import shutil
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mockingbird_ml.games.geometry import length, unit
from mockingbird_ml.problems import Problem
from mockingbird_ml.recordings import read_flight
from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.window.air import WORLD, Air
from mockingbird_ml.sandbox.window.cockpit import Stick, Tape
from mockingbird_ml.sandbox.window.friends import add_friend, friends_of, share
from mockingbird_ml.sandbox.window.own_flights import OwnFlights
from mockingbird_ml.sandbox.window.saves import Saves
from mockingbird_ml.store.checkpoints import newest_checkpoint, publish


def test_scripted_newcomers_with_slow_coarse_hands_get_round():
    """They hold W, see 0.4 s late, think three times a second, jab at A and D, and misjudge the mouse by half."""
    count, rng = 10, np.random.default_rng(1)
    air, sticks, seen = Air(count), [Stick() for _ in range(count)], deque(maxlen=20)
    for row in range(count):
        air.spawn(row)
    line, aim = WORLD.lines.points[0], np.full(count, 60)
    for tick in range(round(60 / WORLD.tick)):
        seen.append(air.planes)
        planes = seen[0]
        aim += length(line[aim % len(line)] - planes.position) < 150
        if tick % 16 == 0:
            right, up, _ = planes.local(unit(line[aim % len(line)] - planes.position)).T
            bank_to_go = np.clip(3 * right, -0.8, 0.8) + planes.axes[:, 1, 0] + rng.normal(0, 0.15, count)
            keys = np.sign(bank_to_go) * (np.abs(bank_to_go) > 0.3)
            mouse = 5 * np.stack([right, up], axis=1) * rng.uniform(0.5, 1.5, (count, 2)) + rng.normal(
                0, 0.3, (count, 2)
            )
        for row, stick in enumerate(sticks):
            stick.move(True, keys[row] * (tick % 16 < 10), *mouse[row], WORLD.tick)
        air.step(np.array([stick.controls for stick in sticks]))
    assert (air.flying & (aim > len(line) + 75)).sum() >= 9


def two_planes_head_on(collisions):
    air = Air(2, collisions)
    air.spawn(0)
    air.spawn(1)
    air.planes.position[:] = (0, 300, 0)
    air.planes.axes[1] *= (-1, 1, -1)
    air.planes.velocity[1] *= -1
    air.planes.position[:] -= 3 * air.planes.velocity
    hits = [air.step(np.array([[0.7, 0, 0, 0]] * 2))[1] for _ in range(200)]
    return np.sum(hits, axis=0).tolist(), air.flying.tolist()


def test_planes_collide_in_midair_where_that_is_on():
    assert two_planes_head_on(collisions=True) == ([1, 1], [False, False])
    assert two_planes_head_on(collisions=False) == ([0, 0], [True, True])


def test_records_are_kept_and_a_damaged_file_of_them_is_named_and_left_alone(tmp_path):
    saves = Saves(tmp_path)
    saves.keep_record("course 1", 50.5)
    saves.keep_record("tag", 20)
    assert Saves(tmp_path).records() == {"course 1": 50.5, "tag": 20}
    for damage in (b"", b"[1]", b'{"tag": null}', b"\xff"):
        (tmp_path / "records.json").write_bytes(damage)
        with pytest.raises(Problem, match=r"records\.json"):
            saves.keep_record("tag", 30)
        assert (tmp_path / "records.json").read_bytes() == damage


def test_a_tape_keeps_every_frame_and_a_blip_leaves_no_file(tmp_path):
    for frames in (10, 130):
        tape = Tape(tmp_path / f"{frames}.flight")
        for frame in range(frames):
            tape.add((np.full(25, frame), np.zeros(4), frame >= 60))
        tape.close("quit")
    (path,) = tmp_path.iterdir()
    logged = read_flight(path)
    assert logged.obs[:, 0].tolist() == list(range(130))
    assert logged.human.tolist() == [False] * 60 + [True] * 70


def test_setting_aside_moves_files_out_of_training_and_deletes_nothing(tmp_path):
    saves = Saves(tmp_path)
    assert "no flight" in saves.set_last_flight_aside()
    for seed in range(4):
        record(WORLD, saves.flights, laps=0.02, seed=seed)
    (tmp_path / "notes.txt").write_text("mine")
    logs = sorted(path.read_bytes() for path in saves.flight_files())

    saves.set_last_flight_aside()
    saves.set_last_flight_aside()
    assert [path.name for path in saves.flight_files()] == ["scripted-001.flight", "scripted-002.flight"]
    saves.clean_slate()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.txt", "set-aside"]
    assert sorted(path.read_bytes() for path in saves.aside.rglob("*.flight")) == logs


@pytest.fixture
def saves(one_lap, lap_model, tmp_path):
    shutil.copytree(one_lap, tmp_path / "flights")
    shutil.copytree(lap_model, tmp_path / "model")
    return Saves(tmp_path)


def test_friends_are_kept_once_and_files_that_cannot_race_are_named(saves, tmp_path):
    files = [share(saves, name) for name in ["Sam", "Sam", *"abcdefg", "x" * 50]]
    assert len(set(files)) == len(files)
    assert [add_friend(saves, path) for path in files][:2] == ["Sam joins your races."] * 2
    stored = Path(__file__).parent.parent / "stored" / "v1"
    for path, cause in {
        stored / "table" / "000001.pilot": "another game",
        stored / "recovery" / "000003.pilot": "train it again",
        stored / "lap.flight": "not a pilot",
        tmp_path: "not a pilot",
    }.items():
        assert cause in add_friend(saves, path)
    assert len(saves.friend_files()) == 9

    (saves.friends / "cut.pilot").write_bytes(files[0].read_bytes()[:99])
    warnings = []
    assert {friend.name for friend in friends_of(saves, warnings.append)} <= {"Sam", *"abcdefg", "x" * 16}
    assert "cut.pilot" in warnings[0]
    assert "newest 8 of your 9" in warnings[1]


def let_pilots_fly(saves, seconds=11, crash_at=None, warn=pytest.fail):
    """Six of them, of whom the first may hit the ground. Returns all their flights that are then kept."""
    own, piloted = OwnFlights(saves, warn), np.ones(6, dtype=bool)
    for tick in range(round(seconds / WORLD.tick)):
        grounded = (np.arange(6) == 0) & (tick == crash_at)
        own.add(piloted, np.ones((6, 25)), np.zeros((6, 4)), grounded)
        piloted &= ~grounded
    own.close()
    return [read_flight(path) for path in saves.own_flight_files()]


def train_again(saves, complete=True):
    pilot = newest_checkpoint(saves.model).pilot
    publish(saves.model, replace(pilot, record=replace(pilot.record, complete=complete)))


def test_four_flights_of_finished_pilots_are_kept_apart_from_the_players(saves):
    assert let_pilots_fly(saves, seconds=5) == []
    own = let_pilots_fly(saves, seconds=100, crash_at=99)
    assert [(one.seconds, one.ending) for one in own] == [(2, "crash"), *[(90, "quit")] * 3]
    assert not any(one.human.any() for one in own)
    assert len(let_pilots_fly(saves)) == 4
    train_again(saves, complete=False)
    assert len(let_pilots_fly(saves)) == 4

    assert (len(saves.flight_files()), len(saves.trails()), saves.has_new_flights) == (1, 1, False)
    saves.set_last_flight_aside()
    assert (saves.flight_files(), len(saves.own_flight_files())) == ([], 4)


def test_pilots_stop_recording_until_the_player_flies_again_and_only_their_flights_are_dropped(saves):
    saves.pilots.mkdir()
    misplaced = saves.flight_files()[0].rename(saves.pilots / "old-pilot-1.flight")
    names = []
    for player_flies in (False, False, False, True):
        if player_flies:
            record(WORLD, saves.flights, laps=0.05)
        train_again(saves)
        names.append([one.name for one in let_pilots_fly(saves)])
    assert [len(kept) for kept in names] == [4, 8, 8, 8]
    assert names[2] == names[1]
    assert set(names[3]) & set(names[2]) == set(names[2]) - set(names[0])
    assert misplaced in saves.flight_files()


def test_a_pilots_flight_that_cannot_be_written_is_named_and_the_game_goes_on(saves):
    saves.pilots.write_text("in the way")
    warnings = []
    assert let_pilots_fly(saves, warn=warnings.append) == []
    assert "not saved" in warnings[0]
