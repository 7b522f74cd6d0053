"""Trying things out: epsilon-greedy, except that a random action may be held for a while."""

import numpy as np

from mockingbird_ml.arrays import Bools, Ints
from mockingbird_ml.practice.rows import resized
from mockingbird_ml.practice.settings import PracticeSettings


def epsilon(settings: PracticeSettings, steps: int) -> float:
    """1 during the burn-in. Then it falls by equal factors from the first value to the last."""
    if steps < settings.burn_in:
        return 1.0
    done = min((steps - settings.burn_in) / settings.explore_steps, 1)
    return settings.epsilon ** (1 - done) * settings.last_epsilon**done


class Explorer:
    """A new random action each tick only trembles on the spot. Holding one gets somewhere."""

    def __init__(self, action_count: int, longest_hold: int, rng: np.random.Generator) -> None:
        self._action_count, self._longest_hold, self._rng = action_count, longest_hold, rng
        self._held, self._ticks_left = np.zeros(0, int), np.zeros(0, int)

    def stray(self, actions: Ints, new_life: Bools, chance: float) -> Ints:
        """Each agent that is not holding a random action starts to with this chance."""
        held, left = resized(self._held, len(actions)), resized(self._ticks_left, len(actions)) - 1
        left[new_life] = 0
        rows = np.flatnonzero((self._rng.random(len(actions)) < chance) & (left <= 0))
        if len(rows):
            held[rows] = self._rng.integers(self._action_count, size=len(rows))
            left[rows] = np.minimum(1 / (1 - self._rng.random(len(rows))), self._longest_hold)  # n or more: 1 in n
        self._held, self._ticks_left = held, left
        return np.where(left > 0, held, actions)
