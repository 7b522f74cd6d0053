"""The columns that reinforcement learning logs keep beside the features. They tell what came after the action."""

import re

import numpy as np

from mockingbird_ml.arrays import Floats

EPISODES = ("episode", "episode_id")
ENDS = ("done", "dones", "terminal", "terminated", "truncated")
_OTHERS = re.compile(
    r"((total|cumulative|episode)_?)?(rewards?|returns?)|(time_?|episode_?)?steps?"
    r"|(next|new)_?(obs|observations?|states?)(?![a-z]).*"
)


def is_bookkeeping(name: str, columns: dict[str, Floats]) -> bool:
    """`next_gap` may be a thing that the player sees, so it counts only if it is the next row's `gap`."""
    if _OTHERS.fullmatch(name):
        return True
    present = re.sub(r"^next_?|_?next$", "", name)
    if present == name or present not in columns:
        return False
    changes = np.diff(columns[present]) != 0
    return bool((columns[name][:-1] == columns[present][1:])[changes].sum() > 0.5 * changes.sum())
