"""The plane of a first Unity project: no forces, only a script that turns a transform and moves it forward."""

from dataclasses import replace

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.sandbox.bodies import Bodies, turned
from mockingbird_ml.sandbox.courses import Layout, flat
from mockingbird_ml.sandbox.vehicles.vehicle import Aim, Simulated

_RATES = np.array([-0.7, 0.45, -1.4])  # rad/s at full pitch, yaw and roll
_BANKED_TURN = 0.8  # rad/s about the world's up, when on a wing tip
_LEVELLING = 0.9  # 1/s, and only while no roll key is down
_SLOWEST, _FASTEST, _SPEEDING = 18.0, 30.0, 0.6


class Tutorial(Simulated):
    layout = Layout(flat, radius=210, height=45, rise=12, width=40)
    cruise, grip, braking = _FASTEST, 14.0, 4.0
    lag = 0.2  # the script eases the keys, and the log has them raw

    def advance(self, bodies: Bodies, eased: Floats, held: Floats, dt: float) -> Bodies:
        thrust, pitch, roll, yaw = eased
        left_bank = bodies.upright[:, :1]
        spin = np.stack([pitch, yaw, roll], axis=1) * _RATES - _BANKED_TURN * left_bank * bodies.upright
        spin[:, 2] -= _LEVELLING * left_bank[:, 0] * (np.abs(held[2]) < 0.05)
        speed = bodies.speed + _SPEEDING * dt * (_SLOWEST + (_FASTEST - _SLOWEST) * thrust - bodies.speed)
        axes = turned(bodies.axes, spin * dt)
        velocity = axes[:, :, 2] * speed[:, None]
        return replace(bodies, position=bodies.position + velocity * dt, velocity=velocity, axes=axes, spin=spin)

    def steer(self, bodies: Bodies, aim: Aim) -> Floats:
        ahead, (east, up, north) = bodies.axes[:, :, 2], (aim.acceleration / bodies.speed[:, None]).T
        bank = np.clip((east * ahead[:, 2] - north * ahead[:, 0]) / _BANKED_TURN, -0.75, 0.75)
        roll = 1.5 * (bank + bodies.upright[:, 0]) + 0.25 * bank + 0.2 * bodies.spin[:, 2]
        pitch = -up / np.maximum(bodies.upright[:, 1], 0.6) / _RATES[0]
        thrust = (aim.speed - _SLOWEST) / (_FASTEST - _SLOWEST) + 0.3 * (aim.speed - bodies.speed)
        return np.stack([thrust, pitch, roll, 0 * roll], axis=1)

    def left_alone(self, speed: float) -> dict[str, float]:
        return {"yaw": 0.0}
