"""Complex numbers as pairs of tensors, since ONNX has none."""

from __future__ import annotations

import math
from dataclasses import dataclass

from mockingbird_ml.export.graph import Tensor

TINY = 1e-15
"""Keeps a number off 0. Its square must still be a float32."""


@dataclass(frozen=True)
class Complex:
    real: Tensor
    imag: Tensor

    @classmethod
    def turn(cls, angle: Tensor) -> Complex:
        """exp(i angle)"""
        return cls(angle.then("Cos"), angle.then("Sin"))

    def __mul__(self, other: Complex | Tensor) -> Complex:
        if isinstance(other, Tensor):
            return Complex(self.real * other, self.imag * other)
        return Complex(self.real * other.real - self.imag * other.imag, self.real * other.imag + self.imag * other.real)

    def __abs__(self) -> Tensor:
        return (self.real * self.real + self.imag * self.imag).then("Sqrt")

    def times_i(self) -> Complex:
        return Complex(-self.imag, self.real)

    def unit(self) -> Complex:
        """Of length 1. Zero becomes 1."""
        nudged = Complex(self.real + TINY, self.imag)
        return nudged * (1 / abs(nudged).at_least(TINY))

    def seen_from(self, heading: Complex) -> Complex:
        """Divided by a number of length 1: the dot product and the cross product."""
        return self * Complex(heading.real, -heading.imag)

    def angle(self) -> Tensor:
        """No operator gives it. Adding the sine of a guess's error cubes that error, so twice is exact enough."""
        unit = self.unit()
        angle = (unit.imag < 0).choose(-math.pi / 2, math.pi / 2) * (1 - unit.real)
        for _ in range(2):
            angle += unit.seen_from(Complex.turn(angle)).imag
        return angle
