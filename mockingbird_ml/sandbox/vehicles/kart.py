"""A kart on rolling ground, with four sprung wheels. Its brake pedal reverses it once it has stopped."""

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.flight import to_world
from mockingbird_ml.games.geometry import crossing
from mockingbird_ml.sandbox.bodies import GRAVITY, UP, Bodies
from mockingbird_ml.sandbox.courses import Layout
from mockingbird_ml.sandbox.vehicles.vehicle import Aim, Simulated, analogue_game

# Forces are for each kilogram.
_RIDE = 0.3
_WHEELS = np.array([(x, -_RIDE, z) for z in (0.8, -0.8) for x in (-0.6, 0.6)])
_FRONT, _WHEELBASE = _WHEELS[:, 2] > 0, 1.6
_LEVERS = crossing(_WHEELS)
_INERTIA = np.array([0.6, 0.7, 0.35])
_SPRING, _DAMPER = 30.0, 2.8  # of one wheel
_FRICTION = 1.25
_CORNERING = np.where(_FRONT, 7.0, 10.0)  # for each radian of slip; the stiffer rear keeps it from spinning
_ENGINE, _BRAKES, _REVERSE, _ROLLING, _DRAG = 6.0, 9.0, 3.5, 0.9, 0.004


def rolling_ground(x: Floats, z: Floats) -> Floats:
    return 1.1 * np.sin(x / 19 + 0.6) * np.cos(z / 23) + 0.35 * np.sin((x + 2 * z) / 17) + 0.03 * np.sin(x / 2 - z / 3)


def _lock(forward: Floats) -> Floats:
    """Radians of the front wheels at full steering, which is less at speed."""
    return 0.5 / (1 + (forward / 9) ** 2)


class Kart(Simulated):
    game = analogue_game("kart", steer=-1.0, gas=0.0, brake=0.0)
    layout = Layout(rolling_ground, radius=75, height=_RIDE, rise=0, width=7)
    cruise, grip, braking, lag = 20.0, 7.3, 6.0, 0.06
    rests, legs = True, _RIDE

    def advance(self, bodies: Bodies, eased: Floats, held: Floats, dt: float) -> Bodies:
        steer, gas, brake = eased
        local = bodies.local(bodies.velocity)
        forward, into_world = local[:, 2], bodies.axes.transpose(0, 2, 1)
        # The rest is n x wheels.
        motion = local[:, None] - np.einsum("wij,nj->nwi", _LEVERS, bodies.spin)
        at = bodies.position[:, None] + _WHEELS @ into_world
        squeeze = rolling_ground(at[..., 0], at[..., 2]) - at[..., 1]
        load = np.clip(GRAVITY / 4 + _SPRING * squeeze - _DAMPER * motion[..., 1], 0, 2 * GRAVITY)

        angle = (steer * _lock(forward))[:, None] * _FRONT
        sine, cosine = np.sin(angle), np.cos(angle)
        slip = (motion[..., 0] * cosine - motion[..., 2] * sine) / np.maximum(np.abs(motion[..., 2]), 4)
        side = -_FRICTION * load * np.tanh(_CORNERING * slip)
        stopping = np.interp(forward, (-6, -3, 0, 1), (0, _REVERSE, _REVERSE, _BRAKES))
        drive = (_ENGINE * gas - stopping * brake - _ROLLING * np.tanh(20 * forward))[:, None] * load / GRAVITY
        forces = np.stack([side * cosine, load, drive - side * sine], axis=2)

        acceleration = to_world(bodies.axes, forces.sum(axis=1)) - GRAVITY * UP
        acceleration -= _DRAG * bodies.velocity * bodies.speed[:, None]
        return bodies.pushed(acceleration, np.einsum("wij,nwj->ni", _LEVERS, forces) / _INERTIA, dt)

    def steer(self, bodies: Bodies, aim: Aim) -> Floats:
        speed = bodies.speed
        sideways = bodies.local(aim.acceleration)[:, 0]
        steer = sideways * (_WHEELBASE / np.maximum(speed, 4) ** 2 + 0.004) / _lock(speed)
        push = 2.0 * (aim.speed - speed) + _ROLLING + _DRAG * speed**2
        return np.stack([steer, push / _ENGINE, -(push + 0.5) / _BRAKES], axis=1)
