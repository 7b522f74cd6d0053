"""From data to the coordinates of an SVG picture. The templates do the drawing."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from mockingbird_ml.arrays import Floats

CHART_WIDTH = 1000
PADDING = 0.07
"""Of the data's extent, on each side."""


@dataclass(frozen=True)
class Chart:
    """Shows two columns of the points that it is given, from `low` at the bottom left to `high` at the top right."""

    columns: tuple[int, int]
    low: Floats
    high: Floats
    width: int
    height: int
    unit: float = 1.0  # multiplies the numbers on the axes

    def place(self, points: Floats) -> Floats:
        """(..., columns) -> (..., 2)"""
        share = (np.asarray(points)[..., self.columns] - self.low) / (self.high - self.low)
        return (np.array([0, self.height]) + share * [self.width, -self.height]).round(1)

    def trace(self, paths: Iterable[Floats], every: int = 1) -> str:
        """SVG path data. Steps from point to point take fewer digits than the points."""
        parts = []
        for path in paths:
            steps = np.diff(self.place(np.vstack([path[:-1:every], path[-1:]])), axis=0, prepend=0).round(1)
            first, *rest = (f"{x:g} {y:g}" for x, y in steps.tolist())
            parts.append(f"M{first}l{' '.join(rest) or '0 0'}".replace(" -", "-"))
        return "".join(parts)

    def heading(self, paths: list[Floats]) -> float:
        """In degrees, as SVG turns: the way in which the first of these paths sets off, after any wait."""
        offsets = self.place(np.vstack(paths[:10])) - self.place(paths[0][0])
        x, y = offsets[np.argmax(np.hypot(*offsets.T) > self.width / 50)]
        return round(math.degrees(math.atan2(y, x)), 1)

    def ticks(self, axis: int) -> list[tuple[float, str]]:
        """Round numbers along an axis, each with its coordinate."""
        low, high = self.low[axis] * self.unit, self.high[axis] * self.unit
        length = (self.width, self.height)[axis]
        least = (high - low) / length * (70, 45)[axis]
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        values = [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
        shares = [(value - low) / (high - low) for value in values]
        return [
            (round(length * (1 - share if axis else share), 1), f"{value:,.10g}")
            for value, share in zip(values, shares, strict=True)
        ]

    @property
    def stretch(self) -> float:
        """How much longer a length is drawn upward than across."""
        across, upward = np.array([self.width, self.height]) / (self.high - self.low)
        return float(upward / across)


def from_above(points: Floats, unit: float, width: int = CHART_WIDTH, heights: tuple[int, int] = (360, 620)) -> Chart:
    """True to shape, with x to the right and z upward, as in Unity's top view."""
    middle, extent = _bounds(points[:, ::2])
    height = round(np.clip(width * extent[1] / extent[0], *heights))
    half = (extent / [width, height]).max() * np.array([width, height]) / 2
    return Chart((0, 2), middle - half, middle + half, width, height, unit)


def from_the_side(points: Floats, above: Chart, height: int = 240) -> Chart:
    """In line with the view from above, unless the course runs along z. Heights are stretched to fill it."""
    middle, extent = _bounds(points)
    half = np.maximum(extent, extent.max() / 100) / 2
    low, high = middle - half, middle + half
    low[0], high[0] = above.low[0], above.high[0]
    columns = (2 if extent[2] > 2 * extent[0] else 0, 1)
    return Chart(columns, low[[*columns]], high[[*columns]], above.width, height, above.unit)


def from_zero(points: Floats, width: int, height: int) -> Chart:
    return Chart((0, 1), np.zeros(2), np.maximum(points.max(0), 1e-6) * 1.25, width, height)


def _bounds(points: Floats) -> tuple[Floats, Floats]:
    """The middle and the padded extent, which is never nothing."""
    low, high = points.min(0), points.max(0)
    return (low + high) / 2, np.maximum((high - low) * (1 + 2 * PADDING), 1e-6 * (np.abs(high).max() or 1))
