"""A game that gives orders: the sandbox's vehicles, driven through the Python API or the real pipe."""

from dataclasses import replace
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from mockingbird_ml.games.geometry import length, unit
from mockingbird_ml.sandbox import island
from mockingbird_ml.sandbox.bodies import UP
from mockingbird_ml.sandbox.hands import STICK
from mockingbird_ml.sandbox.player import Places
from mockingbird_ml.sandbox.world import WORLDS, World
from tests.processes import Child

# At half the recordings' rate, which halves the tests' time.
KART = replace(WORLDS["kart"], tick=0.04)
PLANE = World(tick=0.04).with_player(hands=replace(STICK, sparing=False))
ISLAND = island.heights().clip(0), [-island.HALF_WIDTH] * 2, [island.HALF_WIDTH] * 2


def packed(fields):
    return {key: np.asarray(v, "<f4").tobytes() if isinstance(v, np.ndarray) else v for key, v in fields.items()}


class Served(Child):
    """`serve`, with the methods of a LoadedPilot."""

    def __init__(self, *models):
        super().__init__("serve", "--seed", 1, *(word for model in models for word in ("--model", model)))
        self.receive()

    def ask(self, **message):
        self.send(**packed(message))
        return self.receive()

    def set_route(self, route, points, **options):
        reply = self.ask(type="route", route=route, points=points, **options)
        assert reply["type"] == "route" and reply["route"] == route, reply
        return reply.get("tight", [])

    def set_ground(self, heights, low, high):
        reply = self.ask(type="ground", heights=heights, shape=heights.shape, low=low, high=high)
        assert reply == {"type": "ground"}

    def act(self, obs, **orders):
        reply = self.ask(type="act", obs=obs, controls="sampled", **orders)
        assert reply["type"] == "actions", reply
        controls, progress = (np.frombuffer(reply.get(key, b""), "<f4") for key in ("controls", "progress"))
        return SimpleNamespace(controls=controls.reshape(len(obs), -1), progress=progress)


class Run(NamedTuple):
    """Each array is ticks x vehicles."""

    position: np.ndarray
    velocity: np.ndarray
    progress: np.ndarray
    clearance: np.ndarray

    @property
    def speed(self):
        return length(self.velocity)

    def misses(self, points):
        """Points x vehicles: how near each came."""
        return np.array([length(self.position - point).min(0) for point in points])

    def off(self, line):
        """How far each is from the nearest of these points, on every tenth tick."""
        return np.array([length(places[:, None] - line).min(1) for places in self.position[::10]])

    @property
    def closest(self):
        """The least distance between any two."""
        first, second = np.triu_indices(self.position.shape[1], 1)
        return length(self.position[:, first] - self.position[:, second]).min()


def drive(world, pilot, start, seconds, each_tick=None, physics=None, **orders):
    """Replies take effect a tick late. `each_tick(time, bodies)` gives more orders, and `physics` other bodies."""
    fleet, held, frames = world.vehicle.launch(start), np.zeros((len(start), len(world.game.controls))), []
    for tick in range(round(seconds / world.tick)):
        if physics:
            fleet.bodies = physics(tick * world.tick, fleet.bodies)
        bodies = fleet.bodies
        more = each_tick(tick * world.tick, bodies) if each_tick else {}
        spawned = [] if tick else list(range(len(start)))
        reply = pilot.act(world.observe(bodies), progress=True, **{"reset": spawned, **orders, **more})
        frames.append((bodies.position, bodies.velocity, reply.progress))
        fleet.step(held, world.tick)
        held = reply.controls
    position, velocity, progress = map(np.array, zip(*frames, strict=True))
    return Run(position, velocity, progress, world.clearance(position))


def on_the_line(world, laps, backwards=False):
    """A vehicle at each of these shares of the lap."""
    places = Places(np.full(len(laps), backwards), np.array(laps, float))
    return world.spawn(places, np.random.default_rng(0), 0)


def grid(world, count, abreast, apart):
    """Rows of vehicles behind the start."""
    row, column = np.divmod(np.arange(count), abreast)
    start = on_the_line(world, -row * 2 * apart / (world.lines.spacing[0] * world.lines.count) % 1)
    start.position[:] += start.axes[:, :, 0] * apart * (column - (abreast - 1) / 2)[:, None]
    return start


def gates_of(world, apart):
    line = world.lines.points[0]
    count = round(len(line) * world.lines.spacing[0] / apart)
    return line[np.arange(count) * len(line) // count]


def right_of(way):
    return unit(np.cross(UP, way))
