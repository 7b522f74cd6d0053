"""The window, its loop, and what a screen is."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pyray as rl
from pyray import KeyboardKey as Key

from mockingbird_ml.problems import Problem
from mockingbird_ml.sandbox.clients import Child
from mockingbird_ml.sandbox.window import gamepad
from mockingbird_ml.sandbox.window.display import open_window
from mockingbird_ml.sandbox.window.friends import add_friend
from mockingbird_ml.sandbox.window.hud import Hud
from mockingbird_ml.sandbox.window.saves import Saves
from mockingbird_ml.sandbox.window.scene import Scene

_LONGEST_FRAME = 0.1  # after a hitch the game slows for a moment, and never leaps into a mountain


class Screen:
    """One thing that the window can show. Esc closes it, and a Problem raised in it is shown on the menu."""

    captures_mouse = False
    tick = 0.02

    def __init__(self, app: App) -> None:
        self.app = app

    @property
    def title(self) -> str:
        """For the title bar."""
        return "Menu"

    def update(self, pressed: set[int], seconds: float) -> None:
        """Once a frame, with the keys that went down since the last."""

    def step(self) -> None:
        """Once every `tick` seconds, whatever the frame rate."""

    def draw(self, seconds: float) -> None:
        """Once a frame."""

    def meet_friends(self) -> None:
        """After files were dropped on the window."""

    def close(self) -> None:
        """Save. The app closes the screen's child processes."""


class App:
    def __init__(self, saves: Saves, home: type[Screen], invert_mouse: bool = False) -> None:
        open_window()
        self.saves, self.invert_mouse, self.hud, self.scene = saves, invert_mouse, Hud(), Scene()
        self.since_step = 0.0  # seconds, by which drawing runs ahead of the physics
        self.leaving = False
        self._home, self._title, self._captured = home, "", False
        self._children: list[Child] = []
        self._ending: list[Child] = []
        self.screen = home(self)

    def start(self, *arguments: str | Path) -> Child:
        """Run a Mockingbird command until this screen closes."""
        self._children.append(Child(*arguments))
        return self._children[-1]

    def serve(self, *friends: Path) -> Child:
        """The player's pilots are model 0."""
        return self.start("serve", *(part for model in (self.saves.model, *friends) for part in ("--model", model)))

    @property
    def saving(self) -> bool:
        """Whether a command of an earlier screen is still saving its work, and so holds its folder."""
        self._ending = [child for child in self._ending if child.running]
        return bool(self._ending)

    def show(self, screen: Callable[[App], Screen]) -> None:
        self._close_screen()
        self.screen = screen(self)

    def run(self) -> None:
        try:
            while not rl.window_should_close() and not self.leaving:
                self.frame()
        finally:
            self.close()

    def frame(self, seconds: float | None = None) -> None:
        """Take input, advance and draw once. Time passes as on the clock, unless `seconds` says otherwise."""
        seconds = min(rl.get_frame_time(), _LONGEST_FRAME) if seconds is None else seconds
        # The queue holds even a tap that began and ended within one frame.
        keys, buttons = set(iter(rl.get_key_pressed, 0)), gamepad.pressed()
        pressed = keys | buttons
        if pressed:
            self.hud.key_names = gamepad.NAMES if buttons else {}
        dropped = _dropped_files()
        news = " ".join(add_friend(self.saves, path) for path in dropped)
        try:
            if dropped:
                self.screen.meet_friends()
            if Key.KEY_ESCAPE in pressed and not isinstance(self.screen, self._home):
                self.show(self._home)
            else:
                self.screen.update(pressed, seconds)
            if dropped:
                self.hud.say(news, seconds=8)
            self.since_step += seconds
            while self.since_step >= self.screen.tick:
                self.since_step -= self.screen.tick
                self.screen.step()
        except Problem as problem:
            with suppress(Problem):  # saving may well fail in the same way
                self._close_screen()
            self.screen = self._home(self)
            self.hud.say(str(problem), seconds=15)
        self.draw(seconds)

    def draw(self, seconds: float) -> None:
        if self.screen.captures_mouse != self._captured:
            self._captured = self.screen.captures_mouse
            (rl.disable_cursor if self._captured else rl.enable_cursor)()
        title = f"Mockingbird: {self.screen.title}"
        if title != self._title:
            rl.set_window_title(title)
            self._title = title
        rl.begin_drawing()
        rl.clear_background(rl.BLACK)
        self.hud.begin()
        self.screen.draw(seconds)
        self.hud.end(seconds)
        rl.end_drawing()

    def close(self) -> None:
        try:
            self._close_screen()
        finally:
            rl.close_window()
            for child in self._ending:
                child.wait()

    def _close_screen(self) -> None:
        screen, self.screen = self.screen, Screen(self)
        for child in self._children:
            child.close()
        self._ending, self._children = self._ending + self._children, []
        self.hud.say("")
        screen.close()


def _dropped_files() -> list[Path]:
    if not rl.is_file_dropped():
        return []
    files = rl.load_dropped_files()
    paths = [Path(os.fsdecode(rl.ffi.string(files.paths[k]))) for k in range(files.count)]
    rl.unload_dropped_files(files)
    return paths
