"""Craft that hover: a drone that holds the tilt and the climb that it is asked for, and a helicopter that doesn't."""

from dataclasses import replace

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.geometry import unit
from mockingbird_ml.sandbox.bodies import GRAVITY, UP, Bodies
from mockingbird_ml.sandbox.courses import Layout, flat
from mockingbird_ml.sandbox.vehicles.vehicle import Aim, Simulated, analogue_game

_HARDEST_LANDING = 3.0  # m/s


class Rotorcraft(Simulated):
    rests = True
    legs: float
    drag: float  # 1/s

    def fly(self, bodies: Bodies, lift: Floats, spin_up: Floats, dt: float) -> Bodies:
        """A step with `lift` along its own up. The ground holds one that meets it gently and upright."""
        acceleration = bodies.axes[:, :, 1] * lift[:, None] - GRAVITY * UP - self.drag * bodies.velocity
        after = bodies.pushed(acceleration, spin_up, dt)
        down = (after.position[:, 1] <= self.legs) & (after.speed < _HARDEST_LANDING) & (after.upright[:, 1] > 0.9)
        moving = ~down[:, None]
        return replace(
            after,
            position=np.where(moving, after.position, bodies.position * (1, 0, 1) + self.legs * UP),
            velocity=after.velocity * moving,
            axes=np.where(moving[..., None], after.axes, bodies.axes),
            spin=after.spin * moving,
        )

    def wanted_lift(self, bodies: Bodies, aim: Aim) -> Floats:
        lift = aim.acceleration + GRAVITY * UP + self.drag * bodies.velocity
        lift[:, 1] = np.maximum(lift[:, 1], 0.5 * GRAVITY)
        return lift


def _off_heading(bodies: Bodies, aim: Aim) -> Floats:
    right, _, ahead = bodies.local(aim.heading * (1, 0, 1)).T
    return np.arctan2(right, ahead)


_TILT, _CLIMB, _YAW_RATE = 0.6, 4.0, 2.0  # the drone's at full stick: radians, m/s and rad/s
_CLIMB_RESPONSE = 2.5  # 1/s


class Drone(Rotorcraft):
    game = analogue_game("drone", throttle=-1.0, pitch=-1.0, roll=-1.0, yaw=-1.0)
    layout = Layout(flat, radius=55, height=5, rise=1.5, width=10)
    cruise, grip, braking, lag = 9.0, 4.0, 3.0, 0.04
    legs, drag = 0.15, 0.25

    def advance(self, bodies: Bodies, eased: Floats, held: Floats, dt: float) -> Bodies:
        climb, pitch, roll, yaw = eased
        right_up, level, nose_up = bodies.upright.T
        rising = _CLIMB_RESPONSE * (_CLIMB * climb - bodies.velocity[:, 1])
        lift = np.clip((GRAVITY + rising) / np.maximum(level, 0.5), 0, 2.2 * GRAVITY)
        tilting = np.stack([nose_up - _TILT * pitch, 0 * yaw, -right_up - _TILT * roll], axis=1)
        wanted_spin = 5 * tilting + _YAW_RATE * yaw[:, None] * bodies.upright
        return self.fly(bodies, lift, 14 * (wanted_spin - bodies.spin), dt)

    def steer(self, bodies: Bodies, aim: Aim) -> Floats:
        lean, ahead = unit(self.wanted_lift(bodies, aim)), unit(bodies.axes[:, :, 2] * (1, 0, 1))
        climb = (bodies.velocity[:, 1] + aim.acceleration[:, 1] / 1.5) / _CLIMB
        pitch, roll = -np.vecdot(lean, ahead) / _TILT, np.vecdot(lean, np.cross(UP, ahead)) / _TILT
        return np.stack([climb, pitch, roll, 1.2 * _off_heading(bodies, aim) / _YAW_RATE], axis=1)


_ROTOR = 1.8 * GRAVITY
_RATES = np.array([-0.8, 1.1, -1.0])  # the helicopter's spin at full pitch, pedal and roll
_LEVELLING = 0.25  # 1/s


class Helicopter(Rotorcraft):
    game = analogue_game("helicopter", collective=0.0, pitch=-1.0, roll=-1.0, pedals=-1.0)
    layout = Layout(flat, radius=190, height=22, rise=6, width=35)
    cruise, grip, braking, lag = 22.0, 4.5, 2.5, 0.1
    legs, drag = 1.2, 0.1

    def advance(self, bodies: Bodies, eased: Floats, held: Floats, dt: float) -> Bodies:
        collective, pitch, roll, pedals = eased
        sideways, rising, _ = bodies.local(bodies.velocity).T
        wanted_spin = np.stack([pitch, pedals, roll], axis=1) * _RATES + _LEVELLING * np.cross(UP, bodies.upright)
        # The fin turns it into the wind, and the rotor's torque turns it right.
        wanted_spin[:, 1] += 0.03 * sideways + 0.3 * (collective - GRAVITY / _ROTOR)
        return self.fly(bodies, _ROTOR * collective - 0.3 * rising, 4 * (wanted_spin - bodies.spin), dt)

    def steer(self, bodies: Bodies, aim: Aim) -> Floats:
        lift = self.wanted_lift(bodies, aim)
        spin = 1.6 * np.cross(UP, bodies.local(unit(lift))) - _LEVELLING * np.cross(UP, bodies.upright)
        spin += 0.9 * _off_heading(bodies, aim)[:, None] * bodies.upright - 0.25 * bodies.spin
        pitch, pedals, roll = (spin / _RATES).T
        rotor = lift[:, 1] / np.maximum(bodies.upright[:, 1], 0.6) + 0.3 * bodies.local(bodies.velocity)[:, 1]
        return np.stack([rotor / _ROTOR, pitch, roll, pedals], axis=1)
