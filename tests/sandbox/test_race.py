"""Tracks, and the rules of a race."""

from dataclasses import replace

import numpy as np
import pytest

from mockingbird_ml.games.geometry import length
from mockingbird_ml.sandbox.bodies import UP, level_flight
from mockingbird_ml.sandbox.race import GATES, RACE_LAPS, Standings, Track, island_track
from mockingbird_ml.sandbox.world import WORLDS


def test_new_courses_differ_and_their_hoops_stand_clear_of_the_ground():
    tracks = [island_track(number) for number in range(1, 13)]
    assert len({track.gates.tobytes() for track in tracks}) == len(tracks)
    for track in tracks:
        assert track.world.clearance(track.world.lines.points).min() > track.radius
        assert np.abs(track.facing[:, 1]).max() < 0.25
        # Or a racer would miss a gate by merely passing the one before.
        assert np.vecdot(np.roll(track.gates, 1, axis=0) - track.gates, track.facing).max() < -track.radius


@pytest.mark.parametrize("name", ["lap", "kart", "drone"])
def test_the_grid_is_behind_the_line_and_nobody_on_it_touches(name):
    track = Track(WORLDS[name])
    position = track.grid(16).position
    assert ((position - track.gates[0]) @ track.facing[0]).max() < 0
    assert track.world.clearance(position).min() > 0
    assert np.sort(length(position[:, None] - position))[:, 1].min() > 2 * track.berth


def test_only_racers_who_pass_through_every_gate_are_timed_and_the_first_home_stays_first():
    track = island_track(1)
    line, tangents, spacing = track.world.lines.points[0], track.world.lines.tangents[0], track.world.lines.spacing[0]
    standings, racing = Standings(track, 3), np.ones(3, dtype=bool)
    strides = np.array([2, 3, 4])  # points a tick
    for tick in range(int(1.1 * len(line))):
        at = tick * strides % len(line)
        bodies = level_flight(line[at], tangents[at] * (strides * spacing / track.world.tick)[:, None])
        too_high = np.outer([0, 0, standings.passed[2] == 5], 1.1 * track.radius * UP)
        racing &= ~standings.update(replace(bodies, position=bodies.position + too_high), racing)

    assert racing.tolist() == [True, True, False]
    assert standings.passed[2] == 5 < RACE_LAPS * GATES < standings.passed[0]
    assert standings.order.tolist() == [1, 0, 2]
    assert standings.best_laps[:2] == pytest.approx(len(line) / strides[:2] * track.world.tick, abs=0.002)
    assert np.isnan(standings.best_laps[2])
