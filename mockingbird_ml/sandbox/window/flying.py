"""Fly with AI. The player is recorded only when they take over a pilot's plane to correct it."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from pyray import KeyboardKey as Key

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.geometry import length
from mockingbird_ml.recordings.recording import Ending
from mockingbird_ml.sandbox.window.air import PLAYER_COLOUR, WORLD
from mockingbird_ml.sandbox.window.app import App
from mockingbird_ml.sandbox.window.cockpit import Stick, Tape
from mockingbird_ml.sandbox.window.flock_screen import MOST_PILOTS, FlockScreen
from mockingbird_ml.sandbox.window.hud import RED, WHITE, counted
from mockingbird_ml.sandbox.window.island_screen import FLYING_KEYS
from mockingbird_ml.sandbox.window.own_flights import OwnFlights
from mockingbird_ml.store.checkpoints import require_checkpoint

_OWN = MOST_PILOTS
_OBEDIENCES = (1.0, 1.1, 1.25, 1.5, 2.0, np.e, 4.0, 8.0, 20.0, 100.0)
_CONTEXT_TICKS = round(2 / WORLD.tick)  # of the pilot's own flying, kept before and after a correction


@dataclass
class Correction:
    row: int
    tape: Tape
    ticks_left: int | None = None  # counts down once the pilot has the plane back


class FlyScreen(FlockScreen):
    captures_mouse = True

    def __init__(self, app: App) -> None:
        self._obedience = require_checkpoint(app.saves.model).pilot.obedience
        super().__init__(app, collisions=True)
        self.air.colours[_OWN] = PLAYER_COLOUR
        self.own_flights = OwnFlights(app.saves, app.hud.say)
        self._correction: Correction | None = None
        self._recent: deque[tuple[Floats, Floats]] = deque(maxlen=_CONTEXT_TICKS)

    @property
    def title(self) -> str:
        return f"Fly with AI ({self._doing.lower()}, {counted(self.size, 'pilot')}, obedience {self._obedience:.3g})"

    @property
    def _taken(self) -> int | None:
        """The pilot's plane that the player is flying."""
        return self._correction.row if self._correction and self._correction.ticks_left is None else None

    @property
    def _in_hand(self) -> int | None:
        return _OWN if self.air.flying[_OWN] else self._taken

    @property
    def _doing(self) -> str:
        if self._in_hand is not None:
            return "Flying" if self._in_hand == _OWN else "Correcting"
        return "Watching" if self.air.flying[self.watched] else "Waiting"

    def update(self, pressed: set[int], seconds: float) -> None:
        if Key.KEY_T in pressed:
            (self._take_over if self._taken is None else self._hand_back)()
        elif Key.KEY_W in pressed and self._in_hand is None:
            self._join()
        if self._taken is None:
            if Key.KEY_TAB in pressed:
                self.air.flying[_OWN] = False
            if more := (Key.KEY_UP in pressed) - (Key.KEY_DOWN in pressed):
                self.resize(self.size // 4 * 4 + 4 * more)
            super().update(pressed, seconds)
        if Key.KEY_RIGHT in pressed:
            self._set_obedience(min((b for b in _OBEDIENCES if b > 1.01 * self._obedience), default=self._obedience))
        if Key.KEY_LEFT in pressed:
            self._set_obedience(max((b for b in _OBEDIENCES if b < 0.99 * self._obedience), default=self._obedience))
        self.read_stick(seconds)

    def step(self) -> None:
        row = self._in_hand
        self.steer(by_hand=row)
        obs, controls = WORLD.observe(self.air.planes), self.autopilot.controls.copy()
        self._recent.append((obs, controls))
        correction = self._correction
        if correction and self.air.flying[correction.row]:
            correction.tape.add((obs[correction.row], controls[correction.row], correction.row == row))

        grounded, collided = self.fly(by_hand=row)
        if row is not None and (grounded[row] or collided[row]):
            self.app.hud.say(f"{'Crashed' if grounded[row] else 'A midair collision'}! Press W to fly again.", 3)
        if correction:
            if correction.ticks_left is not None:
                correction.ticks_left -= 1
            if correction.ticks_left == 0 or not self.air.flying[correction.row]:
                # A log shows no other planes, so a collision says nothing about how this one was flown.
                self._save_correction("crash" if grounded[correction.row] else "quit")

    def draw(self, seconds: float) -> None:
        hud, row = self.app.hud, self._in_hand
        self.draw_view(self.watched, seconds, by_hand=row is not None, trails=self._taken is not None)
        if row is not None:
            self.draw_instruments(row)

        heading = {"Flying": "Flying with AI", "Correcting": "Recording a correction"}.get(
            self._doing, "Watching the flock"
        )
        figures = {
            "Pilots aloft": f"{len(self.aloft)} of {self.size}",
            "Obedience": f"{self._obedience:.3g}",
            "Crashes / collisions": f"{self.crashes} / {self.collisions}",
        }
        hud.card(heading, figures, ink=WHITE if self._taken is None else RED)

        settings = [("↑ ↓", "pilots"), ("← →", "obedience"), ("Esc", "menu")]
        if row is None:
            hud.keys([("W", "join them"), ("Tab", "next pilot"), ("T", "take over and correct"), *settings])
        elif row == _OWN:
            hud.keys([*FLYING_KEYS, ("Tab", "watch"), ("T", "take over"), *settings])
        else:
            hud.keys([*FLYING_KEYS, ("T", "hand back"), ("Esc", "save and leave")])

    def close(self) -> None:
        self._save_correction("quit")
        super().close()

    def _set_obedience(self, obedience: float) -> None:
        self._obedience = self.autopilot.obedience = obedience

    def _join(self) -> None:
        """Just behind and above the watched pilot, or failing that one in the middle of the flock."""
        aloft, start = self.aloft, None
        if len(aloft):
            leader = self.air.planes[np.array([self.watched if self.watched in aloft else aloft[len(aloft) // 2]])]
            start = replace(leader, position=leader.position - 0.25 * leader.velocity + (0, 6, 0))
        self.air.spawn(_OWN, start)
        self.stick, self.watched = Stick(), _OWN

    def _take_over(self) -> None:
        aloft, position = self.aloft, self.air.planes.position
        if not len(aloft) or not self.air.flying[self.watched]:
            return
        self._save_correction("quit")
        row = self.watched = int(aloft[length(position[aloft] - position[self.watched]).argmin()])
        self.air.flying[_OWN], self.stick = False, Stick()
        self._correction = Correction(row, Tape(self.app.saves.new_flight("correction")))
        this_life = min(round(self.air.age[row] / WORLD.tick), len(self._recent))
        for obs, controls in list(self._recent)[len(self._recent) - this_life :]:
            self._correction.tape.add((obs[row], controls[row], False))

    def _hand_back(self) -> None:
        assert self._correction
        self._correction.ticks_left = _CONTEXT_TICKS
        self.autopilot.restart(self._correction.row)

    def _save_correction(self, ending: Ending) -> None:
        correction, self._correction = self._correction, None
        if not correction:
            return
        self._recent.clear()  # or the player's frames would open the next correction as a pilot's
        if correction.tape.close(ending):
            self.trails = self.app.saves.trails()
            self.app.hud.say("Your correction is saved. Train again to teach it to the pilots.")
