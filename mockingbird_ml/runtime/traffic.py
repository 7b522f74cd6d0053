"""Keeping clear: each vehicle tries every lane at every pace, and takes the pair with the least conflict and delay.

It sees its nearest neighbours in the Frenet frame of its own line: so far along it, to its right and above it. A
conflict is being level with one along the line and beside it across the line at the same moment. The first depends
only on the pace and the second only on the lane, so one product of matrices scores every pair.
"""

from typing import NamedTuple

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats, Ints
from mockingbird_ml.games.geometry import length
from mockingbird_ml.runtime.envelope import SLOWEST_PACE, Envelope
from mockingbird_ml.runtime.orders import AT, GOING, INTENT, RADIUS

PLAN_SECONDS = 0.1
NEIGHBOURS, OBSTACLES = 8, 3
LANES = np.r_[np.linspace(-1, 1, 9), 0.6j + np.linspace(-0.8, 0.8, 3), 1j].astype(np.complex64)
LEVEL_LANES = 9
"""Across the line, a place is a complex number: to the right, and above. Lanes are shares of the room."""
PACES = np.array([1, 0.96, 0.91, 0.85, 0.75, 0.6, 0.4, 0.15, 0], FLOAT32)
"""Shares of the pace that is wanted."""
MOMENTS = np.array([0, 0.5, 1, 1.6, 2.3, 3.1, 4, 5], FLOAT32)
"""The ends of the spells that are foreseen, in the time that the vehicle takes to answer a change of lane."""
WORRY = np.array([6, 6, 5, 3.5, 2, 0.8, 0.25], FLOAT32)
"""The cost of a conflict in each spell, in pace lost."""
SPARE, SLACK, HEADWAY = 1.1, 0.08, 0.12
"""Vehicles keep this multiple of their radii apart, so many margins more, and so many seconds more along the line."""
BEHIND = 0.15
"""How much a vehicle that is right behind counts: it is for that one to keep clear."""
OUTSIDE, ASIDE, SWITCHING = 0.25, 0.004, 0.015
"""A lane's costs: if it lies beyond the room; and for each width that it lies from the home lane and from the last."""


class Drivers(NamedTuple):
    """Those that are planning, a row each. Lengths are in the position features' unit."""

    seats: Ints  # in the traffic
    path: Floats  # (n, points, 3): the line from beside each vehicle on
    path_velocity: Floats  # (n, points, 3), at the player's pace
    pace: Floats  # that each wants
    room: Floats
    home: Floats  # the lane that each would keep on an empty road
    lane: Floats  # as last planned, or NaN


def right_of(velocity: Floats) -> Floats:
    """(..., 3): level, and of length 1."""
    right = velocity[..., ::-1] * np.array([1, 0, -1], velocity.dtype)
    return right / (length(right)[..., None] + 1e-20)


def plan_lanes(envelope: Envelope, drivers: Drivers, traffic: Floats, vehicles: int) -> tuple[Floats, Floats, Floats]:
    """Each one's lane, its pace, and its way to that lane."""
    seats = np.column_stack([drivers.seats, _neighbours(drivers, traffic, vehicles)])
    along, pace, across, drift, intent, line_speed = _frenet(envelope, drivers, traffic[seats])
    # Column 0 is the vehicle itself, and from here on `[:, 1:]` its neighbours.
    width = SPARE * (traffic[seats[:, :1], RADIUS] + traffic[seats[:, 1:], RADIUS]) + SLACK * envelope.margin
    gap, time = along[:, 1:] - along[:, :1], MOMENTS * envelope.sidestep
    behind = (gap < 0) | ((gap == 0) & (seats[:, 1:] > seats[:, :1]))
    follows = behind & (seats[:, 1:] < vehicles) & (np.abs(across[:, 1:] - across[:, :1]) < 0.7 * width)
    counts = (seats[:, 1:] != seats[:, :1]) & (traffic[seats[:, :1], RADIUS] > 0)
    worry = (np.where(follows, BEHIND, 1) * counts)[..., None] * WORRY

    # Along the line: (n, paces, neighbours, moments).
    slowest = SLOWEST_PACE * envelope.slowest / np.maximum(line_speed[:, :1], envelope.slowest)
    paces = np.maximum(drivers.pace[:, None] * PACES, slowest).astype(FLOAT32)
    answer = envelope.slowing * (1 - np.exp(-time / envelope.slowing))
    own = paces[..., None] * time + (pace[:, :1] - paces)[..., None] * answer
    # A gap in time is a shorter one in the slow corner ahead.
    speed = line_speed[:, :5].min(1)[:, None, None]
    gaps = (gap[..., None] * speed / line_speed[:, :1, None] + pace[:, 1:, None] * time * speed)[:, None] - (
        own * speed
    )[:, :, None]
    nearest = np.maximum(np.minimum(gaps[..., :-1], gaps[..., 1:]), -np.maximum(gaps[..., :-1], gaps[..., 1:]))
    reach = width + HEADWAY * line_speed[:, :1] * (1 + (pace[:, :1] - pace[:, 1:]).clip(0, 1))
    level = (1 - np.maximum(nearest, 0) / reach[:, None, :, None]).clip(0) * worry[:, None]

    # Across it: (n, lanes, neighbours, spells). All answer a change of lane as a critically damped spring would.
    room, last = drivers.room[:, None], np.where(np.isnan(drivers.lane), across[:, 0], drivers.lane)
    lanes = np.column_stack([room * LANES[: None if envelope.climbing else LEVEL_LANES], drivers.home, last]).astype(
        np.complex64
    )
    middles = (MOMENTS[:-1] + MOMENTS[1:]) / 2
    gone, carried = 1 - (1 + middles) * np.exp(-middles), envelope.sidestep * middles * np.exp(-middles)
    # What is no racer on this line goes straight on. Of those behind, only the place counts: they will give way.
    crosses = (seats >= vehicles) | (np.abs(drift) > 0.5 * np.abs(pace) * line_speed[:, :1])
    crosses[:, 0], intent[:, 0] = False, -across[:, 0]
    intent[:, 1:] *= ~(behind & (gap < -width))
    tracks = across[..., None] + np.where(
        crosses[..., None],
        drift[..., None] * middles * envelope.sidestep,
        intent[..., None] * gone + drift[..., None] * carried,
    )
    apart = (tracks[:, :1] + lanes[..., None] * gone)[:, :, None] - tracks[:, None, 1:]
    beside = (1 - np.abs(apart) / width[:, None, :, None]).clip(0)

    count = len(seats)
    cost = np.sqrt(beside).reshape(count, lanes.shape[1], -1) @ np.sqrt(level).reshape(count, len(PACES), -1).mT
    cost += np.maximum(drivers.pace[:, None] - paces, 0)[:, None]
    beyond = (np.abs(lanes) - 1.001 * room) / width[:, :1]
    detour = ASIDE * np.abs(lanes - drivers.home[:, None]) + SWITCHING * np.abs(lanes - last[:, None])
    cost += (OUTSIDE * (beyond > 0) * (1 + beyond) + detour / width[:, :1])[..., None]
    lane, chosen = np.divmod(cost.reshape(count, -1).argmin(1), len(PACES))
    lane, rows = lanes[np.arange(count), lane], np.arange(count)
    way = right_of(drivers.path_velocity[:, 0]) * (lane - across[:, 0]).real[:, None]
    way[:, 1] = (lane - across[:, 0]).imag
    return lane, np.where(chosen, paces[rows, chosen], np.inf), way


def _frenet(envelope: Envelope, drivers: Drivers, seen: Floats) -> tuple[Floats, ...]:
    """(n, seen): the way along, and the pace; the place across, its rate, and the way to the lane. And the line's speeds."""
    line_speed = length(drivers.path_velocity) + 1e-3 * envelope.cruise
    offsets = seen[:, :, None, AT] - drivers.path[:, None]
    point = np.arange(len(seen))[:, None], np.vecdot(offsets, offsets).argmin(2)
    point[1][:, 0] = 0
    ahead, right = (drivers.path_velocity / line_speed[..., None])[point], right_of(drivers.path_velocity)[point]
    vectors = np.stack([seen[..., AT] - drivers.path[point], seen[..., GOING], seen[..., INTENT]])
    along = np.vecdot(vectors, ahead)
    above = vectors[..., 1] - along * ahead[..., 1]
    if not envelope.climbing:  # only a bridge overhead is out of the way
        above *= np.abs(above) > envelope.margin
    across = np.vecdot(vectors, right) + 1j * above
    gone = np.zeros_like(line_speed)
    gone[:, 1:] = length(drivers.path[:, 1:] - drivers.path[:, :-1]).cumsum(1)
    return gone[point] + along[0], along[1] / line_speed[point], *across, line_speed


def _neighbours(drivers: Drivers, traffic: Floats, vehicles: int) -> Ints:
    """The vehicles nearest to a little ahead of each, which may include itself, and the obstacles nearest further on."""

    def nearest(points: Floats, things: slice, count: int) -> Ints:
        places = traffic[things, AT] - points[0]
        if len(places) <= count:
            return np.broadcast_to(np.arange(len(traffic))[things], (len(points), len(places)))
        far = np.vecdot(places, places) - 2 * (points - points[0]) @ places.T
        return np.argpartition(far, count, axis=1)[:, :count] + things.start

    own = traffic[drivers.seats]
    near = nearest(own[:, AT] + 0.25 * own[:, GOING], slice(0, vehicles), NEIGHBOURS + 1)
    return np.hstack([near, nearest(drivers.path[:, drivers.path.shape[1] // 3], slice(vehicles, None), OBSTACLES)])
