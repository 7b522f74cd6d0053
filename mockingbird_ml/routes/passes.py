"""The player's flying as smooth lines of waypoints."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mockingbird_ml.arrays import Bools, Floats, Ints
from mockingbird_ml.dynamics.motion import Stretch
from mockingbird_ml.dynamics.smoothing import without_shake
from mockingbird_ml.dynamics.states import States
from mockingbird_ml.runtime.lines import STEP


@dataclass(frozen=True)
class Passes:
    """Each pass is one exemplary stretch. They lie end to end in the arrays."""

    waypoints: States
    acceleration: Floats  # (waypoints, 3), in the world's axes
    number: Ints  # (waypoints,), of each one's pass
    bounds: Ints  # (passes + 1,), where each begins, then where the last ends
    corrections: Bools  # (passes,)
    crashes: int  # how many of their recordings ended in one


def find_passes(stretches: list[Stretch]) -> Passes:
    lines = [without_shake(stretch.states) for stretch in stretches]
    sizes = [len(line) for line in lines]
    return Passes(
        States.join(lines),
        np.vstack([np.gradient(line.velocity, STEP, axis=0) for line in lines]),
        np.repeat(np.arange(len(lines)), sizes),
        np.cumsum([0, *sizes]),
        np.array([stretch.correction for stretch in stretches]),
        len({stretch.recording for stretch in stretches if stretch.recording.ending == "crash"}),
    )
