"""Draws that are spread evenly over time.

A stick held at 0.3 is flown as "+1" on 30% of ticks. With independent draws those ticks come in clumps, and a clump
shakes a real aircraft. Here each draw keeps its probabilities, but tends to make up for the plane's last.
"""

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats, Ints
from mockingbird_ml.games.game import Game

STRIDES = (np.sqrt([3, 5 / 4, 2, 13 / 4, 7, 11, 19, 6, 21, 22, 29, 31]) + np.array([0, 0.5, 0, 0.5, *[0] * 8])) % 1
"""Irrational steps round a circle, unrelated to each other, which never land close to where they have just been."""


class Dither:
    """A mark in 0..1 picks the value of each stepped control. That is right only if scores are sums over controls."""

    def __init__(self, game: Game) -> None:
        picks = game.action_picks.T
        steps = [(control, value) for control, size in enumerate(game.branches) for value in range(size - 1)]
        self._control = np.array([control for control, _ in steps], int)
        below = [picks[control] <= value for control, value in steps]
        self._cumulate = np.array([*below, np.ones(game.action_count)], FLOAT32)
        self._place = np.array([np.prod(game.branches[control + 1 :]) for control in self._control], FLOAT32)
        self._strides = STRIDES[np.unique(self._control, return_inverse=True)[1]].astype(FLOAT32)
        self.size = len(steps)

    def first_marks(self, planes: int, rng: np.random.Generator) -> Floats:
        """(planes, size): a control's mark is repeated for each step between its values."""
        return rng.random((planes, self._control.max(initial=0) + 1), np.float32)[:, self._control]

    def draw(self, odds: Floats, marks: Floats) -> Ints:
        """(n, actions) -> (n,). Moves `marks` on in place."""
        marks += self._strides
        marks -= np.floor(marks)
        running = self._cumulate.dot(odds.T)
        return self._place.dot(marks.T * running[-1] >= running[:-1]).astype(int)
