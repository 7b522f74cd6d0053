"""The speeds at which a player would take a path."""

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.geometry import length
from mockingbird_ml.runtime.envelope import Envelope
from mockingbird_ml.runtime.lines import WAITING

SAMPLE_SECONDS = 0.15
"""A path's samples lie this many seconds of cruising apart."""
BEND_SPAN = 2
"""Samples on each side over which a bend is measured."""


def bends(samples: Floats, spacing: float) -> Floats:
    """(n, 3), evenly spaced -> (n,): the curvature."""
    turns = samples[2 * BEND_SPAN :] - 2 * samples[BEND_SPAN:-BEND_SPAN] + samples[: -2 * BEND_SPAN]
    return np.pad(length(turns), BEND_SPAN, "edge") / (BEND_SPAN * spacing) ** 2


def speed_profile(envelope: Envelope, curvature: Floats, spacing: float, stops: bool = False) -> Floats:
    """As fast as each bend allows, braking for the next in time and gathering speed after the last."""
    squared = (envelope.cornering / (curvature + 1e-30)).clip(
        max(envelope.slowest, 1.5 * WAITING * envelope.cruise) ** 2, envelope.fastest**2
    )
    squared[-1] *= not stops
    gone = 2 * spacing * np.arange(len(squared))
    squared = np.minimum.accumulate((squared + envelope.braking * gone)[::-1])[::-1] - envelope.braking * gone
    squared = np.minimum.accumulate(squared - envelope.accelerating * gone) + envelope.accelerating * gone
    return np.sqrt(squared.clip(0))
