"""A screen with pilots in the air, one of whom the camera follows."""

from pyray import KeyboardKey as Key

from mockingbird_ml.arrays import Bools
from mockingbird_ml.sandbox.window.air import WORLD, Air
from mockingbird_ml.sandbox.window.app import App
from mockingbird_ml.sandbox.window.flock import MOST_PILOTS, Flock
from mockingbird_ml.sandbox.window.island_screen import IslandScreen
from mockingbird_ml.sandbox.window.own_flights import OwnFlights

PILOTS = 16
_LINGER = 1.2  # seconds that the camera stays on a crash


class FlockScreen(IslandScreen):
    def __init__(self, app: App, collisions: bool) -> None:
        # The row after the pilots' is the player's own plane.
        super().__init__(app, Air(MOST_PILOTS + 1, collisions))
        self.flock = Flock(self.air, app.start("serve", "--model", app.saves.model), PILOTS)
        # Late to launch and in the top lane, so that the others are in view. The camera waits for it.
        self.watched, self._missing_for = PILOTS - 4, -4.0
        self.own_flights: OwnFlights | None = None

    def update(self, pressed: set[int], seconds: float) -> None:
        aloft = self.flock.aloft
        self._missing_for = 0 if self.air.flying[self.watched] else self._missing_for + seconds * bool(len(aloft))
        if len(aloft) and Key.KEY_TAB in pressed:
            self.watched = int(aloft[aloft.searchsorted(self.watched, side="right") % len(aloft)])
        elif len(aloft) and self._missing_for > _LINGER:
            self.watched = int(aloft[self.air.age[aloft].argmin()])

    def step(self) -> None:
        self.flock.prepare()
        self.fly()

    def fly(self, by_hand: int | None = None) -> tuple[Bools, Bools]:
        """As `Flock.fly`, with the pilots' own flights recorded."""
        flock = self.flock
        # A crash at another obedience would say nothing of the pilots as they were trained.
        piloted = self.air.flying & (flock.model is not None and flock.obedience is None)
        if by_hand is not None:
            piloted[by_hand] = False
        obs = WORLD.observe(self.air.planes)
        grounded, collided = flock.fly(spare=by_hand)
        if self.own_flights:
            self.own_flights.add(piloted, obs, flock.controls, grounded)
        return grounded, collided

    def close(self) -> None:
        if self.own_flights:
            self.own_flights.close()
