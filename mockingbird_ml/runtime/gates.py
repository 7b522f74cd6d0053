"""From a course's gates to lines: a cubic spline through them, taken at the speeds that the player would choose."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats, Ints
from mockingbird_ml.games.geometry import SKY, length, unit
from mockingbird_ml.problems import Problem
from mockingbird_ml.runtime import lines
from mockingbird_ml.runtime.envelope import Envelope
from mockingbird_ml.runtime.follower import Follower
from mockingbird_ml.runtime.lines import STEP, Lines
from mockingbird_ml.runtime.orders import Gates
from mockingbird_ml.runtime.speeds import SAMPLE_SECONDS, bends, speed_profile
from mockingbird_ml.runtime.traffic import right_of

LONGEST_SECONDS = 10 * 3600
"""Of cruising, along one route."""
SWEEPS = 16
"""Of Jacobi's method for the spline's tangents. Each at least halves the error."""
LEAD_IN = 3.0
"""Seconds of straight line before the first gate of an open route."""
CIRCLE = 12
"""Points on the circle in which an open route ends, for a vehicle that cannot stop."""
WRAP = 400
"""Samples over which a closed route's speeds carry on round its start."""
LANDMARK_SPACING = 5
WEAVE_SECONDS, MOST_WEAVE = 3.0, 0.15
"""The wobble's period, and its greatest size in margins."""
NARROWING = 0.2
"""Margins a second by which the room shrinks before a narrow gate, so that there is time to fall into file."""


@dataclass(frozen=True)
class Route:
    lines: Lines
    room: Floats | None = None  # (waypoints,)
    tight: tuple[int, ...] = ()  # the gates whose corners the vehicle cannot take
    parks: bool = False  # it ends in a stop on the ground or the water


class Spline:
    """By the length of its chords. A closed one has its first point again at the end."""

    def __init__(self, points: Floats, closed: bool) -> None:
        self.points, self.chords = points, length(np.diff(points, axis=0))
        self.knots = np.r_[0, self.chords.cumsum()]
        slopes, chords = np.diff(points, axis=0) / self.chords[:, None], self.chords[:, None]
        # Continuous curvature: 2 m[i] + w m[i - 1] + (1 - w) m[i + 1] = 3 (w slope[i - 1] + (1 - w) slope[i]).
        before, after = np.vstack([chords[-1], chords]), np.vstack([chords, chords[0]])
        weight = after / (before + after)
        if not closed:
            weight[0], weight[-1] = 0, 1
        mean = weight * np.vstack([slopes[-1], slopes]) + (1 - weight) * np.vstack([slopes, slopes[0]])
        self.tangents = mean
        for _ in range(SWEEPS):
            last, following = self.tangents[:-1], self.tangents[1:]
            near = weight * np.vstack([last[-1], last]) + (1 - weight) * np.vstack([following, following[0]])
            self.tangents = (3 * mean - near) / 2

    def at(self, knots: Floats) -> Floats:
        """`knots` must rise."""
        counts = np.diff(np.r_[0, np.searchsorted(knots, self.knots[1:-1]), len(knots)])  # in each piece
        start, end, chords = self.tangents[:-1], self.tangents[1:], self.chords[:, None]
        slope = np.diff(self.points, axis=0) / chords
        powers = (start + end - 2 * slope) / chords**2, (3 * slope - 2 * start - end) / chords, start, self.points[:-1]
        gone, value = knots - self.knots[:-1].repeat(counts), powers[0].T.repeat(counts, axis=1)
        for power in powers[1:]:
            value *= gone
            value += power.T.repeat(counts, axis=1)
        return value.T


def route_through(gates: Gates, follower: Follower, unit_length: float) -> Route:
    """Raises Problem if it is too long."""
    envelope, points = follower.envelope, gates.points.astype(float) / unit_length
    circles = not gates.closed and envelope.slowest > 0
    spline = Spline(np.vstack([points, points[:1]]) if gates.closed else _with_ends(points, envelope), gates.closed)
    if not spline.knots[-1] < LONGEST_SECONDS * envelope.cruise:
        raise _too_long()
    first = 0 if gates.closed else 1
    gate_knots = spline.knots[first : first + len(points) + gates.closed]

    rough = np.linspace(0, spline.knots[-1], max(int(spline.knots[-1] / (SAMPLE_SECONDS * envelope.cruise)), 16))
    gone = np.r_[0, length(np.diff(spline.at(rough), axis=0)).cumsum()]
    knots, spacing = np.interp(np.linspace(0, gone[-1], len(rough)), gone, rough), gone[-1] / (len(rough) - 1)
    samples = spline.at(knots) * [1, bool(envelope.climbing), 1]
    kept = slice(WRAP, WRAP + len(knots)) if gates.closed else slice(None)
    curvature = bends(np.pad(samples[:-1], [(WRAP, WRAP), (0, 0)], "wrap") if gates.closed else samples, spacing)
    speed = speed_profile(envelope, curvature, spacing, stops=not gates.closed and not circles)[kept]

    time = np.r_[0, (2 * spacing / (speed[:-1] + speed[1:])).cumsum()]
    if not time[-1] < 2 * LONGEST_SECONDS:  # or a damaged envelope could fill the memory
        raise _too_long()
    beat = np.linspace(0, time[-1], max(round(time[-1] / STEP), 4) + 1)[: -1 if gates.closed else None]
    at = np.interp(beat, time, knots)
    position, following = spline.at(at), np.arange(1, len(at) + 1, dtype=np.int32)
    circle = np.searchsorted(at, spline.knots[-1 - CIRCLE]) + 1 if circles else len(at)
    following[-1] = 0 if gates.closed else min(circle, len(at) - 1)
    way = unit(spline.at(at + 0.01 * spacing) - position)
    phase = ((at - gate_knots[0]) / (gate_knots[-1] - gate_knots[0] + 1e-30)).clip(0, 1)

    too_tight = knots[(curvature[kept] * envelope.tightest > 1) & (knots >= gate_knots[0]) & (knots <= gate_knots[-1])]
    tight = np.unique(np.interp(too_tight, gate_knots, np.arange(len(gate_knots))).round().astype(int) % len(points))
    room = None
    if gates.room is not None:
        room = np.interp(at, gate_knots, np.resize(gates.room, len(gate_knots)) / unit_length)
        room = _narrowed(room, NARROWING * envelope.margin * STEP, gates.closed)
    built = _lines(follower, *_woven(envelope, position, way, np.interp(beat, time, speed), room), following, phase)
    return Route(built, room, tuple(tight.tolist()), parks=not (gates.closed or circles or envelope.climbing))


def _too_long() -> Problem:
    return Problem("bad_request", f"The route would take over {LONGEST_SECONDS // 3600} hours. Check its units.")


def _with_ends(points: Floats, envelope: Envelope) -> Floats:
    """A way in to the first gate and, for what cannot stop, twice round a circle beyond the last."""
    way_in = points[0] - unit(points[1] - points[0]) * LEAD_IN * envelope.cruise
    if not envelope.slowest:
        return np.vstack([way_in, points])
    ahead = unit((points[-1] - points[-2]) * [1, 0, 1] + [0, 0, 1e-9 * envelope.cruise])
    angles, radius = (
        np.arange(2 * CIRCLE + 1)[:, None] * 2 * np.pi / CIRCLE,
        1.3 * envelope.cruise**2 / envelope.turning,
    )
    circle = radius * (ahead * (0.5 + np.sin(angles)) + np.cross(SKY, ahead) * (1 - np.cos(angles)))
    return np.vstack([way_in, points, points[-1] + circle])


def _narrowed(room: Floats, rate: float, closed: bool) -> Floats:
    ahead = np.tile(room, 1 + closed)
    gone = rate * np.arange(len(ahead))
    return (np.minimum.accumulate((ahead + gone)[::-1])[::-1] - gone)[: len(room)].astype(FLOAT32)


def _woven(
    envelope: Envelope, position: Floats, way: Floats, speed: Floats, room: Floats | None
) -> tuple[Floats, Floats]:
    """The places and velocities, with a slight wobble like the player's, without which pilots look as if on rails."""
    turns = 2 * np.pi * max(round(len(way) * STEP / WEAVE_SECONDS), 1) / len(way)
    rate, angle = turns / STEP, turns * np.arange(len(way))
    size = min(2.5 * envelope.weaving / rate**2, MOST_WEAVE * envelope.margin) * np.minimum(speed / envelope.cruise, 1)
    aside = right_of(way) * (size if room is None else np.minimum(size, room / 4))[:, None]
    return position + aside * np.sin(angle)[:, None], way * speed[:, None] + aside * (rate * np.cos(angle))[:, None]


def _lines(follower: Follower, position: Floats, velocity: Floats, following: Ints, phase: Floats) -> Lines:
    own, velocity = follower.lines, velocity.astype(FLOAT32)
    references = np.zeros((len(position), own.references.shape[1]), FLOAT32)
    references[:, lines.PLACE], references[:, lines.VELOCITY] = position, velocity
    references[:, lines.PULLS], references[:, lines.WIND] = lines.pulls(velocity, following), own.wind
    spacing = max(LANDMARK_SPACING, len(position) // lines.MOST_LANDMARKS + 1)
    landmarks = np.arange(0, len(position), spacing, dtype=np.int32)
    middles = np.minimum(landmarks + spacing // 2, len(position) - 1)
    poses = np.column_stack([position[middles], unit(velocity[middles]), np.tile([*SKY, 0], (len(middles), 1))])
    timed = (length(velocity) < lines.WAITING * follower.envelope.cruise).astype(np.int32)
    return Lines(
        references, following, following[:, None], timed, phase.astype(FLOAT32), landmarks, poses.astype(FLOAT32),
        np.zeros(len(landmarks), FLOAT32), own.reach,
    )  # fmt: skip
