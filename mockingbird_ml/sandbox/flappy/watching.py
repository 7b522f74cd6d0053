"""A flock learns Flappy Bird. Hundreds practise out of sight at full speed, and those on show fly each checkpoint."""

import colorsys
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np

from mockingbird_ml.arrays import Ints
from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol.frames import Message
from mockingbird_ml.recordings import read_flight
from mockingbird_ml.sandbox.clients import Child
from mockingbird_ml.sandbox.flappy.birds import GAP, PIPE_SPEED, PIPES_BEHIND, TICK, Birds
from mockingbird_ml.sandbox.flappy.drawing import draw_world
from mockingbird_ml.sandbox.flappy.practising import practise
from mockingbird_ml.sandbox.window.app import App, Screen
from mockingbird_ml.sandbox.window.hud import GOLD, GREEN, MARGIN, SOFT, Colour

_ON_SHOW, _PRACTISING = 24, 256
_STEPS = 10_000_000  # in one visit
_COURSE = 10_000  # pipes
_WIDTH = 290
_RANDOM_FLAPS = 0.06  # of ticks, until there is a checkpoint


class _Flock(Birds):
    """Birds strung out along one course. Those that have crashed join again after the next pipe."""

    def __init__(self) -> None:
        super().__init__(_ON_SHOW, seed=None)
        self._course = self._new_gaps((_COURSE,))
        self.pipe_x -= 2 * PIPE_SPEED * np.arange(_ON_SHOW, dtype=np.int32)
        self.alive, self.streaks = np.ones(_ON_SHOW, bool), np.zeros(_ON_SHOW, int)
        self._follow_course()

    def fly(self, flaps: Ints | None) -> None:
        before = self.pipes.copy()
        _, died = self.step(self._rng.random(_ON_SHOW) < _RANDOM_FLAPS if flaps is None else flaps)
        self._follow_course()
        self.alive &= ~died
        passed = self.pipes > before
        self.streaks = (self.streaks + passed) * self.alive
        rows = np.flatnonzero(passed & ~self.alive)
        self.y[rows], self.fall[rows], self.alive[rows] = self.gaps[PIPES_BEHIND, rows] + GAP // 2, 0, True

    def _follow_course(self) -> None:
        self.gaps[:] = self._course[(self.pipes + np.arange(len(self.gaps))[:, None]) % _COURSE]


class LearnScreen(Screen):
    tick = TICK

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._flock, self._travelled, self._record = _Flock(), 0, 0
        self._colours = [_rainbow(bird / _ON_SHOW) for bird in range(_ON_SHOW)]
        self._service = app.start("serve", "--model", app.saves.flappy / "model")
        self._reply: Message | None = None  # the last
        self._coach: Child | None = None
        self._guided = False
        # Written by the thread that practises.
        self._steps, self._done, self._resumed = 0, 0.0, False
        self._problem: Problem | None = None

    @property
    def title(self) -> str:
        return f"Flappy Bird ({'learning' if self._done < 1 else 'learned'}, {self._model_line().lower()})"

    def update(self, pressed: set[int], seconds: float) -> None:
        if self._problem:
            raise self._problem
        if not self._coach and not self.app.saving:
            flights, model = self.app.saves.flappy / "flights", self.app.saves.flappy / "model"
            self._guided = _shows_good_play(flights)
            data: list[str | Path] = ["--data", flights] if self._guided else []
            self._coach = self.app.start("practice", "--game", "flappy", "--model", model, "--method", "table", *data)
            threading.Thread(target=self._practise, args=[self._coach], daemon=True).start()

    def step(self) -> None:
        """A flap that is a tick late is fatal here, so the flock waits for each reply."""
        for reply in self._service.poll():
            if reply["type"] == "error" and reply["code"] != "no_model":
                raise Problem(reply["code"], reply["message"])
            self._reply = reply
            self._flock.fly(np.array(reply["actions"]) if reply["type"] == "actions" else None)
            self._travelled += PIPE_SPEED
            self._record = max(self._record, int(self._flock.streaks.max()))
            self._service.send({"type": "act", "obs": self._flock.observe().tobytes()})

    def draw(self, seconds: float) -> None:
        hud, flock = self.app.hud, self._flock
        shown = {bird: self._colours[bird] for bird in np.flatnonzero(flock.alive).tolist()}
        draw_world(hud, flock, shown, self._travelled, 1 - self.app.since_step / TICK if self._reply else 0)
        x, right = MARGIN + 14, MARGIN + _WIDTH - 14
        hud.panel(MARGIN, MARGIN, _WIDTH, 152)
        hud.text("Practising" if self._done < 1 else "Practice is over", x, MARGIN + 12, 20, bold=True)
        hud.text(f"{min(self._done, 1):.0%}", right, MARGIN + 14, 18, align=1)
        hud.bar(x, MARGIN + 42, right - x, self._done, GOLD if self._done < 1 else GREEN)
        hud.text(f"{self._steps:,} steps by {_PRACTISING} birds", x, MARGIN + 60, 14, SOFT)
        start = "Your play gave them a head start" if self._guided else "They learn from rewards alone"
        hud.text("They go on from last time" if self._resumed else start, x, MARGIN + 78, 14, SOFT)
        hud.text(self._model_line(), x, MARGIN + 104, 14, bold=True)
        hud.text(f"{len(shown)} of {_ON_SHOW} flying", right, MARGIN + 104, 14, SOFT, align=1)
        hud.text(f"Most pipes in a row: {self._record}", x, MARGIN + 124, 14, GOLD)
        hud.keys([("Esc", "menu; progress is kept")])

    def _model_line(self) -> str:
        model = self._reply and self._reply.get("model")
        return f"Checkpoint {model}" if model else "Untrained birds"

    def _practise(self, practice: Child) -> None:
        try:
            first = practice.receive()["steps"]
            self._resumed = first > 0
            for reply in practise(practice, Birds(_PRACTISING, seed=None)):
                self._steps, self._done = reply["steps"], (reply["steps"] - first) / _STEPS
                if self._done >= 1:
                    break
            practice.close()
        except Problem as problem:
            self._problem = problem


def _shows_good_play(flights: Path) -> bool:
    """Whether the player has ever got past a pipe, which is when the distance to the next one jumps."""
    for path in flights.glob("*.flight"):
        with suppress(Problem, OSError):
            if (np.diff(read_flight(path).obs[:, 0]) > 0).any():
                return True
    return False


def _rainbow(hue: float) -> Colour:
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.6, 1))
    return red, green, blue, 255
