"""Recordings that are there twice. A copy would count double, and be learned from while its original is held out."""

from collections import Counter

import numpy as np

from mockingbird_ml.arrays import FLOAT32
from mockingbird_ml.recordings.order import known_order
from mockingbird_ml.recordings.recording import Recording

DISTINCTIVE = 50
"""Frames. A simple game can well repeat a shorter flight, so within one file those are not copies."""


def find_copies(recordings: list[Recording]) -> dict[Recording, Recording]:
    """Each recording that is another one or its cut-off start, and that other. They must be of one game."""
    sizes = Counter[str]()
    for recording in recordings:
        sizes[recording.name] += len(recording.obs)
    # Of two that are the same, this one stays: the whole, the better dated, and `run` before `run (1)`.
    preferred = sorted(
        recordings, key=lambda r: (r.ending is not None, sizes[r.name], known_order(r), -len(r.name)), reverse=True
    )
    frames = {recording: _frames(recording) for recording in recordings}
    copies: dict[Recording, Recording] = {}
    original = None
    # In falling order, whatever starts with a recording's frames comes just before it.
    for recording in sorted(preferred, key=frames.__getitem__, reverse=True):
        if original and frames[original].startswith(frames[recording]) and _is_copy(recording, original):
            copies[recording] = original
        else:
            original = recording
    return copies


def _frames(recording: Recording) -> bytes:
    """What a copy shares with its original. A table may be cut off within a number, so the last frame is left out."""
    rows = np.column_stack([recording.obs, recording.controls, recording.human]).astype(FLOAT32, copy=False)
    setting = repr((f"{recording.tick:.2g}", recording.scale, recording.revision))
    return setting.encode() + (rows[:-1] if len(rows) >= DISTINCTIVE else rows).tobytes()


def _is_copy(start: Recording, whole: Recording) -> bool:
    crashed_apart = start.ending == "crash" and (whole.ending != "crash" or len(start.obs) < len(whole.obs))
    return not crashed_apart and (start.name != whole.name or len(start.obs) >= DISTINCTIVE)
