"""How well the fitted physics predicts, in the page's terms."""

from mockingbird_ml.dynamics.regression import Effect
from mockingbird_ml.runtime.lines import STEP
from mockingbird_ml.training.recovery.forecast import MOTIONS
from mockingbird_ml.training.recovery.problem import RecoveryProblem

ON_THE_GROUND = 1, 3, 5
"""Of the MOTIONS. The others are the ground's doing."""


def gains(problem: RecoveryProblem) -> list[tuple[str, float]]:
    """For each axis, the share of the error of assuming that nothing changes that the fit removes."""
    fit = problem.fit
    shares = 1 - (fit.error + 1e-9) / (fit.error_if_steady + 1e-9)
    return [(MOTIONS[axis], float(shares[axis])) for axis in (ON_THE_GROUND if fit.grounded else range(len(MOTIONS)))]


def lags(problem: RecoveryProblem) -> list[tuple[str, float | None]]:
    """For each control, the mean seconds before it acts, or None if it was not seen to move the vehicle."""
    physics = problem.fit.physics
    seconds = STEP * (1 / physics.response - 1 + physics.delay)
    return [
        (name, None if effect == Effect.NONE else float(lag))
        for name, effect, lag in zip(problem.game.control_names, problem.fit.effects, seconds, strict=True)
    ]
