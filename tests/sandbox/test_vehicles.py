"""The vehicles, the scripted player's hands, and the loggers."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from mockingbird_ml.arrays import runs
from mockingbird_ml.games import flight
from mockingbird_ml.games.files import load_game
from mockingbird_ml.recordings import read_recordings
from mockingbird_ml.sandbox.hands import HANDS, KEYS, MOUSE, RAMPED_KEYS, STICK
from mockingbird_ml.sandbox.judge import starting_places
from mockingbird_ml.sandbox.loggers import LOGGERS
from mockingbird_ml.sandbox.player import CAREFUL, DARING
from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.world import WORLDS

VEHICLES = ["tutorial", "kart", "boat", "drone", "helicopter", "spaceship"]


def lap(world, folder, laps=None):
    (recording,) = record(replace(world, tick=0.05), folder, laps)
    assert recording.ending == "quit"
    return recording


def holding(name, controls, seconds, **start):
    """The vehicle after these controls were held from its usual start."""
    world = WORLDS[name]
    bodies = replace(world.spawn(starting_places(world, 1), np.random.default_rng(0), roughness=0), **start)
    ticks = world.fly(bodies, lambda _: np.array([controls], dtype=float))
    return next(islice(ticks, round(seconds / world.tick), None))[0]


@pytest.mark.parametrize(("name", "hands"), list(zip(VEHICLES, [*HANDS, "stick"], strict=True)))
def test_the_player_gets_round_a_course_laid_out_from_a_seed(name, hands, tmp_path):
    world = WORLDS[name].elsewhere(7).with_player(hands=HANDS[hands])
    recording = lap(world, tmp_path)
    assert world.course.ways != WORLDS[name].course.ways
    assert recording.seconds == pytest.approx(world.lap_seconds + world.player.idle, rel=0.2)
    assert (recording.obs[:30, flight.SPEED].max() < 0.05) == (name != "tutorial")
    np.testing.assert_array_equal(recording.controls, world.game.within_reach(recording.controls))


def test_a_careful_driver_is_slower_in_the_corners(tmp_path):
    careful, daring = (lap(WORLDS["kart"].with_player(style=style), tmp_path) for style in (CAREFUL, DARING))
    assert careful.obs[200:, flight.SPEED].min() < 0.85 * daring.obs[200:, flight.SPEED].min()
    assert careful.seconds > 1.1 * daring.seconds


def test_the_drone_takes_off_hovers_and_lands(tmp_path):
    recording = lap(WORLDS["drone-landing"], tmp_path)
    height, speed = recording.obs[:, 1] * recording.scale.distance, recording.obs[:, 23] * recording.scale.speed
    waits = [height[wait].min() for wait in runs(speed < 1.1) if wait.stop - wait.start > 50]
    assert [round(waits[0], 2), max(waits) > 3, round(waits[-1], 2)] == [0.15, True, 0.15]
    assert not recording.controls[-20:].any()


def test_the_kart_reverses_on_its_brake_and_leans_on_its_springs():
    backing, cornering, straight = (holding("kart", controls, 1.5) for controls in ([0, 0, 1], [1, 1, 0], [0, 1, 0]))
    assert backing.local(backing.velocity)[0, 2] < -2
    assert cornering.spin[0, 1] > 0.5
    assert abs(cornering.upright[0, 0] - straight.upright[0, 0]) > 0.02


def test_the_boats_rudder_needs_way():
    assert abs(holding("boat", [0, 1], 4).spin[0, 1]) < 0.01 < 0.1 < holding("boat", [1, 1], 4).spin[0, 1]


def test_the_tutorial_plane_levels_its_wings_only_while_no_roll_key_is_down():
    banked = holding("tutorial", [1, 0, 1, 0], 0.5)
    let_go, touched = (holding("tutorial", [1, 0, roll, 0], 1, **vars(banked)) for roll in (0, 0.06))
    assert touched.upright[0, 0] < banked.upright[0, 0] < 2 * let_go.upright[0, 0] < 0


@pytest.mark.parametrize("hands", [STICK, MOUSE, KEYS, RAMPED_KEYS], ids=list(HANDS)[:4])
def test_peoples_hands_are_mostly_still_and_leave_throttle_and_rudder_alone(hands, tmp_path):
    thrust, pitch, roll, yaw = lap(WORLDS["lap"].with_player(hands=hands), tmp_path).controls[::2].T
    assert np.ptp(thrust) == np.abs(yaw).max() == 0
    assert (0.4 if hands is RAMPED_KEYS else 0.7) < np.mean(np.diff([pitch, roll]) == 0) < 0.95
    assert (set(roll) == {-1, 0, 1}) == (hands is KEYS)


@pytest.mark.parametrize("logger", LOGGERS)
def test_every_logger_writes_the_same_drive_in_a_file_that_reads_back(logger, tmp_path):
    (exact,) = record(WORLDS["kart"], tmp_path / "exact", laps=0.2)
    record(replace(WORLDS["kart"], logger=LOGGERS[logger]), tmp_path / "logged", laps=0.2)
    game = load_game(tmp_path / "logged" / "game.toml") if logger == "jittery" else None
    (logged,) = read_recordings(tmp_path / "logged", pytest.fail, game)
    assert logged.game == exact.game
    assert logged.tick == pytest.approx(0.02 if logger == "exact" else 0.1, rel=0.1)
    for column in (9, 11):  # forward velocity, and yaw
        assert logged.obs[:, column].mean() == pytest.approx(exact.obs[:, column].mean(), abs=0.01)
    assert np.array_equal(logged.obs, exact.obs[::5]) == (logger == "slow")
