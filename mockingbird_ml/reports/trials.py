"""Trial runs of the model in the fitted physics, as the page shows them. Lengths are in the position features' unit."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mockingbird_ml.arrays import Bools, Floats
from mockingbird_ml.games.flight import FLIGHT, Scale
from mockingbird_ml.runtime.follower import Follower
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.runtime.version_1 import RouteFollower
from mockingbird_ml.training.recovery.problem import RecoveryProblem
from mockingbird_ml.training.recovery.simulation import Rollout, simulate

TRIAL_SECONDS = 30


@dataclass(frozen=True)
class Trial:
    """The vehicles at one obedience, each until it was lost."""

    obedience: float
    rollout: Rollout
    problem: RecoveryProblem

    @cached_property
    def shown(self) -> Bools:
        """(steps, vehicles). Even one that is lost at once has a start."""
        shown = self.rollout.on_course.copy()
        shown[0] = True
        return shown

    @cached_property
    def paths(self) -> list[Floats]:
        return [self.rollout.position[steps, vehicle] for vehicle, steps in enumerate(self.shown.T)]

    @cached_property
    def lost_at(self) -> Floats:
        """(vehicles that strayed or stuck, 3)"""
        return np.array([path[-1] for path in self.paths])[~self.rollout.finished]

    @property
    def finished(self) -> float:
        return float(self.rollout.finished.mean())

    @property
    def off_line(self) -> float:
        """The mean distance from the nearest route."""
        return float(self.rollout.off_line[self.shown].mean() * self.problem.envelope.margin)

    @property
    def pace(self) -> float:
        """As a multiple of the player's speed in the same places."""
        players = self.problem.graph.waypoints.speed[self.rollout.nearest[self.shown]]
        return float(self.rollout.speed[self.shown].sum() / players.sum())

    @property
    def controls(self) -> Floats:
        """(frames, controls)"""
        return self.rollout.controls[self.shown]


def run_trials(problem: RecoveryProblem, pilot: Pilot, scale: Scale | None, obediences: list[float]) -> list[Trial]:
    """There are none if the pilot steers by a game's own features, which the fitted physics cannot give."""
    if len(pilot.game.features) > len(FLIGHT.features) and not isinstance(pilot.policy, Follower | RouteFollower):
        return []
    levels = obediences if pilot.game.branches else [pilot.obedience]  # it does not touch analogue controls
    return [Trial(level, simulate(problem, pilot, TRIAL_SECONDS, scale, level), problem) for level in levels]
