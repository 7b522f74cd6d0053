"""Record a Flight."""

import math

import numpy as np
import pyray as rl
from pyray import KeyboardKey as Key

from mockingbird_ml.recordings.recording import Ending
from mockingbird_ml.sandbox.window.air import PLAYER_COLOUR, TRACK, WORLD, Air
from mockingbird_ml.sandbox.window.app import App
from mockingbird_ml.sandbox.window.cockpit import Stick, Tape
from mockingbird_ml.sandbox.window.hud import GREEN, MARGIN, RED, SOFT, clock, counted
from mockingbird_ml.sandbox.window.island_screen import FLYING_KEYS, IslandScreen


class RecordScreen(IslandScreen):
    captures_mouse = True

    def __init__(self, app: App) -> None:
        super().__init__(app, Air(1))
        self.air.colours[0] = PLAYER_COLOUR
        self.air.spawn(0)
        self._tape: Tape | None = None
        self._swept = 0.0  # radians round the island's centre
        self._laps = 0
        self.track = TRACK

    @property
    def title(self) -> str:
        state = "recording" if self._tape else "ready" if self.air.flying[0] else "crashed"
        return f"Record a Flight ({state})"

    def update(self, pressed: set[int], seconds: float) -> None:
        if Key.KEY_X in pressed:
            too_short = self._tape is not None and not self._finish("quit")
            if not too_short:
                self.app.hud.say(self.app.saves.set_last_flight_aside())
            self.trails = self.app.saves.trails()
            self.air.spawn(0)
        elif Key.KEY_W in pressed and not self._tape:
            self.air.spawn(0)
            self.stick, self._tape = Stick(), Tape(self.app.saves.new_flight("flight"))
            self._swept, self._laps = 0.0, 0
        self.read_stick(seconds)

    def step(self) -> None:
        if not self._tape and self.air.flying[0]:
            return  # waiting at the spawn point
        before = self.air.planes
        if self._tape:
            self._tape.add((WORLD.observe(before)[0], self.stick.controls, True))
        grounded, _ = self.air.step(self.stick.controls[None])
        if grounded[0]:
            self._finish("crash")
        elif self._tape:
            self._count_laps(*(complex(*planes.position[0, ::2]) for planes in (before, self.air.planes)))

    def draw(self, seconds: float) -> None:
        hud = self.app.hud
        self.draw_view(0, seconds, by_hand=True, trails=True)
        if self._tape:
            self.draw_instruments(0)
            hud.panel(MARGIN, MARGIN, 210, 78)
            rl.draw_circle_v((MARGIN + 20, MARGIN + 21), 6, RED)
            hud.text("Recording", MARGIN + 34, MARGIN + 12, 18, bold=True)
            hud.text(clock(self._tape.seconds), MARGIN + 196, MARGIN + 12, 18, align=1)
            status = f"{counted(self._laps, 'lap')}: ready to train" if self._laps else "Fly once round the island"
            hud.text(status, MARGIN + 14, MARGIN + 38, 14, GREEN if self._laps else SOFT)
            hud.bar(MARGIN + 14, MARGIN + 59, 182, abs(self._swept) / math.tau - self._laps)
        elif self.air.flying[0]:
            hud.banner(
                f"Hold {hud.key_names.get('W', 'W')} to fly",
                "One lap is enough. Follow the hoops, or find a way of your own.",
            )
        else:
            hud.banner("Crashed", "Press W to fly again. The pilots won't copy your last few seconds.")
        hud.keys(
            [
                *FLYING_KEYS,
                ("X", "set this flight aside" if self._tape else "set last flight aside"),
                ("Esc", "save and leave"),
            ]
        )

    def close(self) -> None:
        if self._finish("quit"):
            self.app.hud.say("Your flight is saved.", seconds=3)

    def _finish(self, ending: Ending) -> bool:
        tape, self._tape = self._tape, None
        saved = tape is not None and tape.close(ending)
        self.trails = self.app.saves.trails()
        return saved

    def _count_laps(self, before: complex, after: complex) -> None:
        self._swept += float(np.angle(after * before.conjugate()))
        if abs(self._swept) >= (self._laps + 1) * math.tau:
            self._laps += 1
            self.app.hud.say("Lap complete! Press Esc and train your pilots, or fly on.", seconds=6)
