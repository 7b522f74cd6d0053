"""The planes over the island: who is flying, who has crashed, and how they look."""

from dataclasses import dataclass

import numpy as np

from mockingbird_ml.arrays import Bools, Floats, Ints
from mockingbird_ml.games.geometry import length
from mockingbird_ml.sandbox import island
from mockingbird_ml.sandbox.bodies import Bodies, turned
from mockingbird_ml.sandbox.player import Places
from mockingbird_ml.sandbox.race import island_track
from mockingbird_ml.sandbox.window import shapes
from mockingbird_ml.sandbox.window.shapes import Triangles

TRACK = island_track(1)
WORLD = TRACK.world
PLAYER_COLOUR = np.array([1.0, 0.78, 0.2])
_PILOT_COLOURS = np.array([(255, 84, 66), (40, 150, 255), (255, 110, 180), (150, 100, 255), (20, 205, 180)]) / 255

WRECKED_FOR = 1.8  # seconds
_SAFE_SECONDS = 2.5  # after spawning, when a plane passes through others
_CONTRAIL_POINTS, _CONTRAIL_TICKS = 22, 5
_BURST_SECONDS = 1.8


@dataclass
class Burst:
    position: Floats
    velocities: Floats  # of its pieces
    colours: Floats
    age: float = 0.0

    def pieces(self) -> Triangles:
        spread, left = (1 - np.exp(-2.6 * self.age)) / 2.6, 1 - self.age / _BURST_SECONDS
        position = self.position + self.velocities * spread - (0, 3 * self.age**2, 0)
        # The slow pieces are the big ones, which makes a fireball with sparks around it.
        sizes = 50 / (length(self.velocities) + 6) * left * min(0.3 + 8 * self.age, 1)
        axes = turned(np.eye(3), self.velocities * (1 + 0.2 * self.age)) * sizes[:, None, None]
        return shapes.shard().placed(position, axes, self.colours, shade=0.4)


class Air:
    """A fixed number of rows, each a plane that is flying or not."""

    def __init__(self, rows: int, collisions: bool = False) -> None:
        self._rng, self._collisions = np.random.default_rng(), collisions
        self.start = WORLD.spawn(Places(np.zeros(1, dtype=bool), np.zeros(1)), self._rng, roughness=0)
        self._fleet = WORLD.vehicle.launch(self.start[np.zeros(rows, dtype=int)])
        self.flying = np.zeros(rows, dtype=bool)
        self.age = np.zeros(rows)  # seconds since spawning
        self.down_for = np.full(rows, WRECKED_FOR)
        self.colours = _PILOT_COLOURS[np.arange(rows) % len(_PILOT_COLOURS)]
        self.stopped_at = self.planes.position.copy()
        self._contrails = np.zeros((rows, _CONTRAIL_POINTS, 3))
        self._bursts: list[Burst] = []
        self._ticks = 0

    @property
    def planes(self) -> Bodies:
        return self._fleet.bodies

    def spawn(self, rows: int | Ints, start: Bodies | None = None) -> None:
        """At the spawn point, unless there is a `start` for each."""
        rows, planes, start = np.atleast_1d(rows), self.planes, start or self.start
        planes.position[rows] = self.stopped_at[rows] = start.position
        planes.velocity[rows], planes.axes[rows], planes.spin[rows] = start.velocity, start.axes, 0
        self._contrails[rows] = start.position[:, None]
        self.flying[rows], self.age[rows] = True, 0

    def withdraw(self, rows: Bools) -> None:
        self.flying[rows], self.down_for[rows] = False, 0

    def step(self, controls: Floats) -> tuple[Bools, Bools]:
        """Fly one tick. Returns the rows that hit the ground, and those that hit each other."""
        self._fleet.step(controls, WORLD.tick)
        position = self.planes.position
        self.age += WORLD.tick
        self.down_for += WORLD.tick
        self._ticks += 1
        if self._ticks % _CONTRAIL_TICKS == 0:
            self._contrails = np.concatenate([position[:, None], self._contrails[:, :-1]], axis=1)

        grounded = self.flying & (WORLD.clearance(position) <= 0)
        collided = np.zeros_like(grounded)
        if self._collisions:
            solid = np.flatnonzero(self.flying & (self.age > _SAFE_SECONDS))
            collided[solid] = (length(position[solid, None] - position[solid]) < TRACK.touching).sum(axis=1) > 1
        self.stopped_at[self.flying] = position[self.flying]
        self.withdraw(grounded | collided)

        self._bursts += [self._burst(row) for row in np.flatnonzero(grounded | collided).tolist()]
        for burst in self._bursts:
            burst.age += WORLD.tick
        self._bursts = [burst for burst in self._bursts if burst.age < _BURST_SECONDS]
        return grounded, collided

    @property
    def out_of_sight(self) -> Bools:
        return self.flying & (length(self.planes.position) > 1.4 * island.HALF_WIDTH)

    def shown(self, ahead: float) -> Bodies:
        """The planes a moment after the last tick, so that motion is smooth at any frame rate."""
        now = self.planes
        # A plane that has not been stepped since it spawned is standing still.
        lead = np.where(self.age > 0, ahead, 0)[:, None]
        return Bodies(now.position + now.velocity * lead, now.velocity, turned(now.axes, now.spin * lead), now.spin)

    def looks(self, shown: Bodies, eye: Floats) -> tuple[list[Triangles], list[Triangles]]:
        """The solid and the sheer things to draw."""
        solid = [burst.pieces() for burst in self._bursts]
        # A plane that brushes the camera would fill the view.
        rows = self.flying & (length(shown.position - eye) > 9)
        if not rows.any():
            return solid, []
        planes, colours = shown[rows], self.colours[rows]
        solid.append(shapes.aeroplane().placed(planes.position, planes.axes, colours, shade=0.8))
        paths = np.concatenate([planes.position[:, None], self._contrails[rows, 1:]], axis=1)
        along = np.linspace(0, 1, _CONTRAIL_POINTS)
        smoke = np.empty((*paths.shape[:2], 4))
        smoke[..., :3], smoke[..., 3] = 0.45 + 0.55 * colours[:, None], 0.7 * (1 - along)
        return solid, [shapes.shadows(planes), shapes.ribbons(paths, eye, 0.35 + 1.1 * along, smoke)]

    def _burst(self, row: int) -> Burst:
        position, pieces = self.planes.position[row].copy(), 44
        velocities = self._rng.normal(0, 1, (pieces, 3)) * self._rng.uniform(4, 30, (pieces, 1))
        velocities[:, 1] = np.abs(velocities[:, 1])
        splash, fire = [(1, 1, 1), (0.7, 0.92, 1)], [(1, 0.85, 0.3), (1, 0.5, 0.12), (1, 0.65, 0.2), (0.3, 0.28, 0.3)]
        colours = np.array([*(splash if position[1] <= 0 else fire), self.colours[row]])
        return Burst(position, velocities, self._rng.choice(colours, pieces))
