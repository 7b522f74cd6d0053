"""The real window in this process, with time that passes only when asked to, however slow the machine is."""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context

import numpy as np
import pyray as rl
from PIL import ImageGrab

from mockingbird_ml.games.geometry import length
from mockingbird_ml.sandbox.player import Places
from mockingbird_ml.sandbox.window.air import TRACK
from mockingbird_ml.sandbox.window.app import App
from mockingbird_ml.sandbox.window.contest import PLAYER
from mockingbird_ml.sandbox.window.menu import Menu
from mockingbird_ml.sandbox.window.saves import Saves
from tests.processes import PATIENCE
from tests.window.driver import virtual_screen

# raylib's AutomationEventType, which its header leaves out.
KEY_UP, KEY_DOWN, PAD_CONNECT, PAD_UP, PAD_DOWN, PAD_AXIS = 1, 2, 9, 11, 12, 13


@contextmanager
def staged(folder):
    with virtual_screen() as screen:
        os.environ.update(screen)
        app = App(Saves(folder), Menu)
        try:
            yield Stage(app)
        finally:
            app.close()


def perform(play, folder, *arguments):
    """Call `play(stage, *arguments)` in a new process, since raylib's state outlasts its window."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_perform, play, folder, *arguments).result()


def _perform(play, folder, *arguments):
    with staged(folder) as stage:
        return play(stage, *arguments)


class Stage:
    def __init__(self, app):
        self.app = app

    @property
    def screen(self):
        return self.app.screen

    def send(self, kind, *numbers):
        rl.play_automation_event(rl.AutomationEvent(0, kind, [*numbers, 0, 0, 0][:4]))

    def press(self, key):
        for kind in (KEY_DOWN, KEY_UP):
            self.send(kind, key)
            self.app.frame(0)

    def pad(self, button=None, axes=()):
        """One frame with a gamepad plugged in, this button down, and the sticks' axes at these values."""
        self.send(PAD_CONNECT, 0)
        for other in range(1, 18):
            self.send(PAD_DOWN if other == button else PAD_UP, 0, other)
        for axis, value in enumerate(axes):
            self.send(PAD_AXIS, 0, axis, int(value * 32768))
        self.app.frame(0)

    def drop(self, *paths):
        """As GLFW tells raylib of files that are dropped on the window."""
        window = rl.glfw_get_current_context()
        tell = rl.rl.glfwSetDropCallback(window, rl.ffi.NULL)
        rl.rl.glfwSetDropCallback(window, tell)
        names = [rl.ffi.new("char[]", os.fsencode(path)) for path in paths]
        tell(window, len(names), rl.ffi.new("char *[]", names))
        self.app.frame(0)

    def script_the_player(self, **habits):
        """The scripted player takes the stick in a contest, and follows the line of its track, or of the usual lap."""
        world = (self.screen.track or TRACK).world.with_player(**habits)
        nearest = length(world.lines.points[0] - self.screen.air.planes.position[PLAYER]).argmin()
        places = Places(np.zeros(1, dtype=bool), np.array([nearest / world.lines.count]))
        player, screen = world.scripted_player(places, np.random.default_rng(0)), self.screen

        def step():
            screen.stick.controls = player(screen.air.planes[np.array([PLAYER])])[0]
            type(screen).step(screen)

        screen.step = step

    def run(self, seconds, until=lambda: False):
        """Without drawing. Each tick waits for the pilots' reply to the last."""
        for _ in range(round(seconds / self.screen.tick)):
            autopilot, deadline = self.screen.autopilot, time.monotonic() + PATIENCE
            while autopilot.listen() or autopilot.asked is not None or not autopilot.ready:
                assert time.monotonic() < deadline
                time.sleep(0.0003)
            self.screen.step()
            if until():
                return

    def picture(self, seconds=2.0):
        """The next frame, for which the camera has this long to move."""
        self.app.draw(seconds)
        return ImageGrab.grab(xdisplay=os.environ["DISPLAY"])
