"""Tag: more and more pilots chase the player, whose clock runs only low over the island."""

from dataclasses import replace
from typing import Any

import numpy as np

from mockingbird_ml.arrays import Bools
from mockingbird_ml.games.geometry import length, unit
from mockingbird_ml.sandbox import island
from mockingbird_ml.sandbox.bodies import level_flight
from mockingbird_ml.sandbox.window.air import WORLD
from mockingbird_ml.sandbox.window.app import App
from mockingbird_ml.sandbox.window.contest import PLAYER, Contest
from mockingbird_ml.sandbox.window.hud import GOLD, GREEN, RED, WHITE, stopwatch

TAGGED, HIGHEST = 10.0, 70.0  # metres from a chaser, and above the ground
_FIRST_CHASERS, _BETWEEN_CHASERS = 2, 7.0
_QUICKENING = 0.003  # of their pace, each second
_ARRIVING = 260.0  # metres from the player


class TagScreen(Contest):
    def __init__(self, app: App) -> None:
        self._rng = np.random.default_rng()
        super().__init__(app, collisions=False)
        self.air.colours[:PLAYER] = np.array(RED[:3]) / 255

    @property
    def title(self) -> str:
        return f"Tag ({self.phase})"

    def line_up(self) -> None:
        super().line_up()
        self.score, self._ending = 0.0, ""
        self.air.spawn(PLAYER, replace(self.air.start, position=self.air.start.position - (0, 20, 0)))
        for row in range(_FIRST_CHASERS):
            self._send_in(row, np.pi + 0.5 * row - 0.25, 0.5 * _ARRIVING)

    def orders(self) -> dict[str, Any]:
        pace = np.full(PLAYER + 1, min(1 + self.seconds * _QUICKENING, 1.2))
        if self.phase == "results":
            return {"pace": pace}
        planes = self.air.planes
        target = np.r_[planes.position[PLAYER], planes.velocity[PLAYER]]
        # With no radius they give way to nobody.
        return {"pace": pace, "targets": np.tile(target, (PLAYER + 1, 1)), "radius": None, "obstacles": None}

    def referee(self, wrecked: Bools) -> None:
        if self.phase == "results":
            return
        air = self.air
        self.score += self.tick * (not self._out_of_bounds)
        gaps = length(air.planes.position[:PLAYER] - air.planes.position[PLAYER])
        tagged = air.flying[:PLAYER] & (gaps < TAGGED)
        if wrecked[PLAYER] or tagged.any():
            self.phase, self._ending = "results", "Tagged!" if tagged.any() else "Crashed!"
            if self.score > self.records.get("tag", 0):
                self.keep_record("tag", self.score)
        elif air.flying[:PLAYER].sum() < min(_FIRST_CHASERS + self.seconds // _BETWEEN_CHASERS, PLAYER):
            self._send_in(int(air.flying.argmin()), self._rng.uniform(-1.2, 1.2), _ARRIVING)

    def draw_phase(self) -> None:
        hud, air, best = self.app.hud, self.air, stopwatch(self.records.get("tag", np.nan))
        hud.card(stopwatch(self.score), {"Chasers": str(air.flying[:PLAYER].sum()), "Your best": best}, 30, 190)
        if self.phase == "ready":
            hud.banner("Tag", f"Keep away from the red planes, and under {HIGHEST:.0f} m.")
        elif self.phase == "results":
            lasted = f"You lasted {self.score:.1f} seconds.{' A new best!' * self.new_record}"
            hud.banner(self._ending, lasted, ink=GREEN if self.new_record else WHITE)
        elif self.phase == "flying":
            if self._out_of_bounds:
                hud.label(f"{self._out_of_bounds}: the clock has stopped", hud.width / 2, 24, 18, GOLD)
            # The camera looks ahead, so a ring round the plane shows where the near ones are, as on a map.
            offsets = (air.planes.position[:PLAYER] - air.planes.position[PLAYER])[air.flying[:PLAYER]]
            for offset in offsets[length(offsets) < _ARRIVING]:
                x, _, z = offset @ self.app.scene.camera.axes
                way, near = unit(np.array([x, -z])), 1 - length(offset) / _ARRIVING
                spot = np.array([hud.width / 2, hud.height / 2 + 60]) + way * (230, 140)
                hud.arrow(spot, way, 5 + 15 * near**2, RED)

    @property
    def _out_of_bounds(self) -> str:
        position = self.air.planes.position[PLAYER]
        if length(position[::2]) > island.HALF_WIDTH:
            return "Too far out"
        return "Too high" if WORLD.clearance(position) > HIGHEST else ""

    def _send_in(self, row: int, bearing: float, distance: float) -> None:
        """From this many radians off the player's course, above any ground in between."""
        player, (x, _, z) = self.air.planes.position[PLAYER], self.air.planes.velocity[PLAYER]
        bearing += np.arctan2(z, x)
        outwards = np.array([np.cos(bearing), 0, np.sin(bearing)])
        way = player + np.linspace(distance, 0.4 * distance, 8)[:, None] * outwards
        position = way[:1].copy()
        position[0, 1] += max(30 - WORLD.clearance(way).min(), 0)
        self.air.spawn(row, level_flight(position, -WORLD.vehicle.cruise * outwards[None]))
        self.autopilot.restart(row)
