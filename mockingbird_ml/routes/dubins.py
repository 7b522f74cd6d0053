"""Dubins paths: a turn, a straight and a turn, from one place and heading to another. The map is the complex plane."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mockingbird_ml.arrays import Floats, Ints, Points


@dataclass(frozen=True)
class DubinsPaths:
    """Every field is (n,). A turn's sign is its direction."""

    start: Points
    heading: Points  # of length 1
    radius: Floats
    first_turn: Floats
    straight: Floats
    last_turn: Floats

    @classmethod
    def shortest(cls, start: Points, heading: Points, end: Points, end_heading: Points, radius: Floats) -> DubinsPaths:
        first_side, last_side = np.array([[1, 1, -1, -1], [1, -1, 1, -1]])[:, :, None]
        between_centres = end - start + 1j * radius * (last_side * end_heading - first_side * heading)
        aside = radius * (last_side - first_side)
        squared = np.abs(between_centres) ** 2 - aside**2
        straight = np.sqrt(squared.clip(0))
        course = between_centres * (straight - 1j * aside)
        first = (first_side * np.angle(course / heading) + 1e-9) % (2 * np.pi)
        last = (last_side * np.angle(end_heading * course.conj()) + 1e-9) % (2 * np.pi)
        best = np.where(squared < 0, np.inf, straight + radius * (first + last)).argmin(0), np.arange(len(start))
        return cls(start, heading, radius, (first_side * first)[best], straight[best], (last_side * last)[best])

    def __getitem__(self, rows: Ints) -> DubinsPaths:
        return DubinsPaths(*(array[rows] for array in vars(self).values()))

    @property
    def turning(self) -> Floats:
        return np.abs(self.first_turn) + np.abs(self.last_turn)

    @property
    def length(self) -> Floats:
        return self.straight + self.radius * self.turning

    def at(self, shares: Floats) -> Points:
        """(k,) shares of the length -> (k, n)"""
        place, heading, left = self.start, self.heading, shares[:, None] * self.length
        for turn, straight in ((self.first_turn, self.straight), (self.last_turn, 0)):
            turned = heading * np.exp(1j * np.sign(turn) * (left / self.radius).clip(0, np.abs(turn)))
            left = left - self.radius * np.abs(turn)
            place = place - 1j * np.sign(turn) * self.radius * (turned - heading) + turned * left.clip(0, straight)
            heading, left = turned, left - straight
        return place
