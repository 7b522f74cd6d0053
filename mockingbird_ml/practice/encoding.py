"""How the Q network sees a number: as a place among knots that are spread over the values it has met.

Each knot has weights of its own, which reach a little way to either side. So the network can learn a sharp edge at one
height without disturbing the others, and a feature's units, offset and outliers do not matter.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats

BUMP_RADIUS = 3.0
"""In knots."""
OVERHANG, SHIFT = 1.3, 0.13
"""Knots are outgrown when values reach this many of them beyond an end, or would move along this share of them."""
SLOPE = 1.7
"""Gives evenly spread places a deviation of about 1."""
LONE_SLOPE = 0.3
"""Where there are no bumps. It keeps the past frames from drowning out the present one."""
RESOLUTION = 4096
"""Values are told apart to this share of their range, which keeps the slopes between knots within float32."""


@dataclass(frozen=True, eq=False)
class PiecewiseLinearEncoding:
    """Weights for them are (columns, basis, n): for each column, a bump at each knot and one straight slope."""

    knots: Floats  # (columns, count), rising. A column that has never changed has them all equal, and is ignored.

    @classmethod
    def over(cls, sample: Floats, count: int, tail: float) -> PiecewiseLinearEncoding:
        """Half by length and half by how common values are, leaving out this share of them at each end."""
        knots = []
        for column, low, high in zip(
            sample.T, *np.quantile(sample, [tail, 1 - tail], axis=0).astype(float), strict=True
        ):
            span = high - low if high - low > 1e-5 * abs(high) else 0.0
            places = np.round((column.clip(low, high) - low) / (span or 1) * RESOLUTION) / RESOLUTION
            values, counts = np.unique(places, return_counts=True)
            ranks = counts.cumsum() - counts / 2
            marks = (values + (ranks - ranks[0]) / max(ranks[-1] - ranks[0], 1)) / 2
            knots.append(low + span * np.interp(np.linspace(0, 1, count), marks, values))
        return cls(np.array(knots).reshape(-1, count).astype(FLOAT32).astype(float))

    @property
    def count(self) -> int:
        return self.knots.shape[1]

    def places(self, values: Floats) -> Floats:
        """(n, columns) -> (n, columns), from 0 to count - 1."""
        places, marks = np.zeros(values.shape, FLOAT32), np.arange(self.count)
        for column in np.flatnonzero(self.knots[:, -1] > self.knots[:, 0]):
            places[:, column] = np.interp(values[:, column], self.knots[column], marks)
        return places

    def refitted(self, other: PiecewiseLinearEncoding) -> PiecewiseLinearEncoding:
        """With the other's knots in each column where its values run off an end, or lie quite differently."""
        last = self.count - 1
        ends = other.places(self.knots[:, [0, -1]].T)
        overhang = np.maximum(ends[0], last - ends[1])
        shift = np.abs(self.places(other.knots.T) - other.places(other.knots.T)).mean(0)
        outgrown = (overhang > min(OVERHANG, 0.6 * last)) | (shift > SHIFT * last + 0.3)
        outgrown &= np.ptp(other.knots, axis=1) > np.ptp(self.knots, axis=1) / 100
        return PiecewiseLinearEncoding(np.where(outgrown[:, None], other.knots, self.knots)) if outgrown.any() else self

    def carry(self, weights: Floats, other: PiecewiseLinearEncoding) -> Floats:
        """Weights that do on the other's knots what these do here."""
        at_knots = basis(np.arange(self.count), self.count)
        wanted = basis(self.places(other.knots.T).T, self.count) @ weights
        return (weights + np.linalg.pinv(at_knots, 0.02) @ (wanted - at_knots @ weights)).astype(FLOAT32)

    def as_ramps(self, weights: Floats) -> tuple[Floats, Floats]:
        """The same function as relu(value - knot) @ slopes + start: (columns * count, n) and (n,)."""
        heights = basis(np.arange(self.count), self.count) @ weights
        gaps = np.diff(self.knots)[:, :, None]
        slopes = np.diff(heights, axis=1) / np.where(gaps > 0, gaps, np.inf)
        bends = np.diff(slopes, axis=1, prepend=0, append=0)
        return bends.reshape(-1, weights.shape[2]), heights[:, 0].sum(0)


def basis(places: Any, count: int, xp: Any = np) -> Any:
    """(...) -> (..., basis). `xp` is NumPy or `keras.ops`. Two knots have only the slope."""
    places = xp.expand_dims(places, -1)
    slope = places * (2 * SLOPE / (count - 1)) - SLOPE
    if count == 2:
        return slope * LONE_SLOPE
    bumps = xp.maximum(1 - xp.abs(places - np.arange(count, dtype=FLOAT32)) * (1 / BUMP_RADIUS), 0.0)
    return xp.concatenate([bumps, slope], axis=-1)
