"""Scripted recordings, and the ways in which real ones differ from them."""

import functools
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mockingbird_ml.recordings import read_recordings
from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.vehicles.planes import Toy
from mockingbird_ml.sandbox.world import WORLDS, World
from mockingbird_ml.training.recovery.problem import RecoveryProblem
from mockingbird_ml.training.recovery.settings import Settings


def flights(world, laps=None, seed=1):
    """As `train` would read them."""
    with tempfile.TemporaryDirectory() as folder:
        record(world, Path(folder), laps, seed)
        return read_recordings(Path(folder), print, world.game)


@functools.cache
def lap(name="lap", seed=1, laps=None):
    [flight] = flights(WORLDS[name], laps, seed)
    return replace(flight, name=f"{name}-{seed}")


def problem(*recordings):
    """The recordings are oldest first."""
    return RecoveryProblem(list(recordings), Settings())


def frames(recording, rows, **changes):
    parts = {name: getattr(recording, name)[rows] for name in ("obs", "controls", "human")}
    return replace(recording, **parts | changes)


def dipped(recording, at, seconds, depth):
    """With a dive and a pull-up worked into it, consistent in position and velocity."""
    time = (np.arange(len(recording.obs)) * recording.tick - at) / (seconds / 4)
    drop = depth * np.exp(-(time**2))
    obs = recording.obs.copy()
    obs[:, 1] -= drop / recording.scale.distance
    obs[:, 7:10] -= np.gradient(drop, recording.tick)[:, None] * obs[:, [21, 18, 15]] / recording.scale.speed
    return replace(recording, obs=obs)


def visits(graph, steps=3000):
    """(steps, vehicles, 3): where the routes take those that start where the player did."""
    rng, at, visited = np.random.default_rng(0), np.resize(graph.starts, 200), []
    for _ in range(steps):
        visited.append(at := graph.successors[at, rng.integers(8, size=len(at))])
    return graph.waypoints.position[np.array(visited)]


@dataclass(frozen=True)
class PatchedToy(Toy):
    """It turns 30% more slowly, and its player has got used to that."""

    def steer(self, bodies, aim):
        return super().steer(bodies, aim) / [1, 0.7, 0.7, 0.7]

    def advance(self, bodies, eased, held, dt):
        return super().advance(bodies, eased * np.c_[[1, 0.7, 0.7, 0.7]], held, dt)


PATCHED = World(craft=PatchedToy())


@dataclass(frozen=True)
class EasedToy(Toy):
    """Its script moves each control towards the key at 5 a second."""

    def launch(self, bodies):
        fleet, eased = super().launch(bodies), np.zeros((len(bodies), 4))
        step = fleet.step

        def ease(controls, seconds):
            eased[:] = np.clip(controls, eased - 5 * seconds, eased + 5 * seconds)
            step(eased, seconds)

        fleet.step = ease
        return fleet
