"""The island, its planes and its scripted player."""

from dataclasses import replace

import numpy as np
import pytest

from mockingbird_ml.games import flight
from mockingbird_ml.recordings import read_flight
from mockingbird_ml.sandbox import courses, island
from mockingbird_ml.sandbox.bodies import level_flight
from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.vehicles.planes import Toy
from mockingbird_ml.sandbox.world import WORLDS, World


def fly(controls, seconds, toy=None, speed=40.0, tick=0.02):
    """A plane that began level at the origin, heading along z."""
    fleet = (toy or Toy()).launch(level_flight(np.zeros((1, 3)), np.array([[0.0, 0.0, speed]])))
    for _ in range(round(seconds / tick)):
        fleet.step(np.array([controls], dtype=float), tick)
    return fleet.bodies


def test_the_ground_passes_through_the_grid_and_is_never_below_the_sea():
    x, z = np.meshgrid(island.GRID, island.GRID, indexing="ij")
    np.testing.assert_allclose(island.ground(x, z), np.maximum(island.heights(), 0), atol=1e-5)
    assert island.ground(np.array([1e9, -1e9]), np.array([0.0, 5e3])).tolist() == [0, 0]


def test_the_ground_has_no_cliffs_between_triangles():
    along = np.linspace(-600, 600, 60_001)
    assert np.abs(np.diff(island.ground(along, 0.37 * along))).max() < 0.1


def test_controls_and_spin_have_the_signs_of_the_flight_game():
    nose_up, right_roll, right_yaw = (fly(controls, 0.4) for controls in np.eye(4)[1:])
    assert nose_up.axes[0, 1, 2] > 0 > nose_up.spin[0, 0]
    assert max(right_roll.axes[0, 1, 0], right_roll.spin[0, 2]) < 0
    assert min(right_yaw.axes[0, 0, 2], right_yaw.spin[0, 1]) > 0


def test_rolling_and_pitching_turn_better_than_yawing():
    pitched, yawed = fly([1, 1, 0, 0], 2), fly([1, 0, 0, 1], 2)
    pitched_by, yawed_by = (np.arccos(planes.velocity[0, 2] / planes.speed[0]) for planes in (pitched, yawed))
    assert pitched_by > 2 * yawed_by > 0


def test_hands_off_the_plane_flies_level_with_thrust_and_sinks_without():
    assert abs(fly([1, 0, 0, 0], 20).position[0, 1]) < 1
    assert fly([0, 0, 0, 0], 20).position[0, 1] < -20


def test_lag_delays_the_controls_and_a_stall_costs_height():
    assert abs(fly([1, 0, 1, 0], 0.2, Toy(lag=0.2)).spin[0, 2]) < 0.6 * abs(fly([1, 0, 1, 0], 0.2).spin[0, 2])
    assert (
        fly([0, 1, 0, 0], 3, Toy(stalls=True), 30).position[0, 1] < fly([0, 1, 0, 0], 3, Toy(), 30).position[0, 1] - 3
    )


@pytest.mark.parametrize(("size", "tick"), [(0.125, 0.02), (5, 0.1), (1, 1 / 120)])
def test_size_and_tick_leave_the_shape_of_a_flight_alone(size, tick):
    controls = [1, 0.3, 0.1, 0]
    scaled = fly(controls, 3, Toy(size), 40 * size, tick).position / size
    np.testing.assert_allclose(scaled, fly(controls, 3).position, atol=1)


def test_a_recorded_lap_returns_to_its_start_and_reads_back(tmp_path):
    world = World()
    (recording,) = record(world, tmp_path)
    logged = read_flight(tmp_path / recording.name)
    np.testing.assert_array_equal(logged.obs, recording.obs)
    position = logged.obs[:, flight.POSITION] * logged.scale.distance
    assert logged.ending == "quit"
    assert logged.seconds == pytest.approx(world.lap_seconds, rel=0.05)
    assert np.linalg.norm(position[-1] - position[0]) < 20


def test_recording_repeats_from_a_seed_and_never_replaces_a_log(tmp_path):
    logs = [(tmp_path / record(World(), tmp_path, 0.05, seed)[0].name).read_bytes() for seed in (1, 1, 2)]
    assert logs[0] == logs[1] != logs[2]
    assert len(list(tmp_path.iterdir())) == 3


def test_many_laps_in_both_directions_add_up(tmp_path):
    world = World(courses.BOTH_WAYS, tick=0.1)
    flights = record(world, tmp_path, laps=14)
    assert sum(one.seconds for one in flights) == pytest.approx(14 * world.lap_seconds, rel=0.05)
    assert sorted(np.sign(one.obs[0, flight.FORWARD][0]) for one in flights) == [-1, -1, 1, 1]


def test_the_clumsy_player_idles_crashes_and_tries_again(tmp_path):
    flights = record(replace(WORLDS["clumsy"], tick=0.05), tmp_path, laps=6, seed=1)
    assert [one.ending for one in flights] == ["crash"] * (len(flights) - 1) + ["quit"]
    assert len(flights) > 1
    assert not flights[0].obs[:50, flight.SPEED].any()
