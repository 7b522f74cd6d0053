"""What racing and tag share: waiting to start, a countdown, the player among pilots, and a result."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pyray import KeyboardKey as Key

from mockingbird_ml.arrays import Bools
from mockingbird_ml.problems import Problem
from mockingbird_ml.sandbox.window.air import PLAYER_COLOUR, Air
from mockingbird_ml.sandbox.window.app import App
from mockingbird_ml.sandbox.window.autopilot import Autopilot
from mockingbird_ml.sandbox.window.cockpit import Stick
from mockingbird_ml.sandbox.window.hud import GOLD, GREEN
from mockingbird_ml.sandbox.window.island_screen import FLYING_KEYS, IslandScreen

PLAYER = 15  # the last row
_COUNTDOWN = 3.0


class Contest(IslandScreen):
    """Nothing here is recorded. Once the contest is over, a pilot flies the player's plane."""

    choices: Sequence[tuple[str, str]] = ()  # keys that work before and after

    def __init__(self, app: App, collisions: bool, friends: Sequence[Path] = ()) -> None:
        super().__init__(app, Air(PLAYER + 1, collisions))
        self.air.colours[PLAYER], self.trails = PLAYER_COLOUR, []
        self.autopilot = Autopilot(self.air, app.serve(*friends))
        self.records = app.saves.records()
        self.line_up()

    def line_up(self) -> None:
        """A subclass places the planes."""
        self.phase: Literal["ready", "countdown", "flying", "results"] = "ready"
        self.seconds, self.new_record = -_COUNTDOWN, False
        self.air.flying[:] = False
        self.autopilot.restart(slice(None))

    def orders(self) -> dict[str, Any]:
        """For this tick's request. They include a `pace` for each row."""
        raise NotImplementedError

    def referee(self, wrecked: Bools) -> None:
        """After each tick of flying."""
        raise NotImplementedError

    def draw_phase(self) -> None:
        raise NotImplementedError

    def keep_record(self, name: str, seconds: float) -> None:
        self.records[name], self.new_record = seconds, True
        try:
            self.app.saves.keep_record(name, seconds)
        except Problem as problem:
            self.app.hud.say(f"Your record was not saved. {problem}")

    def update(self, pressed: set[int], seconds: float) -> None:
        if self.phase == "ready" and pressed & {Key.KEY_ENTER, Key.KEY_W}:
            self.phase = "countdown"
        elif self.phase == "results" and Key.KEY_ENTER in pressed:
            self.line_up()
        self.captures_mouse = self.phase in ("countdown", "flying")  # otherwise it is free to drop a file
        if self.seconds < 0:
            self.stick = Stick()
        self.read_stick(seconds)

    def step(self) -> None:
        self.autopilot.listen()
        if self.phase == "ready" or not self.autopilot.ready:
            return
        self.seconds += self.tick
        if self.seconds < 0:
            return
        if self.phase == "countdown":
            self.phase = "flying"
        orders = self.orders()
        self.autopilot.steer(PLAYER if self.phase == "flying" else None, self.stick.controls, **orders)
        # Most people hold full thrust, which leaves their pilots none to add. So each gets the engine for its pace.
        controls = self.autopilot.controls.copy()
        controls[:PLAYER, 0] *= orders["pace"][:PLAYER] ** 2
        grounded, collided = self.air.step(controls)
        self.referee(grounded | collided)

    def draw(self, seconds: float) -> None:
        hud = self.app.hud
        self.draw_view(PLAYER, seconds, by_hand=self.captures_mouse)
        if self.phase == "flying" and self.air.flying[PLAYER]:
            self.draw_instruments(PLAYER)
        self.draw_phase()
        if self.phase in ("ready", "results"):
            hud.keys([("Enter", "start" if self.phase == "ready" else "again"), *self.choices, ("Esc", "menu")])
        elif self.seconds < 6:
            hud.keys([*FLYING_KEYS, ("Esc", "menu")])
        if self.phase != "ready" and self.seconds < 0.8:
            go = self.seconds >= 0
            hud.label("Go!" if go else str(math.ceil(-self.seconds)), hud.width / 2, 50, 72, GREEN if go else GOLD)
