"""A practised Q table: several overlapping grids over the features, whose cells' values add up."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats, Ints

MOST_TERMS = 2**16
"""Grids times the features used: what each row costs to look up."""


@dataclass(frozen=True, eq=False)
class Table:
    """With x = clip(obs[columns], low, high) - low, grid g holds x in this row of `values`:

    starts[g] + sum(floor(x * gains[g] + shifts[g]) * strides[g])
    """

    columns: Ints  # (used,): the features that have bins
    low: Floats  # (used,)
    high: Floats  # (used,)
    gains: Floats  # (grids, used): cells to a unit of the feature
    shifts: Floats  # (grids, used): in cells
    strides: Ints  # (grids, used)
    starts: Ints  # (grids,)
    values: Floats  # (cells, actions); fewer than 2^24 cells, so that float32 counts them exactly

    memory_size: ClassVar[int] = 0

    def __post_init__(self) -> None:
        """Cells rise with every feature, so if the lowest and highest corners are in the table, all are."""
        (grids,), (used,) = self.starts.shape, self.columns.shape
        if (
            {self.low.shape, self.high.shape} != {(used,)}
            or {self.gains.shape, self.shifts.shape, self.strides.shape} != {(grids, used)}
            or grids * used > MOST_TERMS
            or min(array.min() for array in (self.high - self.low, self.gains, self.shifts, self.strides)) < 0
            or self.starts.min() < 0
        ):
            raise ValueError("the table's arrays do not fit each other")
        corner = np.floor(self.gains * (self.high - self.low) + self.shifts)
        if not np.max(np.vecdot(corner, self.strides) + self.starts) < len(self.values) <= 2**24:
            raise ValueError("the table's grids reach beyond its values")

    def cells(self, obs: Floats) -> Ints:
        """(n, features) -> (grids, n)"""
        inside = np.minimum(np.maximum(obs[:, self.columns], self.low), self.high) - self.low
        places = self.gains[:, :, None] * np.ascontiguousarray(inside.T)
        places += self.shifts[:, :, None]
        within_grid = self.strides[:, None, :].astype(FLOAT32) @ np.floor(places, out=places)
        return within_grid[:, 0].astype(np.intp) + self.starts[:, None]

    def totals(self, cells: Ints) -> Floats:
        """(grids, n) -> (n, actions)"""
        return self.values.take(cells, axis=0).sum(0)

    def outputs(self, obs: Floats, memory: Floats, rng: np.random.Generator) -> Floats:
        return self.totals(self.cells(obs))
