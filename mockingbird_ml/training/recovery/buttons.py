"""Telling a button, which the player presses and holds, from a control that only has two values."""

import numpy as np

from mockingbird_ml.arrays import Floats, runs
from mockingbird_ml.dynamics.motion import Stretch
from mockingbird_ml.games.game import Game
from mockingbird_ml.runtime.lines import STEP

WHOLE = 0.75
"""The share of the time for which a button is all the way up or down. Engines ease keys in and out."""
MOST_PRESSES = 1.5
"""A second. A player who taps faster than this is dithering."""


def press_seconds(game: Game, stretches: list[Stretch]) -> Floats:
    """(controls,): for a button, how long the player usually leaves it up or down, whichever is less; else 0."""
    held, seconds = np.vstack([stretch.states.controls for stretch in stretches]), np.zeros(len(game.controls))
    for column, control in enumerate(game.controls):
        if len(control.values) != 2:
            continue
        depth = (held[:, column] - control.low) / (control.high - control.low)
        spells = [[(run.stop - run.start) * STEP for run in runs(state)] for state in (depth > 0.5, depth <= 0.5)]
        whole = (np.abs(depth - 0.5) > 0.45).mean() > WHOLE
        if whole and all(spells) and len(spells[0]) < MOST_PRESSES * STEP * len(held):
            seconds[column] = min(map(np.median, spells))
    return seconds
