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
from mockingbird_ml.runtime.orders import AT, GOING, INTENT, RADIUS, WANTS

PLAN_SECONDS = 0.1
AT_ONCE = 96
"""Drivers that plan at once: few enough to stay in the CPU's cache."""
NEIGHBOURS, OBSTACLES = 8, 3
LANES = np.r_[np.linspace(-1, 1, 9), 0.6j + np.linspace(-0.8, 0.8, 3), 1j].astype(np.complex64)
LEVEL_LANES = 9
"""Across the line, a place is a complex number: to the right, and above. Lanes are shares of the room."""
PACES = np.array([1, 0.96, 0.91, 0.85, 0.75, 0.6, 0.4, 0.15, 0], FLOAT32)
"""Shares of the pace that is wanted."""
MOMENTS = np.array([0, 0.5, 1, 1.6, 2.3, 3.1, 4, 5], FLOAT32)
"""The ends of the spells that are foreseen, in the time that the vehicle takes to answer a change of lane."""
WORRY = np.array([2.5, 2.5, 2.2, 1.9, 1.4, 0.9, 0.5], FLOAT32)
"""The cost of a conflict in each spell, in pace lost."""
SPARE, SLACK, HEADWAY = 1.05, 0.09, 0.08
"""Vehicles keep this multiple of their radii apart, so many margins more, and so many seconds more along the line."""
BEHIND = 0.05
"""How much a vehicle that is well behind counts: it is for that one to keep clear."""
STANDING, BLOCKING = 0.05, 0.6
"""A pace below which something counts as still, and the overlap with it that is worth stopping for."""
RIVALRY, RANKING = 0.02, 1.6
"""The difference in wanted speed that makes one vehicle the faster, and how far out its rank puts its lane."""
PASSING_ZONE, SURGE, YIELD = 3.0, 0.1, 0.06
"""Widths within which a pass has begun; the pace that the faster then gains, and that the slower gives up."""
FILING = 0.06
"""The pace that is given up for each width by which a lane lies beyond the room."""
OUTSIDE, ASIDE, SORTING, SWITCHING = 0.25, 0.004, 0.03, 0.015
"""A lane's costs: beyond the room; and for each width from the home lane, alone and in company, and from the last."""
GLANCE, ELBOW_ROOM, SHOVE = 1.5, 1.15, 3.5
"""Giving way: how far ahead it looks, as MOMENTS counts; the widths that it keeps; and how it magnifies a shortfall."""
SPILL, MOST_SPILL = 0.5, 2.0
"""Margins by which giving way may take a vehicle beyond its room or below its line: at the cruise, and when slow."""
CATCHING_UP = 3.0
"""The least time in which to close on a racer dead ahead, in the time that the vehicle takes to slow down."""


class Drivers(NamedTuple):
    """Those that are planning, a row each. Lengths are in the position features' unit."""

    seats: Ints  # in the traffic
    path: Floats  # (n, points, 3): the line from beside each vehicle on
    path_velocity: Floats  # (n, points, 3), at the player's pace
    pace: Floats  # that each wants
    room: Floats
    home: Floats  # the lane that each would keep on an empty road
    lane: Floats  # as last planned, or NaN
    inside: float  # 1 if the course turns mostly right, and -1 if left

    def part(self, rows: slice) -> "Drivers":
        return Drivers._make([*(column[rows] for column in self[:-1]), self.inside])


def right_of(velocity: Floats) -> Floats:
    """(..., 3): level, and of length 1."""
    right = velocity[..., ::-1] * np.array([1, 0, -1], velocity.dtype)
    return right / (length(right)[..., None] + 1e-20)


def plan_lanes(envelope: Envelope, drivers: Drivers, traffic: Floats, vehicles: int) -> tuple[Floats, Floats, Floats]:
    """Each one's lane, its share of the pace that it wants, and its way to that lane."""
    if len(drivers.seats) > AT_ONCE:
        blocks = (drivers.part(slice(start, start + AT_ONCE)) for start in range(0, len(drivers.seats), AT_ONCE))
        plans = [plan_lanes(envelope, block, traffic, vehicles) for block in blocks]
        lane, share, way = map(np.concatenate, zip(*plans, strict=True))
        return lane, share, way
    view, count = View(envelope, drivers, traffic, vehicles), len(drivers.seats)
    home, wanted, company = view.sort_the_pack()
    room, last = drivers.room[:, None], np.where(np.isnan(drivers.lane), view.across[:, 0], drivers.lane)
    lanes = np.column_stack([room * LANES[: None if envelope.climbing else LEVEL_LANES], drivers.home, last])
    # Those that others keep out of the room drop back, the furthest most, and so come in behind each other.
    shut_out = np.nan_to_num(np.abs(drivers.lane) - drivers.room).clip(0) / view.own_width[:, 0]
    wanted = wanted * (1 - np.minimum(FILING * shut_out, 1 - SLOWEST_PACE))
    slowest = SLOWEST_PACE * envelope.slowest / np.maximum(view.speed, envelope.slowest)
    lanes, paces = lanes.astype(np.complex64), np.maximum(wanted[:, None] * PACES, slowest).astype(FLOAT32)

    cost = view.conflict(lanes, paces)
    cost += np.maximum(wanted[:, None] - paces, 0)[:, None]
    beyond = (np.abs(lanes) - 1.001 * room) / view.own_width
    detour = (ASIDE + SORTING * company[:, None]) * np.abs(lanes - home[:, None])
    detour += SWITCHING * np.abs(lanes - last[:, None])
    cost += (OUTSIDE * (beyond > 0) * (1 + beyond) + detour / view.own_width)[..., None]

    rows, (best_lane, best_pace) = np.arange(count), np.divmod(cost.reshape(count, -1).argmin(1), len(PACES))
    lane, pace = view.give_way(lanes[rows, best_lane], paces[rows, best_pace])
    way = right_of(drivers.path_velocity[:, 0]) * (lane - view.across[:, 0]).real[:, None]
    way[:, 1] = (lane - view.across[:, 0]).imag
    return lane, pace / (drivers.pace + 1e-9), way


class View:
    """What each driver sees. Column 0 of the Frenet frame is itself; other arrays are (n, neighbours)."""

    def __init__(self, envelope: Envelope, drivers: Drivers, traffic: Floats, vehicles: int) -> None:
        self.envelope, self.drivers = envelope, drivers
        seats = np.column_stack([drivers.seats, _neighbours(drivers, traffic, vehicles)])
        seen, self.racers = traffic[seats], seats < vehicles
        along, self.pace, self.across, self.drift, self.intent, speeds = _frenet(envelope, drivers, seen)
        self.speed, self.slowest_speed = speeds[:, :1], speeds[:, :5].min(1, keepdims=True)
        self.gap, self.wants, radius = along[:, 1:] - along[:, :1], seen[..., WANTS], seen[..., RADIUS]
        self.touching = radius[:, :1] + radius[:, 1:] + 1e-3 * envelope.margin
        self.width = SPARE * self.touching + SLACK * envelope.margin
        self.own_width = 2 * SPARE * radius[:, :1] + SLACK * envelope.margin
        self.counts = (seats[:, 1:] != seats[:, :1]) & (radius[:, :1] > 0)
        self.time = MOMENTS * envelope.sidestep

    def sort_the_pack(self) -> tuple[Floats, Floats, Floats]:
        """Each one's home lane, the pace that it wants, and how far it is in company.

        The slow keep to the outside and the fast to the inside, and a pass that has begun is got over with. Left to
        their own choices, vehicles of nearly one pace run abreast and block the road.
        """
        drivers, gap, wants = self.drivers, self.gap, self.wants
        rivals = self.counts & self.racers[:, 1:] & (np.abs(gap) < 0.5 * self.time[-1] * self.speed)
        faster = np.tanh((wants[:, :1] - wants[:, 1:]) / (RIVALRY * wants[:, :1] + 1e-20)) * rivals
        rank = (RANKING * faster.sum(1) / (rivals.sum(1) + 1)).clip(-1, 1)
        passing = (np.abs(gap) < PASSING_ZONE * self.width) & (gap * np.sign(faster) > -1.5 * self.width)
        push = (SURGE * (faster * passing).sum(1)).clip(-YIELD, SURGE) * (2 * drivers.room > self.own_width[:, 0])
        return drivers.home + drivers.inside * drivers.room * rank, drivers.pace * (1 + push), np.abs(faster).max(1)

    def conflict(self, lanes: Floats, paces: Floats) -> Floats:
        """(n, lanes, paces)"""
        beside, level = self.beside(lanes), self.level(paces)
        cost = beside.reshape(*lanes.shape, -1) @ level.reshape(*paces.shape, -1).mT
        # What stands still must be passed sooner or later, so slowing down puts its cost off but saves none of it.
        # A stop changes no lane, and saves only where the way is blocked.
        if (standing := np.abs(self.pace[:, None, 1:]) < STANDING).any():
            total, passing, waiting = level.sum(3), beside[..., -1], np.minimum(beside[..., 0], BLOCKING)
            put_off = (np.maximum(total[:, :1] - total, 0) * standing).mT
            cost += np.where(paces[:, None] > 0, passing @ put_off, waiting @ put_off)
        return cost

    def level(self, paces: Floats) -> Floats:
        """(n, paces, neighbours, spells): the worry of being level with each along the line."""
        envelope, time, own_pace, their_pace = self.envelope, self.time, self.pace[:, :1], self.pace[:, 1:]
        lag = np.maximum((paces - own_pace) * self.speed / envelope.accelerating, envelope.slowing)[..., None]
        own = paces[..., None] * time + (own_pace - paces)[..., None] * lag * (1 - np.exp(-time / lag))
        theirs = (self.gap / self.speed)[..., None] + their_pace[..., None] * time
        # A gap in time is a shorter one in the slow corner ahead.
        theirs, own = (way * self.slowest_speed[..., None] for way in (theirs, own))
        start, end = (_between(own[..., ends], theirs[..., ends]) for ends in (slice(-1), slice(1, None)))
        nearest = np.maximum(np.minimum(start, end), -np.maximum(start, end))
        clear = self.width + HEADWAY * self.speed * (1 + 2 * (1 - their_pace).clip(0, 1))
        stopping = 0.8 * self.width + (their_pace - own_pace).clip(0) * self.speed
        worry = np.where(self.racers[:, 1:] & (self.gap < -stopping), BEHIND, 1) * self.counts
        return _overlap(np.maximum(nearest, 0), self.touching, clear) * (_each_spell(worry.astype(FLOAT32)) * WORRY)

    def beside(self, lanes: Floats) -> Floats:
        """(n, lanes, neighbours, spells): how far each overlaps across the line. All change lane as damped springs."""
        middles, sidestep = (MOMENTS[:-1] + MOMENTS[1:]) / 2, self.envelope.sidestep
        gone, carried = 1 - (1 + middles) * np.exp(-middles), sidestep * middles * np.exp(-middles)
        # What is no racer on this line goes straight on. Those behind will give way, so only their places count.
        crosses = ~self.racers | (np.abs(self.drift) > 0.5 * np.abs(self.pace) * self.speed)
        crosses[:, 0] = False
        intent = np.hstack([-self.across[:, :1], self.intent[:, 1:] * (self.gap >= -self.width)])[..., None]
        drift = self.drift[..., None]
        tracks = np.where(crosses[..., None], drift * (middles * sidestep), intent * gone + drift * carried)
        tracks = (tracks + self.across[..., None]).astype(np.complex64)
        apart = _between(tracks[:, :1] + lanes[..., None] * gone, tracks[:, 1:])
        return _overlap(np.abs(apart), self.touching, self.width)

    def give_way(self, lane: Floats, pace: Floats) -> tuple[Floats, Floats]:
        """The plan trusts each to reach its lane. This steers and slows for any that really is about to be near."""
        across, drift = self.across[:, 1:] - self.across[:, :1], self.drift[:, 1:] - self.drift[:, :1]
        closing, width = (self.pace[:, 1:] - self.pace[:, :1]) * self.speed, ELBOW_ROOM * self.width
        nearest = -(self.gap * closing + (across * drift.conj()).real) / (closing**2 + np.abs(drift) ** 2 + 1e-20)
        time = nearest.clip(0, GLANCE * self.envelope.sidestep)
        gap, across = self.gap + closing * time, across + drift * time
        needed, apart = np.sqrt(np.maximum(width**2 - gap**2, 0)), np.abs(across)
        towards = across / (apart + 1e-20)
        excess = ((lane[:, None] - self.across[:, :1]) * towards.conj()).real - SHOVE * (apart - needed)
        excess = np.maximum(excess, 0) * np.minimum(2 * needed / width, 1) * self.counts
        pushed = lane - (towards * excess**2).sum(1) / (excess.sum(1) + 1e-20)
        spill = self.envelope.margin * np.minimum(SPILL * self.envelope.cruise / self.speed[:, 0], MOST_SPILL)
        pushed.imag = np.maximum(pushed.imag, np.minimum(lane.imag, -spill))
        pushed *= np.minimum(np.maximum(np.abs(lane), self.drivers.room + spill) / (np.abs(pushed) + 1e-20), 1)
        if self.envelope.slowest:  # a wing that slows down steers worse
            return pushed, pace
        ahead = self.counts & self.racers[:, 1:] & (self.gap > 0) & (apart < self.touching)
        safe = self.pace[:, 1:] + (self.gap - width) / (CATCHING_UP * self.envelope.slowing * self.speed)
        return pushed, np.minimum(pace, safe.min(1, where=ahead, initial=np.inf)).clip(0)


def _between(own: Floats, theirs: Floats) -> Floats:
    """(n, choices, spells), (n, neighbours, spells) -> (n, choices, neighbours, spells): theirs less its own."""
    return np.ascontiguousarray(theirs)[:, None] - own[:, :, None].repeat(theirs.shape[1], axis=2)


def _overlap(apart: Floats, touching: Floats, clear: Floats) -> Floats:
    """From 0 when clear, slowly at first, to nearly 1 when touching. It goes on rising, so further is always better."""
    band, clear = _each_spell(clear - touching), _each_spell(clear)
    within = np.maximum(clear - apart, 0)
    return 0.8 * np.minimum(within / band, 1) ** 2 + 0.3 * (within / clear) ** 2


def _each_spell(values: Floats) -> Floats:
    """(n, neighbours) -> (n, 1, neighbours, spells). NumPy is slow to broadcast along a short last axis."""
    return values[:, None, :, None].repeat(len(WORRY), axis=3)


def _frenet(envelope: Envelope, drivers: Drivers, seen: Floats) -> tuple[Floats, ...]:
    """(n, seen): the way along, the pace, the place across, its rate and the way to the lane. And the line's speeds."""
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
    """The vehicles nearest to a little ahead of each, itself perhaps too, and the obstacles nearest further on."""

    def nearest(points: Floats, things: slice, count: int) -> Ints:
        places = traffic[things, AT] - points[0]
        if len(places) <= count:
            return np.broadcast_to(np.arange(len(traffic))[things], (len(points), len(places)))
        far = (2 * (points[0] - points)) @ places.T
        far += np.vecdot(places, places)
        return np.argpartition(far, count, axis=1)[:, :count] + things.start

    own = traffic[drivers.seats]
    near = nearest(own[:, AT] + 0.25 * own[:, GOING], slice(0, vehicles), NEIGHBOURS + 1)
    return np.hstack([near, nearest(drivers.path[:, drivers.path.shape[1] // 3], slice(vehicles, None), OBSTACLES)])
