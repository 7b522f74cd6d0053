"""Recorded controls that a pilot could not repeat."""

import numpy as np

from mockingbird_ml.recordings.recording import Recording, some

OVERSHOOT = 0.01
"""Of a control's range: rounding, or a stick's calibration."""


def beyond_range(recordings: list[Recording]) -> list[str]:
    """A sentence on one file's flights, if the player went past what the game allows."""
    game = recordings[0].game
    held = np.vstack([recording.controls[recording.human & recording.finite] for recording in recordings])
    beyond = np.abs(held - game.within_reach(held)) > OVERSHOOT * np.ptp(game.limits, axis=0)
    if not beyond.any():
        return []
    named = some(
        f"{control.name} goes from {column.min():g} to {column.max():g}, not {control.low:g} to {control.high:g}"
        for control, column, outside in zip(game.controls, held.T, beyond.T, strict=True)
        if outside.any()
    )
    return [
        f"{beyond.any(1).sum():,} of its frames lie beyond the range of a control, and count as its nearest end "
        f"({named}). Widen the range in the game's description."
    ]
