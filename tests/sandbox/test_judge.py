"""The judge passes good flying, and catches each kind of bad flying."""

from dataclasses import replace

import numpy as np
import pytest

from mockingbird_ml.games import flight
from mockingbird_ml.recordings import read_recordings
from mockingbird_ml.sandbox import courses
from mockingbird_ml.sandbox.bodies import Bodies
from mockingbird_ml.sandbox.hands import Handling
from mockingbird_ml.sandbox.judge import judge, starting_places
from mockingbird_ml.sandbox.player import Player
from mockingbird_ml.sandbox.world import WORLDS

PLANES = 12


def verdict_on(name, buttons=None, logs=None, **other_habits):
    """The comparison on pilots who are a second scripted player, seeing only the observations."""
    world = replace(WORLDS[name], tick=0.05)
    hands = replace(world, **other_habits).scripted_player(starting_places(world, PLANES), np.random.default_rng(5))

    def pilots(obs):
        axes, scale = flight.axes_of(obs), world.scale
        velocity = flight.to_world(axes, obs[:, flight.VELOCITY]) * scale.speed
        position, spin = obs[:, flight.POSITION] * scale.distance, obs[:, flight.SPIN] * scale.spin
        controls = hands(Bodies(position, velocity, axes, spin))
        if world.vehicle.button_names:
            controls[:, 4:] = (buttons or world.vehicle.buttons)(obs[:, 25:], hands.places.laps % 1)
        return controls

    return judge(world, pilots, planes=PLANES, rough=True, logs=logs)


@pytest.mark.parametrize(
    "name", ["lap", "eight", "fork", "both-ways", "stunt", "free", "gunship", "kart", "drone-landing"]
)
def test_a_second_scripted_player_is_judged_to_fly_like_the_first(name):
    comparison = verdict_on(name)
    assert comparison.faults == []
    assert comparison.player.finished == 1


@pytest.mark.parametrize("name", ["lap", "free"])
def test_flying_straight_on_never_finishes(name):
    comparison = judge(replace(WORLDS[name], tick=0.1), lambda obs: np.tile([1, 0, 0, 0], (len(obs), 1)), planes=PLANES)
    assert comparison.pilots.finished == 0
    assert 0 < comparison.pilots.crashed < 1


def test_always_taking_one_way_at_the_fork_is_caught():
    comparison = verdict_on("fork", course=replace(courses.FORK, order=(0,)))
    assert comparison.faults == ["only 0% took the rarer way"]
    assert comparison.player.ways == pytest.approx((2 / 3, 1 / 3), abs=0.1)


def test_leaving_out_the_stunt_is_caught():
    assert "only 0% of passes had the stunt" in verdict_on("stunt", course=courses.LAP).faults


def test_flying_too_high_is_caught_and_measured():
    comparison = verdict_on("lap", player=Player(height=30, pace=0.9))
    assert "as far from the line" in comparison.faults[0]
    assert comparison.pilots.height - comparison.player.height == pytest.approx(30, abs=3)
    assert comparison.pilots.pace / comparison.player.pace == pytest.approx(0.9, abs=0.02)


def test_dawdling_does_not_finish():
    # So slow a plane needs its throttle.
    comparison = verdict_on("lap", player=Player(Handling(sparing=False), pace=0.62))
    assert (comparison.pilots.crashed, comparison.pilots.finished) == (0, 0)


def test_hurrying_past_the_stop_and_never_landing_are_caught():
    comparison = verdict_on("drone-landing", course=replace(WORLDS["drone-landing"].course, stop=None, pad=None))
    assert (comparison.pilots.crashed, comparison.pilots.finished) == (0, 0)
    assert any(fault.startswith("waited 0.0 s") for fault in comparison.faults)
    assert comparison.player.waited == pytest.approx(WORLDS["drone"].course.wait, rel=0.4)


def test_buttons_that_flicker_are_caught():
    rng, meant = np.random.default_rng(0), WORLDS["gunship"].vehicle.buttons
    comparison = verdict_on("gunship", buttons=lambda *seen: meant(*seen) * (rng.random((PLANES, 2)) < 0.5))
    assert [fault.split()[0] for fault in comparison.faults] == ["pressed", "agreed"] * 2
    assert comparison.player.buttons["smoke"].presses == pytest.approx(3, abs=0.3)
    assert comparison.player.buttons["fire"].agreement > 0.85


def test_the_pilots_own_flights_are_logged_as_theirs_with_their_ending(tmp_path):
    world = replace(WORLDS["kart"], tick=0.05)
    for gas in (0, 1):
        judge(world, lambda obs, gas=gas: np.tile([0, gas, 0], (len(obs), 1)), planes=2, seconds=15, logs=tmp_path)
    flights = read_recordings(tmp_path, pytest.fail, world.game)
    assert [flight.ending for flight in flights] == ["quit", "quit", "crash", "crash"]
    assert not any(flight.human.any() for flight in flights)
    assert flights[0].seconds == pytest.approx(15)
    assert flights[2].controls[:3, 1].tolist() == [0, 1, 1]


@pytest.mark.parametrize("late", [0, 1, 3])
def test_replies_take_effect_late(late):
    spins = []

    def rolling(obs):
        spins.append(obs[0, flight.SPIN][2])
        return np.array([[1.0, 0, 1, 0]])

    judge(replace(WORLDS["lap"], late=late), rolling, planes=1, seconds=0.2)
    assert np.argmax(np.array(spins) < -0.04) == late + 1
