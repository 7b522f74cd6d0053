"""A camera that trails a plane, or swings about the island, and glides from one to the other."""

import math

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.geometry import length, unit
from mockingbird_ml.sandbox import island
from mockingbird_ml.sandbox.bodies import UP, Bodies


class Camera:
    field_of_view = math.radians(58)

    def __init__(self) -> None:
        self.eye, self.axes = np.zeros(3), np.eye(3)
        self._subject: object = None
        self._glide: Floats = np.zeros(3)
        self._heading: Floats = np.zeros(3)

    def chase(self, planes: Bodies, row: int, seconds: float, close: bool) -> None:
        """Close behind for flying it, or further back, higher and calmer for watching it among others."""
        back, dip, calm = (19, 0.13, 0.25) if close else (36, 0.27, 0.6)
        forward, up = planes.axes[row, :, 2], planes.axes[row, :, 1]
        # The horizon tilts a little in a turn, and goes right round only when the plane does.
        up = unit(up + 3 * max(up[1], 0) * UP)
        self._turn(unit(forward - dip * up), up, 1 - math.exp(-seconds / calm))
        self._move(planes.position[row] + back * (0.17 * self.axes[:, 1] - self.axes[:, 2]), (row, close), seconds)

    def watch(self, point: Floats, seconds: float) -> None:
        """Back away from a point, such as a crash, while looking at it."""
        if self._subject != "point":
            # After a dive, the top of the view is what points the way that the plane was heading.
            self._heading = unit((self.axes[:, 2] + 0.3 * self.axes[:, 1]) * (1, 0, 1) + (1e-3, 0, 0))
        self._move(point - 55 * self._heading + 22 * UP, "point", seconds)
        self._turn(unit(point + 6 * UP - self.eye), UP, 1 - math.exp(-seconds / 0.12))

    def circle(self, time: float, seconds: float) -> None:
        """The whole island, to the right of the middle so that a menu fits beside it."""
        bearing = 0.7 * math.sin(0.05 * time) - 2.0
        outwards = np.array([math.cos(bearing), 0, math.sin(bearing)])
        first = self._subject is None
        self._move(900 * outwards + 290 * UP, "island", seconds)
        self._turn(
            unit(-outwards - 0.2 * UP + 0.33 * np.cross(UP, outwards)), UP, 1 if first else 1 - math.exp(-4 * seconds)
        )

    def _turn(self, forward: Floats, up: Floats, share: float) -> None:
        forward = unit(self.axes[:, 2] + share * (forward - self.axes[:, 2]))
        right = unit(np.cross(self.axes[:, 1] + share * (up - self.axes[:, 1]), forward))
        self.axes = np.stack([right, np.cross(forward, right), forward], axis=1)

    def _move(self, eye: Floats, subject: object, seconds: float) -> None:
        respawned = length(eye + self._glide - self.eye) > 40
        if self._subject is not None and (subject != self._subject or respawned):
            self._glide = self.eye - eye
        self._subject = subject
        self._glide = self._glide * math.exp(-5 * seconds)
        self.eye = eye + self._glide
        self.eye[1] = max(self.eye[1], float(island.ground(self.eye[:1], self.eye[2:])[0]) + 4)
