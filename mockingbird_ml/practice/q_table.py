"""Q-learning with tile coding, in NumPy alone."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats
from mockingbird_ml.games.game import Game
from mockingbird_ml.practice.q_function import Lesson
from mockingbird_ml.practice.settings import PracticeSettings
from mockingbird_ml.problems import Problem
from mockingbird_ml.runtime.table import Table

MOST_VALUES = 2**25
"""With its counts and copies, such a table takes up to 2 GB."""
VALUES_OF_A_WIDTH = 2**21
"""Fewer grids of a width are laid if they would hold more than this together."""
MOST_BINNED = 32
SETTLING_VISITS = 30
"""A cell's rate falls with the root of its visits, counted in these."""
NUDGE = 1e-3
"""Of a cell, so that rounding never drops a value on the edge of a bin into the bin below."""


class QTable:
    """Wide cells carry a lesson to the situations around it, and narrow ones tell those situations apart."""

    def __init__(self, game: Game, settings: PracticeSettings) -> None:
        self._settings, self._table = settings, lay_out(game, settings.widths, settings.grids)
        self._visits = np.zeros(self.size)

    @property
    def size(self) -> int:
        return self._table.values.size

    def values(self, inputs: Floats) -> Floats:
        return self._table.totals(self._table.cells(inputs))

    def learn(self, lesson: Lesson, steps: int) -> None:
        settings, values = self._settings, self._table.values.reshape(-1)
        entries = self._table.cells(lesson.inputs) * self._table.values.shape[1] + lesson.actions
        errors = (lesson.targets - values[entries].sum(0)) * lesson.weights / len(entries)
        before = self._visits[entries]
        np.add.at(self._visits, entries.ravel(), 1.0)
        slowness = np.minimum(
            np.sqrt(1 + before / SETTLING_VISITS) / settings.rate, 1 / min(settings.last_rate, settings.rate)
        )
        # A thousand agents in one cell move it to their mean target, not a thousand times as far.
        slowness = np.maximum(slowness, self._visits[entries] - before)
        np.add.at(values, entries.ravel(), (errors / slowness).astype(FLOAT32).ravel())

    def forget_values(self) -> None:
        self._table.values[:] = self._visits[:] = 0

    def policy(self, gain: float = 1.0) -> Table:
        return replace(self._table, values=self._table.values * np.float32(gain))

    def state(self) -> dict[str, Any]:
        return {"values": self._table.values, "visits": self._visits}

    def restore(self, state: dict[str, Any]) -> None:
        self._table.values[:], self._visits[:] = state["values"], state["visits"]


def lay_out(game: Game, widths: tuple[int, ...], grids: int) -> Table:
    """A table of zeros. The first grid of each width follows the bins, and the others are shifted against it."""
    columns = [index for index, feature in enumerate(game.features) if feature.bins]
    features = [game.features[index] for index in columns]
    if not features:
        raise Problem(
            "bad_game",
            f"A table needs features with `low`, `high` and `bins`, and the game {game.name!r} has none. "
            "Add them to its game file, or use --method network.",
        )
    if unbounded := [feature.name for feature in features if feature.low is None or feature.high is None]:
        raise Problem("bad_game", f"The feature {unbounded[0]!r} has `bins`, so give it a `low` and a `high` too.")
    if len(features) > MOST_BINNED or math.prod(feature.bins or 1 for feature in features) > MOST_VALUES**2:
        raise _too_large()

    low, high, bins = np.array([(feature.low, feature.high, feature.bins) for feature in features], FLOAT32).T.astype(
        float
    )
    if (narrow := high - low < 1e-30).any():
        name = features[narrow.argmax()].name
        raise Problem("bad_game", f"`low` and `high` of feature {name!r} are the same as float32. Widen its range.")
    # Steps that have no common measure spread the grids evenly, in every direction.
    steps = np.sqrt(_primes(len(features)))
    layout = []
    for width in widths:
        copies = np.clip(VALUES_OF_A_WIDTH // (np.prod(bins / width + 1) * game.action_count), 1, grids)
        layout += [(bins / width, copy * steps % 1 + NUDGE) for copy in range(int(copies))]
    across, shifts = np.array(layout).transpose(1, 0, 2)
    sizes = np.floor(across + shifts + NUDGE) + 1
    cells = sizes.prod(1)
    if cells.sum() * max(game.action_count, 2) > MOST_VALUES:
        raise _too_large()
    return Table(
        np.array(columns),
        low.astype(FLOAT32),
        high.astype(FLOAT32),
        (across / (high - low)).astype(FLOAT32),
        shifts.astype(FLOAT32),
        (sizes.cumprod(1) / sizes).astype(int),
        (cells.cumsum() - cells).astype(int),
        np.zeros((int(cells.sum()), game.action_count), FLOAT32),
    )


def _too_large() -> Problem:
    return Problem(
        "too_large",
        f"This table is too large for memory: its cells times the actions exceed {MOST_VALUES:,}. "
        "Give fewer features `bins`, give them fewer bins, or use --method network.",
    )


def _primes(count: int) -> list[int]:
    primes, number = [2], 3
    while len(primes) < count:
        if all(number % prime for prime in primes):
            primes.append(number)
        number += 2
    return primes
