"""All that the logs teach about flying, put together: lessons for a network, and trials to examine it by."""

import numpy as np

from mockingbird_ml.arrays import Floats, Ints
from mockingbird_ml.flight.atlas import REACH, draw_atlas
from mockingbird_ml.flight.fitting import fit_physics
from mockingbird_ml.flight.motion import STEP, Unfit, read_motion
from mockingbird_ml.flight.states import SKY, States
from mockingbird_ml.flight.teacher import TEMPERS, design_teacher, displace
from mockingbird_ml.flight.trials import Steer, Trial, fly
from mockingbird_ml.games.geometry import rotation, unit
from mockingbird_ml.recordings import Recording
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.obedience import AS_LEARNED, odds

TRIAL_PLANES, TRIAL_SECONDS = 48, 12.0
FAR_SHARE = 0.2
"""Of the lessons: planes that are far off the line or on another heading."""


class School:
    """Raises Unfit if the logs show no physics to teach by."""

    def __init__(self, recordings: list[Recording], seed: int) -> None:
        self.game, self.seed = recordings[0].game, seed
        try:
            with np.errstate(all="ignore"):
                self.motion = read_motion(recordings)
                self.physics = fit_physics(self.motion)
                self.atlas = draw_atlas(self.motion)
                held = np.vstack([stretch.frames.controls for stretch in self.motion.flown])
                habits = np.maximum(held.std(0), 0.1 * np.ptp(self.game.action_values, axis=0) + 1e-6)
                self.teacher = design_teacher(self.atlas, self.physics, habits)
        except np.linalg.LinAlgError:
            raise Unfit("the plane's motion is too wild to follow") from None
        self.temper, self.teacher_error = self._choose_temper()

    def lessons(self, count: int) -> tuple[Floats, Floats]:
        """The network's inputs for planes scattered round the routes, and the controls that the teacher gives them."""
        rng = np.random.default_rng([self.seed, 1])
        # Rare situations, such as a stunt, need as much teaching as common ones.
        situation = self.teacher.situation
        weight = np.bincount(situation)[situation] ** -0.5
        at = rng.choice(len(weight), count, p=weight / weight.sum())
        planes = self._scatter(at, rng.uniform(0.1, 1.3, count) ** 2, rng)

        far = np.arange(int(FAR_SHARE * count))
        size = rng.uniform(0, 1, (len(far), 1))
        planes.position[far] += (
            size * rng.uniform(-1, 1, (len(far), 3)) * [1, 0.5, 1] * REACH * self.atlas.passes.margin
        )
        planes.axes[far] = rotation(np.pi * rng.uniform(-1, 1, (len(far), 1)) ** 3 * SKY) @ planes.axes[far]
        planes.axes[far] = planes.axes[far] @ rotation(rng.normal(0, 1, (len(far), 3)) ** 3 * [0.06, 0, 0.2])

        inputs = self.atlas.routes.inputs(planes.observe(self.motion.units), at)
        return inputs, self.teacher.controls(planes, at, self.temper)

    def examine(self, network: Network) -> Trial:
        """Every network meets the same starts and the same gusts."""

        def steer(planes: States, obs: Floats, at: Ints, lost: Ints | None) -> Floats:
            return odds(network(self.atlas.routes.inputs(obs, at, lost)), AS_LEARNED)

        return self._fly(steer, 1)

    def _choose_temper(self) -> tuple[int, float]:
        """The gentlest teacher that flies about as well as the best: it leans least on the fit being right."""
        tempers = np.repeat(np.arange(len(TEMPERS)), TRIAL_PLANES)

        def steer(planes: States, obs: Floats, at: Ints, lost: Ints | None) -> Floats:
            labels = self.game.soft_labels(self.teacher.controls(planes, at, tempers))
            return np.exp(np.log(labels + 1e-6) @ self.game.action_parts)

        errors = self._fly(steer, len(TEMPERS)).error.reshape(len(TEMPERS), -1).mean(1)
        if not np.isfinite(errors).all():
            raise Unfit("no way to steer the plane could be found")
        temper = int(np.flatnonzero(errors <= 1.1 * errors.min())[-1])
        return temper, float(errors[temper])

    def _fly(self, steer: Steer, copies: int) -> Trial:
        rng = np.random.default_rng([self.seed, 3])
        at = np.linspace(0, (~self.atlas.bridged).sum() - 1, TRIAL_PLANES).astype(int)
        planes = self._scatter(at, np.resize([0.1, 0.3, 0.9], len(at)), rng)[np.tile(np.arange(len(at)), copies)]
        return fly(self.atlas, self.physics, self.motion.units, self.game, steer, planes, TRIAL_SECONDS, rng)

    def _scatter(self, at: Ints, size: Floats, rng: np.random.Generator) -> States:
        """Planes around these waypoints. A size of 1 is a bad start."""
        line, passes = self.atlas.waypoints[at], self.atlas.passes
        moving = np.hstack([passes.waypoints.velocity_local, passes.waypoints.spin]).std(0)
        heading = min(passes.margin / passes.cruise, 0.3)
        spread = np.r_[
            np.full(3, 1.2 * passes.margin),
            [0.8 * heading, heading, 0.35],
            moving[:3] + np.array([0.015, 0.015, 0.04]) * passes.cruise,
            moving[3:] + 0.1,
        ]
        errors = rng.normal(size=(len(at), len(spread))) * spread * size[:, None]
        ahead = unit(line.velocity_local)
        along = rng.uniform(-0.7, 0.7, len(at)) * STEP * line.speed - 0.7 * np.vecdot(errors[:, :3], ahead)
        errors[:, :3] += ahead * along[:, None]
        return displace(line, errors)
