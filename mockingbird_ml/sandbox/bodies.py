"""Rigid bodies, many at once."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from mockingbird_ml.arrays import Bools, Floats, Ints
from mockingbird_ml.games.flight import to_local
from mockingbird_ml.games.geometry import length, square_up

UP = np.array([0.0, 1.0, 0.0])
GRAVITY = 9.81


@dataclass(frozen=True)
class Bodies:
    """Where n vehicles are and how they move, in Unity's axes."""

    position: Floats  # n x 3, world
    velocity: Floats  # n x 3, world
    axes: Floats  # n x 3 x 3; axes[:, :, k] is right, up, forward
    spin: Floats  # n x 3, local
    clock: Floats | float = 0.0  # each one's time in seconds, which moves its waves and targets

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, rows: Bools | Ints) -> "Bodies":
        clock = np.broadcast_to(self.clock, len(self))[rows]
        return Bodies(self.position[rows], self.velocity[rows], self.axes[rows], self.spin[rows], clock)

    @property
    def speed(self) -> Floats:
        return length(self.velocity)

    @property
    def upright(self) -> Floats:
        """The world's up, in each one's own axes."""
        return self.axes[:, 1, :]

    def local(self, vectors: Floats) -> Floats:
        """World vectors, one each, in each one's own axes."""
        return to_local(self.axes, vectors)

    def pushed(self, acceleration: Floats, spin_up: Floats, dt: float) -> "Bodies":
        """After a semi-implicit Euler step with this world acceleration and local angular acceleration."""
        velocity, spin = self.velocity + acceleration * dt, self.spin + spin_up * dt
        return Bodies(self.position + velocity * dt, velocity, turned(self.axes, spin * dt), spin, self.clock + dt)


def turned(axes: Floats, angles: Floats) -> Floats:
    """Axes after a turn about their own x, y and z, given as rotation vectors."""
    return axes @ Rotation.from_rotvec(angles).as_matrix()


def level_flight(position: Floats, velocity: Floats) -> Bodies:
    """Bodies that point the way they are going, with no bank."""
    return Bodies(position, velocity, square_up(velocity, UP), np.zeros_like(position))
