"""The first screen."""

from collections.abc import Callable
from dataclasses import dataclass

import pyray as rl
from pyray import KeyboardKey as Key

from mockingbird_ml.sandbox.flappy.playing import FlappyScreen
from mockingbird_ml.sandbox.window.app import App, Screen
from mockingbird_ml.sandbox.window.flying import FlyScreen
from mockingbird_ml.sandbox.window.friends_screen import FriendsScreen
from mockingbird_ml.sandbox.window.hud import FAINT, GOLD, NIGHT, SOFT, WHITE, Colour, clock, counted
from mockingbird_ml.sandbox.window.island_screen import trail_ribbons
from mockingbird_ml.sandbox.window.racing import RaceScreen
from mockingbird_ml.sandbox.window.recording import RecordScreen
from mockingbird_ml.sandbox.window.tag import TagScreen
from mockingbird_ml.sandbox.window.training import TrainScreen

_LEFT, _TOP, _WIDTH, _HEIGHT, _GAP = 36, 104, 348, 44, 5
_DIM: Colour = (150, 168, 188, 255)


@dataclass(frozen=True)
class MenuItem:
    label: str
    note: str  # for a mode that can't work yet, what to do first
    screen: Callable[[App], Screen] | None


class Menu(Screen):
    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._confirming = False
        self._mouse = app.hud.mouse
        self._look()

    def _look(self) -> None:
        saves = self.app.saves
        self._trails, self._was_saving = saves.trails(), self.app.saving
        flights, pilots, news = len(saves.flight_files()), saves.has_pilots, saves.has_new_flights
        flown = clock(sum(trail.seconds for trail in self._trails))
        if not flights:
            train_note = "Record a flight first"
        elif pilots and news:
            train_note = "There are new flights to learn from"
        else:
            train_note = "Watch the pilots learn, in seconds"
        first = "Train the AI first" if flights else "Record a flight, then train the AI"
        with_pilots = [
            MenuItem("Fly with AI", "Join the flock, or correct a pilot", FlyScreen),
            MenuItem("Race", "Beat your pilots, on ever new courses", RaceScreen),
            MenuItem("Tag", "They chase you. How long can you last?", TagScreen),
            MenuItem("Friends", "Send your pilot, and race theirs", FriendsScreen),
        ]
        self._entries = [
            MenuItem(
                "Record a Flight",
                f"{counted(flights, 'flight')} so far, {flown} in the air"
                if flights
                else "One lap of the island is enough",
                RecordScreen,
            ),
            MenuItem("Train AI on Recorded Flights", train_note, TrainScreen if flights else None),
            *(entry if pilots else MenuItem(entry.label, first, None) for entry in with_pilots),
            MenuItem("Flappy Bird", "Play, then watch a flock learn from rewards", FlappyScreen),
        ]
        self._chosen = 1 if news else 3 if pilots else 0  # the natural next step

    def update(self, pressed: set[int], seconds: float) -> None:
        hud, saves = self.app.hud, self.app.saves
        if self._was_saving and not self.app.saving:
            chosen = self._chosen
            self._look()
            self._chosen = chosen
        x, y = mouse = hud.mouse
        under = int((y - _TOP) // (_HEIGHT + _GAP))
        pointing = _LEFT <= x <= _LEFT + _WIDTH and 0 <= under < len(self._entries)
        clicked = pointing and rl.is_mouse_button_pressed(rl.MouseButton.MOUSE_BUTTON_LEFT)
        if clicked or (pointing and mouse != self._mouse):
            self._chosen = under
        self._mouse = mouse
        self._chosen = (self._chosen + (Key.KEY_DOWN in pressed) - (Key.KEY_UP in pressed)) % len(self._entries)
        numbers = [k for k in range(len(self._entries)) if Key.KEY_ONE + k in pressed]

        if self._confirming and (pressed or clicked):
            self._confirming = False
            if Key.KEY_Y in pressed:
                hud.say(
                    "The trainer is still saving. Try again in a moment." if self.app.saving else saves.clean_slate()
                )
                self._look()
        elif numbers or clicked or pressed & {Key.KEY_ENTER, Key.KEY_KP_ENTER, Key.KEY_SPACE}:
            self._open(numbers[0] if numbers else self._chosen)
        elif Key.KEY_X in pressed:
            hud.say(saves.set_last_flight_aside())
            self._look()
        elif Key.KEY_C in pressed:
            self._confirming = True
        elif Key.KEY_Q in pressed:
            self.app.leaving = True

    def draw(self, seconds: float) -> None:
        hud, scene = self.app.hud, self.app.scene
        scene.camera.circle(rl.get_time(), seconds)
        scene.draw([], trail_ribbons(self._trails, scene.camera.eye))
        rl.draw_rectangle_rec((0, 0, 2 * _LEFT + _WIDTH, hud.height), (*NIGHT[:3], 222))
        hud.text("Mockingbird", _LEFT, 20, 48, bold=True)
        hud.text("Fly one lap. Then fly with pilots who learned it.", _LEFT + 2, 73, 16, GOLD)

        for k, entry in enumerate(self._entries):
            y, lit = _TOP + k * (_HEIGHT + _GAP), k == self._chosen and entry.screen
            ink = NIGHT if lit else WHITE if entry.screen else _DIM
            hud.panel(
                _LEFT,
                y,
                _WIDTH,
                _HEIGHT,
                GOLD if lit else FAINT if entry.screen or k == self._chosen else (255, 255, 255, 16),
            )
            hud.text(str(k + 1), _LEFT + 24, y + 11, 22, ink, bold=True, align=0.5)
            hud.text(entry.label, _LEFT + 46, y + 6, 17, ink, bold=True)
            hud.text(entry.note, _LEFT + 46, y + 25, 13, SOFT if ink == WHITE else ink)

        hud.path(f"Kept in {self.app.saves.root}", _LEFT, hud.height - 86, _WIDTH, lines=2)
        hud.keys([("X", "set last flight aside"), ("C", "clean slate"), ("Q", "quit")], centre=_LEFT + _WIDTH / 2)
        if self._confirming:
            rl.draw_rectangle_rec((0, 0, hud.width, hud.height), (0, 0, 0, 150))
            hud.banner(
                "Start with a clean slate?",
                "Y moves your flights and pilots aside; nothing is deleted. Any other key cancels.",
                NIGHT,
                top=hud.height / 2 - 60,
            )

    def _open(self, number: int) -> None:
        self._chosen, entry = number, self._entries[number]
        if entry.screen:
            self.app.show(entry.screen)
        else:
            self.app.hud.say(f"{entry.note}.")
