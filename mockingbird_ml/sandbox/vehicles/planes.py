"""The toy plane that the island comes with, and the same plane with a gun."""

from dataclasses import dataclass

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games import Control, Feature, Game
from mockingbird_ml.games.flight import FLIGHT, to_world
from mockingbird_ml.games.geometry import length, unit
from mockingbird_ml.sandbox.bodies import GRAVITY, UP, Bodies
from mockingbird_ml.sandbox.vehicles.vehicle import Aim, Simulated

# The toy at size 1 and cruising speed.
_CRUISE = 40.0
_PUSH = 11.0  # m/s^2 at full thrust
_DRAG = 7.5  # m/s^2
_LIFT = 95.0  # m/s^2 for each radian of attack
_SIDE_FORCE = 40.0  # m/s^2 for each radian of slip
_STALL_ANGLE = 0.24
_PITCH_RATE, _ROLL_RATE, _YAW_RATE = 1.25, 2.3, 0.5  # rad/s at full stick
_RESPONSE = 6.0  # how fast the spin follows the stick, 1/s
_WEATHERVANE = 1.8  # rad/s towards the airflow for each radian off it
_LEVELLING = 0.45  # rad/s towards level wings when on a wing tip; it is what lets a newcomer get round


def _carried(pace: Floats) -> Floats:
    """Lift with no angle of attack. It carries the weight at any fair speed, so hands off, the plane flies straight."""
    return GRAVITY * np.minimum(pace / 0.75, 1) ** 2


@dataclass(frozen=True)
class Toy(Simulated):
    """A forgiving arcade plane.

    `size` multiplies every length, gravity's too, as a game's choice of units would: it cruises at 40 x size m/s.
    """

    size: float = 1.0
    lag: float = 0.0  # seconds for the control surfaces to follow the stick
    stalls: bool = False  # whether the wing lets go when pulled too hard or flown too slowly

    def __post_init__(self) -> None:
        object.__setattr__(self, "cruise", _CRUISE * self.size)

    def left_alone(self, speed: float) -> dict[str, float]:
        return {"thrust": _DRAG * (speed / self.cruise) ** 2 / _PUSH, "yaw": 0.0}

    def steer(self, bodies: Bodies, aim: Aim) -> Floats:
        acceleration, speed = aim.acceleration, aim.speed
        pace = np.maximum(bodies.speed / self.cruise, 0.3)
        wanted = bodies.local(acceleration / self.size)
        lift = wanted + GRAVITY * bodies.axes[:, 1, :]
        # Nobody rolls upside down merely to descend.
        upright = acceleration / self.size + GRAVITY * UP
        upright[:, 1] = np.maximum(upright[:, 1], 0.6 * GRAVITY)
        lean = bodies.local(upright)
        roll = 1.7 * np.arctan2(lean[:, 0], lean[:, 1]) + 0.25 * bodies.spin[:, 2] - _LEVELLING * bodies.axes[:, 1, 0]

        airflow = bodies.local(unit(bodies.velocity))
        attack = (lift[:, 1] - _carried(pace)) / (_LIFT * pace**2)
        if self.stalls:
            attack = np.minimum(attack, 0.6 * _STALL_ANGLE)
        pitch = wanted[:, 1] / (_CRUISE * pace) + _WEATHERVANE * attack + 0.5 * (attack + airflow[:, 1])
        yaw = 0.6 * wanted[:, 0] / (_CRUISE * pace)

        wanted_pace = speed / self.cruise
        thrust = (_DRAG * wanted_pace**2 + GRAVITY * bodies.axes[:, 1, 2]) / _PUSH + 3 * (wanted_pace - pace)
        return np.stack([thrust, pitch / _PITCH_RATE, roll / _ROLL_RATE, yaw / _YAW_RATE], axis=1)

    def advance(self, bodies: Bodies, eased: Floats, held: Floats, dt: float) -> Bodies:
        thrust, pitch, roll, yaw = eased[:4]
        flow = bodies.local(bodies.velocity) / self.cruise
        pace = np.maximum(length(flow), 1e-6)
        slip, attack = flow[:, 0] / pace, -flow[:, 1] / pace

        wing = _carried(pace) + _LIFT * attack * pace**2
        if self.stalls:
            wing *= 1 - 0.65 * np.clip((np.abs(attack) - _STALL_ANGLE) / 0.1, 0, 1)
        force = -_DRAG * flow * pace[:, None]
        force[:, 0] -= _SIDE_FORCE * slip * pace**2
        force[:, 1] += wing
        force[:, 2] += _PUSH * thrust
        acceleration = (to_world(bodies.axes, force) - GRAVITY * UP) * self.size

        grip = np.minimum(pace, 1.0) if self.stalls else np.clip(pace, 0.7, 1.0)
        wanted_spin = np.empty_like(flow)
        wanted_spin[:, 0] = -_PITCH_RATE * pitch * grip + _WEATHERVANE * attack
        wanted_spin[:, 1] = _YAW_RATE * yaw * grip + _WEATHERVANE * slip
        wanted_spin[:, 2] = -_ROLL_RATE * roll * grip - _LEVELLING * bodies.axes[:, 1, 0]
        return bodies.pushed(acceleration, _RESPONSE * (wanted_spin - bodies.spin), dt)


_SMOKE_FROM, _SMOKE_FOR = np.array([0.14, 0.43, 0.77]), 0.03  # of a lap


class Gunship(Toy):
    """The player fires when a target is near and in the sights, and makes smoke at three places of the lap.

    Targets come and go with time alone, so nothing but the game's own two features tells when to fire.
    """

    button_names = ("fire", "smoke")
    game = Game(
        "gunship",
        (*FLIGHT.features, Feature("target_range"), Feature("target_angle")),
        (*FLIGHT.controls, *(Control(name, (0, 1)) for name in button_names)),
    )

    def features(self, bodies: Bodies) -> Floats:
        time = np.broadcast_to(bodies.clock, len(bodies))
        target_range = 0.55 + 0.3 * np.sin(0.47 * time) + 0.12 * np.sin(0.83 * time)
        return np.stack([target_range, 0.5 * np.sin(0.31 * time) + 0.15 * np.sin(0.71 * time)], axis=1)

    def buttons(self, features: Floats, phase: Floats) -> Floats:
        fire = (features[:, 0] < 0.6) & (np.abs(features[:, 1]) < 0.33)
        smoke = ((phase[:, None] - _SMOKE_FROM) % 1 < _SMOKE_FOR).any(axis=1)
        return np.stack([fire, smoke], axis=1).astype(float)
