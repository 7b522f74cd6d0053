"""Train AI on Recorded Flights: the trainer's progress, beside a flock that flies each checkpoint as it comes."""

import numpy as np
from pyray import KeyboardKey as Key
from scipy.spatial import KDTree

from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol.frames import Message
from mockingbird_ml.sandbox.clients import Child
from mockingbird_ml.sandbox.window.app import App
from mockingbird_ml.sandbox.window.flock_screen import FlockScreen
from mockingbird_ml.sandbox.window.flying import FlyScreen
from mockingbird_ml.sandbox.window.hud import GOLD, GREEN, MARGIN, SOFT, WHITE
from mockingbird_ml.sandbox.window.own_flights import OwnFlights

_LOST = 45.0  # metres from every recorded flight
_WIDTH = 310
_MOST_LINES = 13


class TrainScreen(FlockScreen):
    def __init__(self, app: App) -> None:
        super().__init__(app, collisions=False)
        self._trainer: Child | None = None
        self._fraction, self._doing, self._forecast = 0.0, "Starting the trainer", ""
        self._advice: list[str] = []
        self._done = False
        self._model: int | None = None
        self._final_model: int | None = None
        self._flown = KDTree(np.vstack([self.air.stopped_at, *(trail.points for trail in self.trails)]))

    @property
    def title(self) -> str:
        return f"Train AI ({'done' if self._done else 'training'}, {self._pilots_line().lower()})"

    def update(self, pressed: set[int], seconds: float) -> None:
        if self._done and Key.KEY_ENTER in pressed:
            self.app.show(FlyScreen)
            return
        super().update(pressed, seconds)
        # A trainer that was stopped a moment ago still holds the model folder.
        if not self._trainer and not self.app.saving:
            saves = self.app.saves
            self._trainer = self.app.start("train", "--data", saves.flights, "--model", saves.model, "--stdio")
        for event in self._trainer.poll() if self._trainer else []:
            if not self._done:
                self._hear(event)
        if self.autopilot.model != self._model:
            # A new checkpoint shouldn't be judged by planes that the last one got lost.
            self._model, self.crashes = self.autopilot.model, 0
            self.air.flying &= self._flown.query(self.air.planes.position)[0] <= _LOST
        if self._done and self._model == self._final_model and not self.own_flights:
            self.own_flights = OwnFlights(self.app.saves, self.app.hud.say)

    def draw(self, seconds: float) -> None:
        self.draw_view(self.watched, seconds, by_hand=False, trails=True)
        hud, inner = self.app.hud, _WIDTH - 28
        notes = [(self._doing, SOFT), (self._forecast, WHITE), *((sentence, GOLD) for sentence in self._advice[::-1])]
        paragraphs = [(hud.wrap(text, inner, 14), colour) for text, colour in notes if text]
        while len(paragraphs) > 1 and sum(len(lines) for lines, _ in paragraphs) > _MOST_LINES:
            paragraphs.pop()

        x, y = MARGIN + 14, MARGIN + 62
        hud.panel(MARGIN, MARGIN, _WIDTH, 96 + sum(18 * len(lines) + 7 for lines, _ in paragraphs))
        hud.text("Pilots trained" if self._done else "Training", x, MARGIN + 12, 20, bold=True)
        hud.text(f"{self._fraction:.0%}", x + inner, MARGIN + 14, 18, align=1)
        hud.bar(x, MARGIN + 42, inner, self._fraction, GREEN if self._done else GOLD)
        for lines, colour in paragraphs:
            for line in lines:
                hud.text(line, x, y, 14, colour)
                y += 18
            y += 7
        hud.text(self._pilots_line(), x, y + 6, 14, bold=True)
        hud.text(f"{self.crashes} crashed", x + inner, y + 6, 14, SOFT, align=1)
        leave = [("Enter", "fly with them"), ("Esc", "menu")] if self._done else [("Esc", "stop; progress is kept")]
        hud.keys([("Tab", "next pilot"), *leave])

    def _pilots_line(self) -> str:
        return "Untrained pilots" if self.autopilot.model is None else f"Checkpoint {self.autopilot.model}"

    def _hear(self, event: Message) -> None:
        match event["type"]:
            case "progress":
                self._fraction, self._doing = event["fraction"], event["message"]
            case "warning":
                self._advice.append(event["message"])
            case "forecast":
                self._forecast = event["message"]
            case "done":
                self._done, self._fraction, self._doing = True, 1.0, event["message"]
                self._final_model = event["model"]
            case "error":
                raise Problem(event["code"], event["message"])
