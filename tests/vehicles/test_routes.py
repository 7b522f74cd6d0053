"""Where the routes lead. Nothing here trains a network."""

from dataclasses import replace

import numpy as np
import pytest

from mockingbird_ml.sandbox.world import WORLDS
from tests.vehicles.logs import dipped, flights, frames, lap, problem, visits


@pytest.mark.parametrize("order", [(0, 1), (0, 0, 1, 0)])
def test_a_fork_is_taken_about_as_often_as_the_player_took_it(order):
    world = replace(WORLDS["fork"], course=replace(WORLDS["fork"].course, order=order))
    found = problem(*flights(world, laps=len(order), seed=3))
    flown, (left, right) = visits(found.graph) * world.scale.distance, world.lines.points[:2]
    gate = np.linalg.norm(left - right, axis=1).argmax()
    passes = [(np.linalg.norm(flown - way[gate], axis=2) < 40).sum() for way in (left, right)]
    assert passes[1] / sum(passes) == pytest.approx(np.mean(order), abs=0.1)
    assert found.graph.lap_seconds == pytest.approx(world.lap_seconds, rel=0.15)


def test_a_near_crash_is_not_copied_where_there_is_a_calm_lap():
    laps = lap(laps=2)
    flown = visits(problem(dipped(laps, at=20, seconds=6, depth=40)).graph)
    assert (flown[..., 1].min(0) * laps.scale.distance > laps.obs[:, 1].min() * laps.scale.distance - 5).mean() > 0.9


def test_the_run_up_to_a_crash_is_not_copied_though_the_same_dive_otherwise_is():
    half = frames(lap(), slice(0, 1500))
    dive = dipped(half, at=half.seconds, seconds=4, depth=60)
    lowest = [problem(replace(dive, ending=end)).passes.waypoints.position[:, 1].min() for end in ("crash", "quit")]
    assert lowest[0] > half.obs[:, 1].min() - 0.01 > lowest[1]


@pytest.mark.parametrize("seconds", [1.4, 14])
def test_a_take_over_is_preferred_however_brief_and_the_pilots_own_frames_are_not_copied(seconds):
    time, rise = np.arange(len(lap().obs)) * lap().tick, min(3 * seconds, 30)
    raised = dipped(dipped(lap(), at=20, seconds=10, depth=-rise), at=42, seconds=10, depth=40)
    flown = visits(problem(lap(), replace(raised, human=np.abs(time - 20) < seconds / 2)).graph) * lap().scale.distance
    for at, expected in [(20.3, rise), (42, 0)]:
        spot = lap().obs[round(at / lap().tick), :3] * lap().scale.distance
        near = np.linalg.norm((flown - spot)[..., ::2], axis=2) < 4
        assert np.median(flown[near][:, 1]) - spot[1] == pytest.approx(expected, abs=1 + rise / 8)


def test_a_lap_from_a_standing_start_is_driven_again_at_speed():
    graph = problem(lap("kart")).graph
    speeds = np.linalg.norm(np.diff(visits(graph)[300:], axis=0), axis=2) * 10
    assert speeds.min() > 0.25 * graph.envelope.cruise
    assert graph.waypoints.speed[0] < 0.05 * graph.envelope.cruise


def test_a_flight_that_ends_in_a_landing_stays_there():
    landing = lap("drone-landing")
    assert visits(problem(landing).graph)[-1] == pytest.approx(np.tile(landing.obs[-1, :3], (200, 1)), abs=0.01)
