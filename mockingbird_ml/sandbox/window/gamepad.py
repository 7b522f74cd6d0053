"""The first gamepad. Its buttons stand for keys, so a screen needs to know only of keys."""

import numpy as np
import pyray as rl
from pyray import GamepadAxis as Axis
from pyray import GamepadButton as Button
from pyray import KeyboardKey as Key

from mockingbird_ml.arrays import Floats

_KEYS = {
    Button.GAMEPAD_BUTTON_LEFT_FACE_UP: [Key.KEY_UP],
    Button.GAMEPAD_BUTTON_LEFT_FACE_DOWN: [Key.KEY_DOWN],
    Button.GAMEPAD_BUTTON_LEFT_FACE_LEFT: [Key.KEY_LEFT],
    Button.GAMEPAD_BUTTON_LEFT_FACE_RIGHT: [Key.KEY_RIGHT],
    Button.GAMEPAD_BUTTON_RIGHT_FACE_DOWN: [Key.KEY_ENTER],
    Button.GAMEPAD_BUTTON_RIGHT_FACE_RIGHT: [Key.KEY_ESCAPE],
    Button.GAMEPAD_BUTTON_RIGHT_FACE_LEFT: [Key.KEY_N, Key.KEY_T],
    Button.GAMEPAD_BUTTON_RIGHT_FACE_UP: [Key.KEY_TAB],
    Button.GAMEPAD_BUTTON_RIGHT_TRIGGER_2: [Key.KEY_W],
}
# What the hints show in place of each key. The rest need the keyboard.
NAMES = {"Enter": "(A)", "Esc": "(B)", "N": "(X)", "T": "(X)", "Tab": "(Y)", "W": "RT", "Space": "↑"}
NAMES |= {"A D": "Left stick", "Mouse": "Sticks"}
_DEADZONE = 0.12


def pressed() -> set[int]:
    return {key for button, keys in _KEYS.items() if rl.is_gamepad_button_pressed(0, button) for key in keys}


def thrust() -> bool:
    return rl.is_gamepad_button_down(0, Button.GAMEPAD_BUTTON_RIGHT_TRIGGER_2)


def sticks() -> Floats:
    """Pitch, roll and yaw. Pulling back raises the nose, and the response is gentle near the centre."""
    axes = Axis.GAMEPAD_AXIS_LEFT_Y, Axis.GAMEPAD_AXIS_LEFT_X, Axis.GAMEPAD_AXIS_RIGHT_X
    travel = np.array([rl.get_gamepad_axis_movement(0, axis) for axis in axes])
    return np.sign(travel) * (np.maximum(np.abs(travel) - _DEADZONE, 0) / (1 - _DEADZONE)) ** 1.5
