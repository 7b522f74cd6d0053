"""Keeping clear: which lane to take, and how far to ease off, as in the MOBIL and Gipps models of road traffic.

Each vehicle sees its nearest neighbours in the Frenet frame of its own line: so far along it, to its right and above
it. It takes the lane that holds it up least and that it can reach, and follows whatever is still in its way.
"""

from typing import NamedTuple

import numpy as np

from mockingbird_ml.arrays import Floats, Ints
from mockingbird_ml.games.geometry import length
from mockingbird_ml.runtime.envelope import Envelope
from mockingbird_ml.runtime.orders import AT, GOING, INTENT, RADIUS

PLAN_SECONDS = 0.1
NEIGHBOURS, OBSTACLES = 8, 4
LANES = np.linspace(-1, 1, 9)
"""As shares of the room."""
SPARE, SLACK = 1.15, 0.1
"""Two vehicles keep this multiple of their radii apart, and so many margins more for the network's errors."""
HEADWAY, EASING = 0.15, 1.0
"""Seconds kept behind another, and in which a small gap is closed or opened."""
FORESIGHT = 2.5
"""A slower vehicle starts to count against a lane when it is this many lane changes' time ahead."""
BLOCKED, OUTSIDE, ASIDE, SWITCHING = 10.0, 0.3, 0.004, 0.004
"""A lane's costs, in the pace that it loses: if the way to it is blocked; if it lies beyond the room; and for each
vehicle's width that it lies from the vehicle's own line and from its last lane."""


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


def lane_change_seconds(envelope: Envelope) -> float:
    return float(0.6 + 1.6 * np.sqrt(envelope.margin / envelope.turning))


def plan_lanes(envelope: Envelope, drivers: Drivers, traffic: Floats, vehicles: int) -> tuple[Floats, Floats, Floats]:
    """Each one's lane, the most pace that is safe, and its way to that lane."""
    me, change = traffic[drivers.seats], lane_change_seconds(envelope)
    seats = _neighbours(drivers, me, traffic, vehicles)
    others, line_speed = traffic[seats], length(drivers.path_velocity) + 1e-3 * envelope.cruise
    ahead, right = drivers.path_velocity / line_speed[..., None], right_of(drivers.path_velocity)

    # The Frenet frame. Every array from here on is (n, neighbours), and with lanes (n, neighbours, lanes).
    offsets = others[:, :, None, AT] - drivers.path[:, None]
    point = np.arange(len(me))[:, None], np.vecdot(offsets, offsets).argmin(2)
    offset, their_speed = others[:, :, AT] - drivers.path[point], line_speed[point]
    gone = np.pad(length(np.diff(drivers.path, axis=1)).cumsum(1), [(0, 0), (1, 0)])
    own_offset, speed = me[:, AT] - drivers.path[:, 0], line_speed[:, :1]
    along = gone[point] + np.vecdot(offset, ahead[point]) - np.vecdot(own_offset, ahead[:, 0])[:, None]
    aside, own_aside = np.vecdot(offset, right[point]), np.vecdot(own_offset, right[:, 0])[:, None]
    above = offset[..., 1] - np.vecdot(offset, ahead[point]) * ahead[point][..., 1]
    their_pace = np.vecdot(others[:, :, GOING], ahead[point]) / their_speed
    own_pace, pace = np.vecdot(me[:, GOING], ahead[:, 0])[:, None] / speed, drivers.pace[:, None]

    width = SPARE * (me[:, RADIUS, None] + others[:, :, RADIUS]) + SLACK * envelope.margin
    level = np.abs(above) < width + (np.abs(own_offset[:, 1:2]) if envelope.climbing else envelope.margin)
    counts = level & (seats != drivers.seats[:, None])
    in_front = (along > 0) | ((along == 0) & (seats < drivers.seats[:, None]))
    # A gap in time is a shorter one in the slow corner ahead.
    gap = along * np.minimum(line_speed[:, :4].min(1, keepdims=True) / speed, 1) - width
    closing = (own_pace - their_pace) * speed
    until = np.maximum(gap, 0) / np.maximum(np.maximum(closing, (pace - their_pace) * speed), 1e-9)

    # The band that each will cover: on the way to its lane, into the room, or across the line by the time that we meet.
    room, crossing = drivers.room[:, None], np.vecdot(others[:, :, GOING], right[point])
    crosses = np.abs(crossing) > 0.4 * length(others[:, :, GOING])
    soon = np.where(
        crosses,
        aside + crossing * np.minimum(until, 3),
        aside + np.vecdot(others[:, :, INTENT], right[point]) * in_front,
    )
    merging = np.where((seats < vehicles) & in_front & ~crosses & (their_pace > 0), aside.clip(-room, room), aside)
    low, high = np.min([aside, soon, merging], axis=0) - width, np.max([aside, soon, merging], axis=0) + width

    last = np.where(np.isnan(drivers.lane), own_aside[:, 0], drivers.lane)
    lanes = np.column_stack([room * LANES, drivers.home, last, own_aside])
    lane, own = lanes[:, None], own_aside[..., None]
    taken = counts[..., None] * (np.minimum(lane - low[..., None], high[..., None] - lane) / width[..., None]).clip(
        0, 1
    )
    held_up = in_front * (pace - their_pace).clip(0, 1) * (1 - until / (FORESIGHT * change)).clip(0, 1)
    beside = counts & (np.abs(along) < width + np.maximum(np.where(in_front, closing, -closing), 0) * change)
    # One that is beside us bars every lane on its side of us, unless we are already in line with it.
    in_line = np.abs(aside - own_aside) < 0.5 * width
    towards = np.where(
        (aside > own_aside)[..., None], lane - np.maximum(low[..., None], own), np.minimum(high[..., None], own) - lane
    )
    barred = (beside & ~in_line)[..., None] * (towards / width[..., None]).clip(0, 1)
    crowded = (np.abs(along) < width)[..., None] * taken
    cost = (held_up[..., None] * (0.7 * (taken > 0) + taken) + BLOCKED * barred + crowded).max(1)
    cost += OUTSIDE * (np.abs(lanes) > room * 1.001) * (1 + np.abs(lanes) / (room + width[:, :1]))
    cost += (ASIDE * np.abs(lanes - drivers.home[:, None]) + SWITCHING * np.abs(lanes - last[:, None])) / width[:, :1]
    chosen = np.take_along_axis(lanes, cost.argmin(1)[:, None], axis=1)

    # Follow whatever is in the lane, or is where we are and will be reached before we have left.
    spare = 0.15 * width
    wanted = chosen.clip(-room, room)
    depth = (np.minimum(own_aside - low, high - own_aside) - spare) / width
    in_the_way = (np.maximum(chosen, wanted) > low + spare) & (np.minimum(chosen, wanted) < high - spare)
    in_the_way |= (depth > 0) & (
        np.maximum(gap, 0) < np.maximum(closing, 0) * change * np.sqrt(depth.clip(0, 1)) + 1e-9
    )
    slack = gap - HEADWAY * speed * np.maximum(their_pace, 0)
    safe = np.minimum(slack / EASING, np.sqrt(envelope.braking * np.maximum(slack, 0)))
    most = np.where(counts & in_front & in_the_way, np.maximum(their_pace, 0) + safe / speed, np.inf).min(1)
    return chosen[:, 0], np.maximum(most, 0), right[:, 0] * (chosen - own_aside)


def _neighbours(drivers: Drivers, me: Floats, traffic: Floats, vehicles: int) -> Ints:
    """The vehicles nearest to a little ahead of each, which may include itself, and the obstacles nearest further on."""

    def nearest(points: Floats, things: slice, count: int) -> Ints:
        places = traffic[things, AT] - points[0]
        if len(places) <= count:
            return np.broadcast_to(np.arange(len(traffic))[things], (len(points), len(places)))
        far = np.vecdot(places, places) - 2 * (points - points[0]) @ places.T
        return np.argpartition(far, count, axis=1)[:, :count] + things.start

    near = nearest(me[:, AT] + 0.25 * me[:, GOING], slice(0, vehicles), NEIGHBOURS + 1)
    return np.hstack([near, nearest(drivers.path[:, drivers.path.shape[1] // 3], slice(vehicles, None), OBSTACLES)])
