"""What there is to fly, and the smooth lines that it makes."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.geometry import length, unit
from mockingbird_ml.sandbox import island

Waypoints = tuple[tuple[float, float, float], ...]


@dataclass(frozen=True)
class Course:
    name: str
    ways: tuple[Waypoints, ...]  # closed loops that all begin at the spawn point
    order: tuple[int, ...] = (0,)  # the way that the player takes on each lap, over and over
    laps: float = 1.0  # how much the player records unless told otherwise
    both_directions: bool = False
    stunt: float | None = None  # how far round the lap, in 0..1, the player does a barrel roll
    free: bool = False  # the player is only wandering, so pilots may go anywhere over the island
    width: float = math.inf  # a vehicle this many metres from the line has crashed
    stop: float | None = None  # how far round the lap the player stops, for `wait` seconds
    wait: float = 4.0
    pad: float | None = None  # how far round the lap the player lands, which ends the flight


def flat(x: Floats, z: Floats, height: float = 0.0) -> Floats:
    return np.full_like(x, height)


@dataclass(frozen=True)
class Layout:
    """The kind of course that suits a vehicle. Lengths are metres."""

    ground: Callable[[Floats, Floats], Floats]  # the height at x and z
    radius: float
    height: float  # of the line above the ground, on average
    rise: float  # how far it climbs and sinks from there. With 0 it keeps to the ground
    width: float

    def course(self, name: str, seed: int) -> Course:
        """A loop with bends both ways, some of them tight."""
        rng = np.random.default_rng(seed)
        bearing = np.linspace(0, 2 * np.pi, 96, endpoint=False) * rng.choice([-1, 1])
        waves = np.sin(np.outer(bearing, [2, 3, 4, 2]) + rng.uniform(0, 2 * np.pi, 4))
        radius = self.radius * (1 + waves[:, :3] @ (rng.uniform(0.7, 1, 3) * (0.17, 0.14, 0.07)))
        x, z = radius * np.cos(bearing), radius * np.sin(bearing)
        floor = self.ground(x, z)
        if self.rise:
            floor = gaussian_filter1d(maximum_filter1d(floor, 17, mode="wrap"), 5, mode="wrap")
        y = floor + self.height + self.rise * waves[:, 3]
        return Course(name, (tuple(zip(x.tolist(), y.tolist(), z.tolist(), strict=True)),), width=self.width)


@dataclass(frozen=True)
class CentreLines:
    """A course's ways as evenly spaced points, each array lines x points x 3. Reversed ways come last."""

    points: Floats
    tangents: Floats
    bends: Floats  # towards the centre of the turn, 1 / radius long
    spacing: Floats  # metres between points, for each line

    @property
    def count(self) -> int:
        """Points in a lap."""
        return self.points.shape[1]


def lines_of(course: Course, size: float, raised: float) -> CentreLines:
    """The course's lines, `raised` metres higher, and then all multiplied by `size`."""
    loops = [np.array([*way, way[0]]) for way in course.ways]
    if course.both_directions:
        loops += [loop[::-1] for loop in loops]
    count = max(int(length(np.diff(loops[0], axis=0)).sum() / 2), 1000)
    points = (np.stack([_evenly(loop, count) for loop in loops]) + np.array([0, raised, 0])) * size
    steps = np.roll(points, -1, axis=1) - points
    spacing = length(steps).mean(axis=1)
    tangents = unit(steps)
    return CentreLines(points, tangents, (tangents - np.roll(tangents, 1, axis=1)) / spacing[:, None, None], spacing)


def _evenly(loop: Floats, count: int) -> Floats:
    knots = _distance_along(loop)
    spline = CubicSpline(knots, loop, bc_type="periodic")
    fine = np.linspace(0, knots[-1], 4 * count)
    along = _distance_along(spline(fine))
    return spline(np.interp(np.linspace(0, along[-1], count, endpoint=False), along, fine))


def _distance_along(points: Floats) -> Floats:
    return np.concatenate([[0], np.cumsum(length(np.diff(points, axis=0)))])


def free_flight(seed: int, minutes: float = 5.0) -> Course:
    """A wander from one random place to the next, which crosses itself everywhere and stops in mid-air."""
    rng = np.random.default_rng(seed)
    stride, radius, recorded = 20.0, 135.0, minutes * 60 * 40
    place, heading, goal = np.array([0.0, -270.0]), 0.0, np.array([400.0, -100.0])
    turns = np.linspace(-1, 1, 9)[:, None] * stride / radius
    path: list[Floats] = []
    # The line goes on past what is recorded, far enough that closing the loop leaves that part alone.
    while len(path) * stride < recorded + 1500:
        path.append(place)
        if np.hypot(*(goal - place)) < 2 * radius:
            goal = rng.uniform(-1, 1, 2) * (500, 390)
        # Of all the steady turns, take one that nears the goal and stays off the mountains.
        headings = heading + turns * np.arange(1, 13)
        x, z = (place[k] + stride * np.cumsum(wave(headings), axis=1) for k, wave in enumerate((np.cos, np.sin)))
        too_high = np.maximum(island.ground(x, z) - 50, 0).sum(axis=1)
        heading += turns[np.argmin(np.hypot(x[:, 7] - goal[0], z[:, 7] - goal[1]) + 3 * too_high), 0]
        place = place + stride * np.array([np.cos(heading), np.sin(heading)])
    home = np.array([[-520.0, 100.0], [-520.0, -150.0], [-330.0, -270.0], [-150.0, -270.0]])
    flat = np.concatenate([path[::5], home])
    dense = _evenly(np.insert(np.concatenate([flat, flat[:1]]), 1, 0, axis=1), 5 * len(flat))

    floor = gaussian_filter1d(maximum_filter1d(_ground_about(dense), 17, mode="wrap"), 5, mode="wrap")
    dense[:, 1] = floor + 32 + 12 * np.sin(np.arange(len(dense)) / 17)
    way = tuple((x, y, z) for x, y, z in dense[::5].tolist())
    return Course("free", (way,), laps=recorded / _distance_along(dense)[-1], free=True)


def race_course(seed: int) -> Course:
    """A loop somewhere over the island with bends both ways, drawn again until a newcomer could fly it."""
    rng, corners = np.random.default_rng(seed), 9
    while True:
        bearing = rng.choice([-2, 2]) * np.pi * (np.arange(corners) / corners + rng.random())
        around = rng.uniform(120, 520, (corners, 1)) * np.stack([np.cos(bearing), 0 * bearing, np.sin(bearing)], axis=1)
        line = gaussian_filter1d(np.repeat(around, 12, axis=0), 7.5, axis=0, mode="wrap")
        line += rng.uniform(-1, 1, 3) * (250, 0, 80)
        steps = np.diff(line[:, 0] + 1j * line[:, 2], append=complex(*line[0, ::2]))
        bends = np.angle(steps / np.roll(steps, 1)) / np.abs(steps)
        if np.abs(bends).max() < 1 / 95 and min(bends.max(), -bends.min()) > 1 / 500 and np.abs(line).max() < 560:
            # The lowest line that clears the ground without a steep climb.
            floor = (_ground_about(line) - 0.16 * length(line[:, None] - line)).max(axis=1)
            if floor.max() < 105:
                line[:, 1] = gaussian_filter1d(floor, 3, mode="wrap") + 32
                return Course("race", (tuple(line.tolist()),))


def _ground_about(line: Floats) -> Floats:
    """The highest of the island under and beside each point."""
    return np.max(
        [island.ground(line[:, 0] + dx, line[:, 2] + dz) for dx in (-25, 0, 25) for dz in (-25, 0, 25)], axis=0
    )


_SOUTH_EAST = ((-60, 72, -262), (110, 74, -258), (280, 70, -205), (385, 62, -50), (360, 66, 130), (235, 78, 245))
_WEST = ((-240, 84, 245), (-365, 74, 130), (-392, 68, -40), (-275, 72, -205))
_INSIDE_THE_SPIRE = (*_SOUTH_EAST, (115, 84, 252), (0, 86, 232), (-118, 86, 252), *_WEST)
_OUTSIDE_THE_SPIRE = (*_SOUTH_EAST, (120, 82, 345), (0, 84, 398), (-122, 84, 345), *_WEST)
_EIGHT = (
    *((-200, 78, -205), (-60, 84, -140), (0, 90, 0), (70, 86, 135), (210, 76, 190), (350, 68, 110), (375, 64, -50)),
    *((230, 72, -195), (75, 84, -135), (0, 92, 0), (-70, 90, 140), (-215, 82, 205), (-365, 74, 110), (-370, 74, -90)),
)

LAP = Course("lap", (_INSIDE_THE_SPIRE,))
EIGHT = Course("eight", (_EIGHT,))
FORK = Course("fork", (_INSIDE_THE_SPIRE, _OUTSIDE_THE_SPIRE), order=(0, 1, 0), laps=3)
BOTH_WAYS = Course("both-ways", (_INSIDE_THE_SPIRE,), laps=2, both_directions=True)
STUNT = Course("stunt", (_INSIDE_THE_SPIRE,), laps=2, stunt=0.03)
FREE = free_flight(seed=1)
