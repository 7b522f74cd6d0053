"""Race your pilots, and your friends'."""

from functools import partial
from itertools import count
from typing import Any

import numpy as np
from pyray import KeyboardKey as Key

from mockingbird_ml.arrays import Bools
from mockingbird_ml.sandbox.race import GATES, RACE_LAPS, TRACK_ROUTE, Standings, island_track
from mockingbird_ml.sandbox.window.air import WRECKED_FOR
from mockingbird_ml.sandbox.window.app import App
from mockingbird_ml.sandbox.window.contest import PLAYER, Contest
from mockingbird_ml.sandbox.window.friends import friends_of
from mockingbird_ml.sandbox.window.hud import GOLD, GREEN, MARGIN, SOFT, WHITE, Colour, stopwatch

RACERS = PLAYER + 1
# The pace and the variety of the player's own pilots. Friends' pilots always race as at "Even".
LEVELS = {"Easy": (0.88, 1.0), "Even": (0.97, 0.7), "Hard": (1.02, 0.3)}
_BIRDS = "Wren Swift Lark Finch Kite Tern Robin Heron Egret Raven Pipit Crane Stork Ibis Dove"
_RUN_UP = 55.0  # metres before its hoop, at least, that a plane is put back


class RaceScreen(Contest):
    choices = (("← →", "level"), ("N", "new course"), ("↑ ↓", "course"))

    def __init__(self, app: App, course: int = 1, level: str = "Even") -> None:
        self.course, self.level, self._newcomers = course, level, False
        friends = friends_of(app.saves, app.hud.say)
        # Friends start just ahead of the player, where their names are seen.
        self._models = np.r_[np.zeros(PLAYER - len(friends), dtype=int), 1 : len(friends) + 1, 0]
        self._names = [*_BIRDS.split()[: PLAYER - len(friends)], *(friend.name for friend in friends), "You"]
        super().__init__(app, collisions=True, friends=[friend.path for friend in friends])
        self.labels = {row: self._names[row] for row in np.flatnonzero(self._models).tolist()}

    @property
    def title(self) -> str:
        return f"Race ({self.phase}, {self._record}, {self.level.lower()})"

    @property
    def _record(self) -> str:
        return f"course {self.course}"

    @property
    def _place(self) -> int:
        return self.standings.order.tolist().index(PLAYER) + 1

    def meet_friends(self) -> None:
        """`serve` is given its pilots when it starts, so a newcomer needs a new one. A race under way goes on."""
        self._newcomers = True

    def line_up(self) -> None:
        super().line_up()
        track = self.track = island_track(self.course)
        self.standings, self.next_hoop, self._mishap = Standings(track, RACERS), 0, ""
        self.autopilot.tell(track.route)
        self.air.spawn(np.arange(RACERS), track.grid(RACERS))

    def update(self, pressed: set[int], seconds: float) -> None:
        if self._newcomers and self.phase == "ready":
            self.app.show(partial(RaceScreen, course=self.course, level=self.level))
            return
        if self.phase in ("ready", "results"):
            levels, before = list(LEVELS), (self.course, self.level)
            harder = (Key.KEY_RIGHT in pressed) - (Key.KEY_LEFT in pressed)
            self.level = levels[(levels.index(self.level) + harder) % len(levels)]
            self.course = max(self.course + (Key.KEY_UP in pressed) - (Key.KEY_DOWN in pressed), 1)
            if Key.KEY_N in pressed:
                self.course = next(n for n in count(self.course + 1) if f"course {n}" not in self.records)
            if (self.course, self.level) != before:
                self.line_up()
        super().update(pressed, seconds)

    def orders(self) -> dict[str, Any]:
        pace, variety = np.where(self._models, np.c_[list(LEVELS["Even"])], np.c_[list(LEVELS[self.level])])
        return {"routes": np.full(RACERS, TRACK_ROUTE), "models": self._models, "pace": pace, "variety": variety}

    def referee(self, wrecked: Bools) -> None:
        air, standings = self.air, self.standings
        missed = standings.update(air.planes, air.flying)
        air.withdraw(missed)
        if missed[PLAYER] or wrecked[PLAYER]:
            self._mishap = "Missed the hoop" if missed[PLAYER] else "Crashed"
        if len(rows := np.flatnonzero(~air.flying & (air.down_for >= WRECKED_FOR))):
            short = standings.to_go[rows].clip(_RUN_UP, standings.track.spacing)
            air.spawn(rows, standings.track.before(standings.passed[rows], short, rows))
            self.autopilot.restart(rows)
        self.next_hoop = int(standings.passed[PLAYER]) % GATES
        if self.phase == "flying":
            if (best := float(standings.best_laps[PLAYER])) < self.records.get(self._record, np.inf):
                self.keep_record(self._record, best)
            if standings.finished[PLAYER]:
                self.phase = "results"

    def draw_phase(self) -> None:
        hud, standings = self.app.hud, self.standings
        record = stopwatch(self.records.get(self._record, np.nan))
        if self.phase == "ready":
            figures = {"Level": self.level, "Laps": str(RACE_LAPS), "Your best lap": record}
            hud.card("The island lap" if self.course == 1 else f"Course {self.course}", figures)
            new = "Your pilots were never trained on these hoops." if self.course > 1 else "Pass through every hoop."
            hud.banner("Race your pilots", new)
        elif self.phase == "results":
            self._draw_results(record)
        else:
            crossings = standings.crossings[PLAYER]
            lap = max(int(np.isfinite(crossings).sum()), 1)
            figures = {
                f"Lap {lap} of {RACE_LAPS}": stopwatch(np.nan_to_num(standings.seconds - crossings[lap - 1])),
                "New best lap!" if self.new_record else "Best lap": record,
            }
            top = hud.card(f"{_ordinal(self._place)} of {RACERS}", figures, size=30, width=190) + 8
            first = min(max(self._place - 3, 0), RACERS - 5)
            hud.panel(MARGIN, top, 190, 114)
            for k, row in enumerate(standings.order[first : first + 5].tolist()):
                self._draw_racer(row, first + k + 1, MARGIN + 14, top + 10 + 20 * k)
            if not self.air.flying[PLAYER]:
                hud.banner(self._mishap, "Back on the course in a moment")

    def _draw_results(self, record: str) -> None:
        hud, standings, place = self.app.hud, self.standings, self._place
        x, y = MARGIN + 22, MARGIN + 16
        hud.panel(MARGIN, MARGIN, 420, 452)
        hud.text("You win!" if place == 1 else f"You came {_ordinal(place)}", x, y, 30, GOLD, bold=True)
        hud.text(f"Course {self.course}, {self.level.lower()}", x + 376, y + 12, 14, SOFT, align=1)
        best = f"A new best lap: {record}" if self.new_record else f"Your best lap here is still {record}"
        hud.text(best, x, y + 38, 15, GREEN if self.new_record else SOFT)
        for heading, right in (("Race", 290), ("Best lap", 376)):
            hud.text(heading, x + right, y + 72, 13, SOFT, align=1)
        times, laps = standings.times, standings.best_laps
        for k, row in enumerate(standings.order.tolist()):
            top = y + 92 + 20.5 * k
            colour = self._draw_racer(row, k + 1, x, top)
            hud.text(stopwatch(times[row]), x + 290, top, 14, colour, align=1)
            hud.text(stopwatch(laps[row]), x + 376, top, 14, colour, align=1)

    def _draw_racer(self, row: int, place: int, x: float, y: float) -> Colour:
        hud, colour = self.app.hud, GOLD if row == PLAYER else GREEN if self._models[row] else WHITE
        hud.text(str(place), x + 16, y, 14, SOFT, align=1)
        hud.text(self._names[row], x + 26, y, 14, colour, bold=colour != WHITE)
        return colour


def _ordinal(place: int) -> str:
    return f"{place}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(place, 'th') }"
