"""Passes and bridges joined into routes with no dead end, and with a choice wherever the player had one."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from mockingbird_ml.arrays import FLOAT32, Bools, Floats, Ints
from mockingbird_ml.flight.bridges import Bridge, BridgeBuilder
from mockingbird_ml.flight.hazards import close_calls
from mockingbird_ml.flight.motion import STEP, Motion
from mockingbird_ml.flight.passes import Passes, find_passes
from mockingbird_ml.flight.states import States
from mockingbird_ml.games.geometry import length
from mockingbird_ml.runtime.version_1 import Routes

REACH = 8.0
"""In margins."""
JUNCTION_GAP = 1.4
"""In margins, counting differences in velocity, bank and spin too."""
JUNCTION_SPACING = 20
"""Waypoints after a junction in which a plane settles on its new line."""
SHORTEST_LOOP = 400
"""Waypoints. A junction of a pass with itself any sooner would have planes going round in circles."""
SHARED_WAY, SHARED_WIDTH = 80, 4.0
"""Passes are on one way if they stay within so many margins for so many waypoints, before or after a junction."""
SLIGHT_DANGER = 0.02
THROWS = 8
MOST_LANDMARKS = 4096
FORESIGHT = 1200
"""Waypoints over which planes weigh the hazards ahead."""


@dataclass(frozen=True)
class Atlas:
    routes: Routes
    waypoints: States  # the routes', in the physics' units
    passes: Passes
    hazard: Floats  # (waypoints,), the guessed chance of a crash at each
    bridged: Bools  # (waypoints,), where the player never flew
    starts: Ints  # the first waypoint of each pass


def draw_atlas(motion: Motion) -> Atlas:
    passes = find_passes(motion)
    bridges, kept = BridgeBuilder(passes).build_all()
    waypoints = States.join([passes.waypoints[kept], *(bridge.waypoints for bridge in bridges)])
    index = np.cumsum(kept) - 1  # of a pass's waypoint among the routes'
    following = _chain(bridges, index, len(waypoints))
    hazard = np.concatenate([STEP * close_calls(passes)[kept], *(bridge.hazard for bridge in bridges)])

    here, there = _junctions(passes, kept)
    favour = 2.0 * (passes.corrections[passes.number[there]].astype(int) - passes.corrections[passes.number[here]])
    ways, danger = _ways(following, index[here], index[there], hazard, favour)

    starts = index[passes.bounds[:-1]]
    landmarks = _landmarks(following)
    units = motion.units
    routes = Routes(
        waypoints.position.astype(FLOAT32),
        (waypoints.velocity * STEP).astype(FLOAT32),
        waypoints.axes.astype(FLOAT32),
        np.hstack([waypoints.velocity_local / units.speed, waypoints.spin / units.spin]).astype(FLOAT32),
        waypoints.controls.astype(FLOAT32),
        ways.astype(np.int32),
        landmarks,
        0.5 * np.tanh(danger[landmarks] - danger.min()).astype(FLOAT32),
        REACH * passes.margin,
    )
    return Atlas(routes, waypoints, passes, hazard, np.arange(len(waypoints)) >= kept.sum(), starts)


def _chain(bridges: list[Bridge], index: Ints, count: int) -> Ints:
    """What follows each waypoint if no junction is taken."""
    bounds = index[-1] + 1 + np.cumsum([0, *(len(bridge.waypoints) for bridge in bridges)])
    following = np.arange(1, count + 1)
    following[index[[bridge.departure for bridge in bridges]]] = bounds[:-1]
    following[bounds[1:] - 1] = index[[bridge.arrival for bridge in bridges]]
    return following


def _junctions(passes: Passes, kept: Bools) -> tuple[Ints, Ints]:
    """Pairs of waypoints, each way round, at which two passes are so alike that a plane may change over.

    Changing over is as likely one way as the other, so each branch of a fork keeps the player's share of the traffic.
    """
    waypoints, index = passes.waypoints, np.arange(len(kept))
    places = np.hstack([waypoints.position, waypoints.velocity]) / passes.margin
    likeness, usable = np.hstack([places, 2 * waypoints.axes[:, :, 1], waypoints.spin / 2])[kept], index[kept]
    gaps, others = KDTree(likeness).query(likeness[::3], 16, distance_upper_bound=JUNCTION_GAP)
    found = np.argwhere(np.isfinite(gaps))[np.argsort(gaps[np.isfinite(gaps)], kind="stable")]
    here, there = usable[3 * found[:, 0]], usable[others[found[:, 0], found[:, 1]]]
    apart = (passes.number[here] != passes.number[there]) | (np.abs(here - there) > SHORTEST_LOOP)
    # Passes that only touch, as at a crossing or where a loop closes, would let planes skip or circle.
    joinable = apart & (_side_by_side(passes, here, there, -1) | _side_by_side(passes, here, there, 1))

    free, pairs = np.ones(len(kept), bool), []
    for pair in zip(here[joinable].tolist(), there[joinable].tolist(), strict=True):
        if free[pair[0]] and free[pair[1]]:
            pairs += [pair, pair[::-1]]
            for point in pair:
                start, end = passes.bounds[passes.number[point] : passes.number[point] + 2]
                free[max(point - JUNCTION_SPACING, start) : min(point + JUNCTION_SPACING, end)] = False
    both_ways = np.array(pairs, int).reshape(-1, 2)
    return both_ways[:, 0], both_ways[:, 1]


def _side_by_side(passes: Passes, here: Ints, there: Ints, direction: int) -> Bools:
    """Looking back (-1) or on (1), as far as both passes go."""
    ends = passes.bounds[:-1] if direction < 0 else passes.bounds[1:] - 1
    room = np.minimum(*(np.abs(ends[passes.number[point]] - point) for point in (here, there)))
    shifts = direction * np.minimum(room, [[SHARED_WAY // 2], [SHARED_WAY]])
    gaps = length(passes.waypoints.position[here + shifts] - passes.waypoints.position[there + shifts])
    return np.asarray((gaps < SHARED_WIDTH * passes.margin).all(0))


def _ways(following: Ints, here: Ints, there: Ints, hazard: Floats, favour: Floats) -> tuple[Ints, Floats]:
    """At a junction planes change over half the time, unless one side leads into more danger than the other."""
    other = following.copy()
    other[here] = following[there]
    danger: Floats = np.zeros(len(following))
    for _ in range(FORESIGHT):
        danger = hazard + np.minimum(danger[following], danger[other])
    chance = np.zeros(len(following))
    safer = danger[following[here]] - danger[other[here]]
    chance[here] = (1 + np.tanh(favour / 2 + 15 * (safer - safer.clip(-SLIGHT_DANGER, SLIGHT_DANGER)))) / 2
    return np.where(np.arange(THROWS) + 0.5 < THROWS * chance[:, None], other[:, None], following[:, None]), danger


def _landmarks(following: Ints) -> Ints:
    spacing = max(5, len(following) // MOST_LANDMARKS + 1)
    breaks = np.flatnonzero(following != np.arange(len(following)) + 1) + 1
    return np.concatenate([np.arange(*run, spacing, dtype=np.int32) for run in itertools.pairwise([0, *breaks])])
