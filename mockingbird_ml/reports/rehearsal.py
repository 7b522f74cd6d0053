"""Trial flights of the model as `serve` runs it, in the physics that the recordings show."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from mockingbird_ml.arrays import FLOAT32, LARGEST_VALUE, Floats, Ints
from mockingbird_ml.flight.motion import STEP
from mockingbird_ml.flight.school import School
from mockingbird_ml.flight.states import States
from mockingbird_ml.flight.trials import WORST_OFFSET, fly
from mockingbird_ml.games.flight import FLIGHT, Scale
from mockingbird_ml.games.geometry import length, unit
from mockingbird_ml.runtime.flock import Flock
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.runtime.version_1 import RouteFollower

PLANES, SECONDS = 32, 30


@dataclass(frozen=True)
class Sortie:
    """The planes that flew at one obedience, each until it was lost. Lengths are in the position features' units."""

    obedience: float
    paths: list[Floats]  # each (points, 3)
    lost_at: Floats  # (lost planes, 3)
    off_line: float  # the mean distance from the route
    controls: Floats  # (frames, controls)

    @property
    def kept(self) -> int:
        return len(self.paths) - len(self.lost_at)


def can_rehearse(pilot: Pilot) -> bool:
    """The fitted physics gives the 25 features, but no range finder or anything else that a game appends."""
    return isinstance(pilot.policy, RouteFollower) or len(pilot.game.features) == len(FLIGHT.features)


def rehearse(school: School, pilot: Pilot, scale: Scale | None, obediences: list[float]) -> list[Sortie]:
    """The same starts, spread along the player's paths, for each obedience."""
    atlas, rng = school.atlas, np.random.default_rng(0)
    flown = np.flatnonzero(~atlas.bridged)
    starts = flown[np.linspace(0, len(flown), PLANES, endpoint=False).astype(int)]
    flock, obedience = Flock(pilot, rng), np.repeat(obediences, PLANES)
    seen = np.zeros((len(obedience), len(pilot.game.features)), FLOAT32)

    def steer(planes: States, obs: Floats, at: Ints, lost: Ints | None) -> Floats:
        seen[:, : obs.shape[1]] = obs
        actions = flock.act(seen, obedience=obedience, scale=scale).actions
        return (actions[:, None] == np.arange(pilot.game.action_count)).astype(FLOAT32)

    planes = atlas.waypoints[np.tile(starts, len(obediences))]
    trial = fly(atlas, school.physics, school.motion.units, school.game, steer, planes, SECONDS, rng)
    gaps = _off_the_routes(atlas.waypoints, trial.position)
    # Far from the player's paths the fitted physics is a guess, so a lost plane's flight ends there.
    near = np.logical_and.accumulate(gaps < WORST_OFFSET * atlas.passes.margin)
    near[0] = True
    sorties = []
    for level in obediences:
        rows = np.flatnonzero((obedience == level) & trial.ordinary)
        paths = [trial.position[near[:, row], row] for row in rows]
        lost_at = np.array([path[-1] for path in paths if len(path) < len(near)]).reshape(-1, 3)
        off_line = float(gaps[:, rows][near[:, rows]].mean())
        sorties.append(Sortie(level, paths, lost_at, off_line, trial.controls[:, rows][near[:, rows]]))
    return sorties


def _off_the_routes(waypoints: States, position: Floats) -> Floats:
    """From the nearest route. The trial's own measure will not do, since the pilots choose their own turnings."""
    points = np.nan_to_num(position, nan=LARGEST_VALUE).clip(-LARGEST_VALUE, LARGEST_VALUE).reshape(-1, 3)
    line = waypoints[KDTree(waypoints.position).query(points)[1]]
    offset, ahead, stride = points - line.position, unit(line.velocity), STEP * line.speed
    return length(offset - ahead * np.vecdot(offset, ahead).clip(-stride, stride)[:, None]).reshape(position.shape[:2])
