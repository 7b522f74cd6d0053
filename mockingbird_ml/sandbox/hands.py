"""How the scripted player's wishes reach the controls.

People don't steer all the time. They let an error build up, make one quick correction, and hold still again. This is
intermittent control by evidence accumulation, and on keys it comes out as taps.
"""

import math
from dataclasses import dataclass

import numpy as np

from mockingbird_ml.arrays import Floats


@dataclass(frozen=True)
class Handling:
    patience: float = 0.0  # the error, in full travel x seconds, that builds up before a move; with 0 they never rest
    rest: float = 0.0  # the fewest seconds between two moves of one control
    speed: float = math.inf  # full travels a second
    deadzone: float = 0.0  # nearer to the centre than this, the player lets go
    keys: bool = False  # a control is at zero or at full
    tremor: float = 0.0  # of full travel
    sparing: bool = True  # they leave alone what they can, such as a plane's rudder and throttle


STICK = Handling(patience=0.03, rest=0.3, speed=5.0, deadzone=0.07)
MOUSE = Handling(patience=0.015, rest=0.25, speed=2.5)
KEYS = Handling(patience=0.05, rest=0.1, keys=True)
RAMPED_KEYS = Handling(patience=0.06, rest=0.1, speed=5.0, keys=True)
TREMBLING = Handling(tremor=0.07, sparing=False)
HANDS = {"stick": STICK, "mouse": MOUSE, "keys": KEYS, "ramped keys": RAMPED_KEYS, "trembling": TREMBLING}

_FORGETTING = 2.0  # seconds in which an error that was too small to act on fades
_MISJUDGING = 0.12  # of the size of a move


class Drift:
    """Smooth noise of unit spread that forgets itself in about `memory` seconds."""

    def __init__(self, shape: tuple[int, int], memory: float, tick: float, rng: np.random.Generator) -> None:
        self._keep, self._rng = math.exp(-tick / memory), rng
        self._rough, self._smooth = rng.standard_normal(shape), np.zeros(shape)

    def next(self) -> Floats:
        keep = self._keep
        self._rough = keep * self._rough + math.sqrt(1 - keep**2) * self._rng.standard_normal(self._rough.shape)
        self._smooth = keep * self._smooth + (1 - keep) * self._rough
        return math.sqrt(2) * self._smooth


class Grip:
    """n pairs of hands on controls with these limits (2 x controls). Call it once a tick."""

    def __init__(self, hands: Handling, limits: Floats, n: int, tick: float, rng: np.random.Generator) -> None:
        self._hands, self._limits, self._tick, self._rng = hands, limits, tick, rng
        shape = n, limits.shape[1]
        self._tremor = Drift(shape, 0.15, tick, rng)
        self._held, self._goal, self._owed, self._resting = np.zeros((4, *shape))

    def __call__(self, wanted: Floats) -> Floats:
        hands, tick = self._hands, self._tick
        wanted = np.clip(wanted + hands.tremor * self._tremor.next(), *self._limits)
        if not hands.patience:
            return wanted
        self._owed += (wanted - self._held - self._owed / _FORGETTING) * tick
        self._resting -= tick
        goal = np.clip(self._press(wanted) if hands.keys else self._push(wanted), *self._limits)
        moves = (self._resting <= 0) & (goal != self._goal)
        self._goal = np.where(moves, goal, self._goal)
        self._resting = np.where(moves, hands.rest * self._rng.uniform(0.8, 1.4, moves.shape), self._resting)
        if not hands.keys:
            self._owed[moves] = 0
        self._held = np.clip(self._goal, self._held - hands.speed * tick, self._held + hands.speed * tick)
        return self._held

    def _push(self, wanted: Floats) -> Floats:
        goal = wanted + self._owed + _MISJUDGING * (wanted - self._goal) * self._rng.standard_normal(wanted.shape)
        goal[np.abs(goal) < self._hands.deadzone] = 0
        return np.where(np.abs(self._owed) > self._hands.patience, goal, self._goal)

    def _press(self, wanted: Floats) -> Floats:
        # A ramped key goes on working after it is let go, and the player allows for that.
        gap = wanted - self._held
        owed = self._owed + gap * np.abs(gap) / (2 * self._hands.speed)
        return self._goal + np.sign(owed) * (np.abs(owed) > self._hands.patience) * (owed * (wanted - self._goal) > 0)
