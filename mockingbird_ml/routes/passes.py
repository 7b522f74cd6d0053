"""The player's flying as smooth lines of waypoints."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from mockingbird_ml.arrays import Bools, Floats, Ints
from mockingbird_ml.dynamics.motion import Stretch
from mockingbird_ml.dynamics.states import States
from mockingbird_ml.games.geometry import square_up
from mockingbird_ml.runtime.lines import STEP

SHAKE_SECONDS = 0.12
"""Smoothing over this long removes a hand's shake and keeps what it meant."""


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
    lines = [_smoothed(stretch.states) for stretch in stretches]
    sizes = [len(line) for line in lines]
    return Passes(
        States.join(lines),
        np.vstack([np.gradient(line.velocity, STEP, axis=0) for line in lines]),
        np.repeat(np.arange(len(lines)), sizes),
        np.cumsum([0, *sizes]),
        np.array([stretch.correction for stretch in stretches]),
        len({stretch.recording for stretch in stretches if stretch.recording.ending == "crash"}),
    )


def smooth(values: Floats, seconds: float, keep_trend: bool = False) -> Floats:
    """A Gaussian blur down each column of waypoints. With `keep_trend`, the ends stay where they are."""
    pad = int(4 * seconds / STEP) + 1
    padded = np.pad(values, [(pad, pad), (0, 0)], "reflect", reflect_type="odd" if keep_trend else "even")
    return gaussian_filter1d(padded, seconds / STEP, axis=0)[pad:-pad]


def _smoothed(states: States) -> States:
    position, forward, up, velocity = (
        smooth(values, SHAKE_SECONDS, keep_trend=True)
        for values in (states.position, states.axes[:, :, 2], states.axes[:, :, 1], states.velocity_local)
    )
    spin, controls = smooth(states.spin, SHAKE_SECONDS), smooth(states.controls, SHAKE_SECONDS)
    return States(position, square_up(forward, up), velocity, spin, controls)
