"""The built-in flight game: 25 features of a rigid body in Unity's axes (x right, y up, z forward)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mockingbird_ml.arrays import FLOAT32, LARGEST_VALUE, Floats
from mockingbird_ml.games.game import Control, Feature, Game, is_number

POSITION, COMPASS, CENTRE_DISTANCE = slice(0, 3), slice(3, 6), slice(6, 7)
VELOCITY, SPIN, CLIMB = slice(7, 10), slice(10, 13), slice(13, 14)
FORWARD, UP, RIGHT = slice(14, 17), slice(17, 20), slice(20, 23)
SPEED, SPIN_RATE = slice(23, 24), slice(24, 25)
AXES = np.c_[np.r_[RIGHT], np.r_[UP], np.r_[FORWARD]]

FLIGHT = Game(
    "flight",
    tuple(
        Feature(name)
        for name in [
            *("position_x", "position_y", "position_z", "compass_x", "compass_y", "compass_z", "centre_distance"),
            *("velocity_x", "velocity_y", "velocity_z", "spin_x", "spin_y", "spin_z", "climb"),
            *("forward_x", "forward_y", "forward_z", "up_x", "up_y", "up_z", "right_x", "right_y", "right_z"),
            *("speed", "spin_rate"),
        ]
    ),
    (Control("thrust", (0, 1)), *(Control(name, (-1, 0, 1)) for name in ("pitch", "roll", "yaw"))),
)


def is_vehicle(game: Game) -> bool:
    """Whether the game's features open with the 25. It may append others, and have any controls."""
    return game.feature_names[: len(FLIGHT.features)] == FLIGHT.feature_names


@dataclass(frozen=True)
class Scale:
    """What a game divides its distances, speeds and spins by."""

    distance: float
    speed: float
    spin: float

    def __post_init__(self) -> None:
        if not all(is_number(value) and value > 1 / LARGEST_VALUE for value in (self.distance, self.speed, self.spin)):
            raise ValueError("`scale` must hold `distance`, `speed` and `spin`, each a number above 0")

    @classmethod
    def from_fields(cls, fields: object) -> Scale:
        """Raises ValueError."""
        known = fields if isinstance(fields, dict) else {}
        return cls(known.get("distance", 0), known.get("speed", 0), known.get("spin", 0))

    def factors(self, target: Scale, width: int) -> Floats:
        """(width,): what turns observations in this scale into observations in `target`."""
        factors = np.ones(width, FLOAT32)
        factors[POSITION] = factors[CENTRE_DISTANCE] = self.distance / target.distance
        factors[VELOCITY] = factors[CLIMB] = factors[SPEED] = self.speed / target.speed
        factors[SPIN] = factors[SPIN_RATE] = self.spin / target.spin
        return factors


def to_local(axes: Floats, world: Floats) -> Floats:
    """(n, 3, 3), (n, 3) -> (n, 3)"""
    return np.einsum("nij,ni->nj", axes, world)


def to_world(axes: Floats, local: Floats) -> Floats:
    """(n, 3, 3), (n, 3) -> (n, 3)"""
    return np.einsum("nij,nj->ni", axes, local)


def axes_of(obs: Floats) -> Floats:
    """(n, features) -> (n, 3, 3), whose columns are each vehicle's right, up and forward."""
    return np.asarray(obs.take(AXES, axis=1))


def observe(position: Floats, velocity: Floats, axes: Floats, spin: Floats, scale: Scale) -> Floats:
    """(n, 25). Velocity is in the world's axes and spin in the plane's; `axes` is as from `axes_of`."""
    distance = np.linalg.norm(position, axis=1, keepdims=True)
    obs = np.empty((len(position), len(FLIGHT.features)), FLOAT32)
    obs[:, POSITION] = position / scale.distance
    obs[:, COMPASS] = to_local(axes, -position / np.maximum(distance, 1e-12))
    obs[:, CENTRE_DISTANCE] = distance / scale.distance
    obs[:, VELOCITY] = to_local(axes, velocity) / scale.speed
    obs[:, SPIN] = spin / scale.spin
    obs[:, CLIMB] = velocity[:, 1:2] / scale.speed
    obs[:, RIGHT], obs[:, UP], obs[:, FORWARD] = axes.transpose(2, 0, 1)
    obs[:, SPEED] = np.linalg.norm(velocity, axis=1, keepdims=True) / scale.speed
    obs[:, SPIN_RATE] = np.linalg.norm(spin, axis=1, keepdims=True) / scale.spin
    return obs
