"""The rules of a race, for any vehicle: gates round a course, a grid, and who is where."""

from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Bools, Floats, Ints
from mockingbird_ml.games.geometry import length
from mockingbird_ml.protocol.frames import Message
from mockingbird_ml.sandbox import island
from mockingbird_ml.sandbox.bodies import Bodies
from mockingbird_ml.sandbox.courses import race_course
from mockingbird_ml.sandbox.player import Places
from mockingbird_ml.sandbox.world import Driver, World

GATES, RACE_LAPS = 16, 2
TRACK_ROUTE = 1  # the number under which `serve` knows the track
_WIDEST_GATE = 21.0  # a radius in metres
_START = 0.6  # gates from the spawn point to the start line
_ABREAST = np.array([-1, 1, -1 / 3, 1 / 3])  # of the room


class Track:
    """Round gates, evenly spaced along a world's course. The first is the start and the finish."""

    def __init__(self, world: World) -> None:
        self.world, lines = world, world.lines
        at = ((np.arange(GATES) + _START) / GATES * lines.count).astype(int)
        self.gates, self.facing = lines.points[0, at], lines.tangents[0, at]
        self.spacing = float(lines.spacing[0]) * lines.count / GATES
        self.radius = min(world.course.width, _WIDEST_GATE)
        self.room = 0.65 * self.radius  # how far from the line a racer may go to pass
        self.berth = self.radius / 7  # the radius that a racer keeps clear
        self.touching = self.radius / 6  # between two racers' centres

    @property
    def route(self) -> Message:
        return {"type": "route", "route": TRACK_ROUTE, "points": self.gates.astype(FLOAT32).tobytes(), "closed": True}

    def grid(self, racers: int) -> Bodies:
        """Staggered rows behind the start line."""
        slots = np.arange(racers)
        return self.before(np.zeros(racers, dtype=int), self.radius * (1.5 + slots / len(_ABREAST)), slots)

    def before(self, gates: Ints, metres: Floats, slots: Ints) -> Bodies:
        """Racers this far short of these gates, each as far aside as in its slot of the grid."""
        places = Places(np.zeros(len(gates), dtype=bool), (gates + _START - metres / self.spacing) / GATES % 1)
        aside = self.room * _ABREAST[slots % len(_ABREAST)]
        racers = self.world.spawn(places, np.random.default_rng(0), roughness=0, aside=aside)
        if self.world.vehicle.layout.rise:  # what can fly starts in the air
            racers.position[:, 1] = self.world.lines.points[0, places.point(self.world.lines), 1]
        return racers


class Standings:
    def __init__(self, track: Track, racers: int) -> None:
        self.track, self.seconds = track, 0.0
        self.passed = np.zeros(racers, dtype=int)  # gates
        self.to_go = np.arange(racers, dtype=float)  # metres to the next gate
        self.crossings = np.full((racers, RACE_LAPS + 1), np.nan)  # when each crossed the start line

    def update(self, bodies: Bodies, racing: Bools) -> Bools:
        """Call it after each tick. Returns those who have missed their gate, or have left the course."""
        track, gate = self.track, self.passed % GATES
        self.seconds += track.world.tick
        offset = bodies.position - track.gates[gate]
        distance, beyond = length(offset), np.vecdot(offset, track.facing[gate])
        through = racing & (beyond >= 0) & (distance < track.radius)
        timed = through & (gate == 0) & ~self.finished
        self.crossings[timed, self.passed[timed] // GATES] = self.seconds - beyond[timed] / bodies.speed[timed]
        self.passed += through
        self.to_go = np.where(through, track.spacing, np.where(racing, distance, self.to_go))
        return racing & ~through & ((beyond >= 0) | (distance > 2 * track.spacing))

    @property
    def times(self) -> Floats:
        """For the whole race, and NaN until then."""
        return self.crossings[:, -1]

    @property
    def finished(self) -> Bools:
        return np.isfinite(self.times)

    @property
    def best_laps(self) -> Floats:
        """NaN before the first."""
        return np.fmin.reduce(np.diff(self.crossings), axis=1)

    @property
    def order(self) -> Ints:
        """The leader first."""
        return np.lexsort([self.to_go, -self.passed, np.where(self.finished, self.times, np.inf)])


@dataclass(frozen=True)
class RaceResult:
    standings: Standings
    paths: list[Floats]  # each racer's position at every tick, until it finished or went out
    touches: int


def race(track: Track, racers: int, driver: Driver) -> RaceResult:
    """Without a window. One that crashes or misses a gate is out, and those that touch go on."""
    world, standings = track.world, Standings(track, racers)
    racing, touched, touches = np.ones(racers, dtype=bool), np.zeros((racers, racers), dtype=bool), 0
    ticks, positions = np.zeros(racers, dtype=int), []
    for bodies, _, aloft in islice(
        world.fly(track.grid(racers), driver), int(2 * RACE_LAPS * world.lap_seconds / world.tick)
    ):
        positions.append(bodies.position)
        ticks += racing
        racing &= ~standings.update(bodies, racing & aloft) & aloft & ~standings.finished
        touching = np.triu(length(bodies.position[:, None] - bodies.position) < track.touching, 1)
        touches, touched = touches + int((touching & ~touched)[racing][:, racing].sum()), touching
        if not racing.any():
            break
    return RaceResult(
        standings, [path[:n] for path, n in zip(np.stack(positions, axis=1), ticks, strict=True)], touches
    )


def ground_of(world: World) -> Message:
    reach = 1.6 * world.vehicle.layout.radius
    across = np.linspace(-reach, reach, len(island.GRID))
    heights = world.vehicle.layout.ground(*np.meshgrid(across, across, indexing="ij")).astype(FLOAT32)
    corners = {"low": [-reach, -reach], "high": [reach, reach]}
    return {"type": "ground", "heights": heights.tobytes(), "shape": heights.shape, **corners}


@cache
def island_track(number: int) -> Track:
    """The first is the usual lap, and each of the others is drawn from its number."""
    return Track(World() if number == 1 else World(race_course(number + 1)))
