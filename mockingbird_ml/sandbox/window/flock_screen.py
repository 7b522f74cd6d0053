"""A screen with pilots in the air, one of whom the camera follows."""

from dataclasses import replace

import numpy as np
from pyray import KeyboardKey as Key

from mockingbird_ml.arrays import Bools, Ints
from mockingbird_ml.sandbox.window.air import WORLD, WRECKED_FOR, Air
from mockingbird_ml.sandbox.window.app import App
from mockingbird_ml.sandbox.window.autopilot import Autopilot
from mockingbird_ml.sandbox.window.island_screen import IslandScreen
from mockingbird_ml.sandbox.window.own_flights import OwnFlights

FIRST_PILOTS, MOST_PILOTS = 16, 48
_BETWEEN_LAUNCHES = 0.3  # seconds
_LINGER = 1.2  # seconds that the camera stays on a crash


class FlockScreen(IslandScreen):
    def __init__(self, app: App, collisions: bool) -> None:
        # The row after the pilots' is the player's own plane.
        super().__init__(app, Air(MOST_PILOTS + 1, collisions))
        self.autopilot = Autopilot(self.air, app.serve(), optional=True)
        self.size, self.crashes, self.collisions = FIRST_PILOTS, 0, 0
        # Late to launch, so that the others are in view. The camera waits for it.
        self.watched, self._missing_for = FIRST_PILOTS - 4, -4.0
        self.own_flights: OwnFlights | None = None
        self._rng = np.random.default_rng()

    @property
    def aloft(self) -> Ints:
        return np.flatnonzero(self.air.flying[: self.size])

    def resize(self, size: int) -> None:
        self.size = min(max(size, 1), MOST_PILOTS)
        self.air.flying[self.size : MOST_PILOTS] = False

    def update(self, pressed: set[int], seconds: float) -> None:
        aloft = self.aloft
        self._missing_for = 0 if self.air.flying[self.watched] else self._missing_for + seconds * bool(len(aloft))
        if len(aloft) and Key.KEY_TAB in pressed:
            self.watched = int(aloft[aloft.searchsorted(self.watched, side="right") % len(aloft)])
        elif len(aloft) and self._missing_for > _LINGER:
            self.watched = int(aloft[self.air.age[aloft].argmin()])

    def step(self) -> None:
        self.steer()
        self.fly()

    def steer(self, by_hand: int | None = None) -> None:
        """Launch a plane if one is due, and settle this tick's controls."""
        air = self.air
        self.autopilot.listen()
        waiting = np.flatnonzero((~air.flying & (air.down_for >= WRECKED_FOR))[: self.size])
        if self.autopilot.ready and len(waiting) and (air.age[air.flying] >= _BETWEEN_LAUNCHES).all():
            air.spawn(waiting[:1], replace(air.start, position=air.start.position + self._rng.uniform(-8, 8, 3)))
            self.autopilot.restart(waiting[:1])
        self.autopilot.steer(by_hand, self.stick.controls, variety=1)

    def fly(self, by_hand: int | None = None) -> tuple[Bools, Bools]:
        """As `Air.step`, with the pilots' own flights recorded, and those that are out of sight recalled."""
        air, autopilot = self.air, self.autopilot
        piloted = air.flying & (np.arange(len(air.flying)) != by_hand)
        obs = WORLD.observe(air.planes)
        grounded, collided = air.step(autopilot.controls)
        self.crashes += int(grounded[: self.size].sum())
        self.collisions += int(collided[: self.size].sum())
        air.flying &= ~(piloted & air.out_of_sight)
        if self.own_flights:
            # A crash at another obedience would say nothing of the pilots as they were trained.
            as_trained = autopilot.model is not None and autopilot.obedience is None
            self.own_flights.add(piloted & as_trained, obs, autopilot.controls, grounded)
        return grounded, collided

    def close(self) -> None:
        if self.own_flights:
            self.own_flights.close()
