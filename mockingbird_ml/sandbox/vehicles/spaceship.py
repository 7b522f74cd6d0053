"""A spaceship with one engine and three torques. It turns by pointing where it wants to be pushed."""

from functools import partial

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.geometry import unit
from mockingbird_ml.sandbox.bodies import Bodies
from mockingbird_ml.sandbox.courses import Layout, flat
from mockingbird_ml.sandbox.vehicles.vehicle import Aim, Simulated, analogue_game

_ENGINE, _DRAG, _SPIN_DRAG = 20.0, 0.07, 0.5
_TORQUES = np.array([-2.2, 2.0, -3.0])  # rad/s^2 at full pitch, yaw and roll


class Spaceship(Simulated):
    game = analogue_game("spaceship", thrust=0.0, pitch=-1.0, roll=-1.0, yaw=-1.0)
    layout = Layout(partial(flat, height=-1000), radius=600, height=1000, rise=60, width=95)
    cruise, grip, braking, lag = 65.0, 11.0, 2.5, 0.08
    rests = True

    def advance(self, bodies: Bodies, eased: Floats, held: Floats, dt: float) -> Bodies:
        thrust, pitch, roll, yaw = eased
        acceleration = _ENGINE * thrust[:, None] * bodies.axes[:, :, 2] - _DRAG * bodies.velocity
        spin_up = np.stack([pitch, yaw, roll], axis=1) * _TORQUES - _SPIN_DRAG * bodies.spin
        return bodies.pushed(acceleration, spin_up, dt)

    def steer(self, bodies: Bodies, aim: Aim) -> Floats:
        push = aim.acceleration + _DRAG * bodies.velocity
        # The player coasts to slow down, and never turns round to do it.
        along = np.vecdot(push, aim.heading)
        nose = bodies.local(unit(push + aim.heading * np.maximum(3 - along, 0)[:, None]))
        spin = 1.1 * np.stack([-nose[:, 1], nose[:, 0], -0.6 * bodies.upright[:, 0]], axis=1)
        pitch, yaw, roll = ((2.2 * (spin - bodies.spin) + _SPIN_DRAG * spin) / _TORQUES).T
        return np.stack([bodies.local(push)[:, 2] / _ENGINE, pitch, roll, yaw], axis=1)
