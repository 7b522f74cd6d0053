"""A sluggish boat on small waves. Its rudder does nothing until it has way on."""

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.flight import to_world
from mockingbird_ml.sandbox.bodies import UP, Bodies
from mockingbird_ml.sandbox.courses import Layout, flat
from mockingbird_ml.sandbox.vehicles.vehicle import Aim, Simulated, analogue_game

_FREEBOARD = 0.6
_ENGINE, _DRAG, _KEEL = 2.0, 0.018, 1.3
_TIGHTEST = 16.0  # metres: the radius of a turn at full rudder
_TURN_LAG = 1.3  # seconds
_WAVES = np.array([(0.31, 0.12), (-0.17, 0.42)])  # radians a metre, along x and z
_WAVE_HEIGHT, _WAVE_RATES = 0.09, np.array([1.8, 2.1])


class Boat(Simulated):
    game = analogue_game("boat", throttle=-1.0, rudder=-1.0)
    layout = Layout(flat, radius=105, height=_FREEBOARD, rise=0, width=16)
    cruise, grip, braking, lag = 9.0, 2.4, 0.9, 0.4
    rests, legs = True, _FREEBOARD

    def advance(self, bodies: Bodies, eased: Floats, held: Floats, dt: float) -> Bodies:
        throttle, rudder = eased
        sideways, _, way = bodies.local(bodies.velocity).T
        waves = bodies.position[:, ::2] @ _WAVES.T - np.outer(bodies.clock, _WAVE_RATES)
        above = bodies.position[:, 1] - _FREEBOARD - _WAVE_HEIGHT * np.sin(waves).sum(axis=1)
        normal = bodies.local(np.insert(-_WAVE_HEIGHT * np.cos(waves) @ _WAVES, 1, 1, axis=1))

        ahead = _ENGINE * np.maximum(throttle, 0.5 * throttle) - (_DRAG * np.abs(way) + 0.04) * way
        acceleration = to_world(bodies.axes, np.stack([-_KEEL * sideways, 0 * way, ahead], axis=1)) * (1, 0, 1)
        acceleration -= (7 * above + 3 * bodies.velocity[:, 1])[:, None] * UP
        pitching, turning, rolling = bodies.spin.T
        # The bow rises with speed, and the hull leans into a turn.
        spin_up = [
            6 * (normal[:, 2] - 0.005 * way) - 3 * pitching,
            (rudder * way / _TIGHTEST - turning) / _TURN_LAG,
            -5 * (normal[:, 0] + 0.04 * turning * way) - 2 * rolling,
        ]
        return bodies.pushed(acceleration, np.stack(spin_up, axis=1), dt)

    def steer(self, bodies: Bodies, aim: Aim) -> Floats:
        way = np.maximum(bodies.speed, 3)
        rate = bodies.local(aim.acceleration * (1, 0, 1))[:, 0] / way
        rudder = (rate + 1.2 * (rate - bodies.spin[:, 1])) * _TIGHTEST / way
        throttle = (_DRAG * aim.speed + 0.04) * aim.speed / _ENGINE + 0.3 * (aim.speed - bodies.speed)
        return np.stack([throttle, rudder], axis=1)
