"""Flappy Bird, played by hand. Each life is recorded."""

import time

import numpy as np
import pyray as rl
from pyray import KeyboardKey as Key

from mockingbird_ml.games.flappy import FLAPPY
from mockingbird_ml.recordings import FlightWriter
from mockingbird_ml.recordings.recording import Ending
from mockingbird_ml.sandbox.flappy.birds import PIPE_SPEED, TICK, Birds
from mockingbird_ml.sandbox.flappy.drawing import draw_world
from mockingbird_ml.sandbox.flappy.watching import LearnScreen
from mockingbird_ml.sandbox.window.app import App, Screen
from mockingbird_ml.sandbox.window.hud import GOLD, MARGIN, counted

_PAUSE = 0.4  # seconds after a crash in which a late flap starts no new life


class FlappyScreen(Screen):
    tick = TICK

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._bird = Birds(1, seed=None)
        self._log: FlightWriter | None = None
        self._flap, self._crashed = False, False
        self._best, self._travelled, self._pause = 0, 0, 0.0

    @property
    def title(self) -> str:
        return f"Flappy Bird ({'recording' if self._log else 'crashed' if self._crashed else 'ready'})"

    def update(self, pressed: set[int], seconds: float) -> None:
        self._pause -= seconds
        clicked = rl.is_mouse_button_pressed(rl.MouseButton.MOUSE_BUTTON_LEFT)
        if pressed & {Key.KEY_ENTER, Key.KEY_KP_ENTER}:
            self.app.show(LearnScreen)
        elif (clicked or pressed & {Key.KEY_SPACE, Key.KEY_UP}) and self._pause <= 0:
            self._flap = True
            if not self._log:
                self._bird.hatch(np.array([self._crashed]))
                path = self.app.saves.flappy / "flights" / self.app.saves.new_flight("flappy").name
                self._log = FlightWriter(path, TICK, None, FLAPPY, recorded=time.time())

    def step(self) -> None:
        if not self._log:
            return
        flap, self._flap = np.array([self._flap]), False
        self._log.add(self._bird.observe(), flap[None].astype(float))
        self._travelled += PIPE_SPEED
        _, died = self._bird.step(flap)
        self._best = max(self._best, int(self._bird.pipes[0]))
        if died[0]:
            self._crashed, self._pause = True, _PAUSE
            self._finish("crash")

    def draw(self, seconds: float) -> None:
        hud, pipes = self.app.hud, int(self._bird.pipes[0])
        draw_world(hud, self._bird, {0: GOLD}, self._travelled, 1 - self.app.since_step / TICK if self._log else 0)
        if self._log:
            hud.panel(hud.width / 2 - 48, MARGIN, 96, 56)
            hud.text(str(pipes), hud.width / 2, MARGIN + 9, 40, bold=True, align=0.5)
        elif self._crashed:
            hud.banner(counted(pipes, "pipe"), f"Your best is {self._best}. Flap to go again, or let the flock learn.")
        else:
            hud.banner("Press Space to flap", "Your play is recorded, and gives the flock a head start.")
        hud.keys([("Space", "flap"), ("Enter", "watch the flock learn"), ("Esc", "menu")])

    def close(self) -> None:
        self._finish("quit")

    def _finish(self, ending: Ending) -> None:
        log, self._log = self._log, None
        if log:
            log.close(ending)
