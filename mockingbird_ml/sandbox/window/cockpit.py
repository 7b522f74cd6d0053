"""The player's side of a plane: the stick, and the tape that records it."""

import math
import time
from pathlib import Path

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.recordings import FlightWriter
from mockingbird_ml.recordings.recording import Ending
from mockingbird_ml.sandbox.window.air import WORLD
from mockingbird_ml.sandbox.world import COURSE_NAME

Frame = tuple[Floats, Floats, bool]  # what was seen, what was done, and whether the player did it

_FULL_STICK = 220.0  # pixels of mouse travel
_RECENTRING = 1.2  # seconds; a hand that lets go leaves a plane that flies straight
_ROLL_EASING, _MOST_ROLL = 0.16, 0.6  # a tap of a key banks a little, and a held key rolls right over


class Stick:
    """Turns two-state keys and mouse movements into smooth controls."""

    def __init__(self) -> None:
        self.controls = np.array([1.0, 0, 0, 0])
        self._eased = np.zeros(3)

    def move(self, thrust: bool, roll: int, right: float, up: float, seconds: float, pad: Floats | float = 0) -> None:
        """`roll` is -1, 0 or 1, `right` and `up` are the mouse's travel in pixels, and `pad` is a gamepad's sticks."""
        pitch, rolling, yaw = self._eased
        keep = math.exp(-seconds / _RECENTRING)
        rolling += (_MOST_ROLL * roll - rolling) * (1 - math.exp(-seconds / _ROLL_EASING))
        self._eased = np.clip([pitch * keep + up / _FULL_STICK, rolling, yaw * keep + right / _FULL_STICK], -1, 1)
        self.controls = np.r_[thrust, (self._eased + pad * np.array([1, _MOST_ROLL, 1])).clip(-1, 1)]


class Tape:
    """Writes a flight a second at a time, so that little is lost if the game dies. A shorter one leaves no file."""

    def __init__(self, path: Path) -> None:
        self.path, self.seconds = path, 0.0
        self._frames: list[Frame] = []
        self._writer: FlightWriter | None = None

    def add(self, frame: Frame) -> None:
        self._frames.append(frame)
        self.seconds += WORLD.tick
        if len(self._frames) * WORLD.tick >= 1:
            self._flush()

    def close(self, ending: Ending) -> bool:
        """Whether there is a file."""
        if self._writer is None:
            return False
        self._flush()
        self._writer.close(ending)
        return True

    def _flush(self) -> None:
        self._writer = self._writer or FlightWriter(
            self.path, WORLD.tick, WORLD.scale, course=COURSE_NAME, recorded=time.time()
        )
        frames, self._frames = self._frames, []
        if frames:
            obs, controls, human = map(np.array, zip(*frames, strict=True))
            self._writer.add(obs, controls, human)
