"""Trial flights in the fitted physics, as in a game: with gusts, whole-number controls and late replies."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Bools, Floats, Ints
from mockingbird_ml.flight.atlas import Atlas
from mockingbird_ml.flight.motion import STEP
from mockingbird_ml.flight.physics import Physics
from mockingbird_ml.flight.states import States
from mockingbird_ml.games.flight import Scale
from mockingbird_ml.games.game import Game
from mockingbird_ml.games.geometry import length
from mockingbird_ml.runtime.dither import Dither

Steer = Callable[[States, Floats, Ints, Ints | None], Floats]
"""Planes, their observations, their waypoints and the rows that are lost -> the odds of each action."""

WORST_OFFSET = 7.0
"""Margins. One plane that is lost altogether must not outweigh all the others."""
EASING = 3.0
"""Some games let a control move only so far in a second. Smooth hands hide that from the logs, but dither meets it."""


@dataclass(frozen=True)
class Trial:
    """A row for each glance, about a step apart, and a column for each plane."""

    position: Floats  # (glances, planes, 3)
    off_line: Floats  # (glances, planes), in margins
    spin: Floats  # (glances, planes), unlike the player's, as a share of their usual spin
    controls: Floats  # (glances, planes, controls)
    ordinary: Bools  # (planes,), flown in the physics as fitted; the others had eased controls

    @property
    def error(self) -> Floats:
        """(planes,): how unlike the player each flew."""
        return (np.minimum(self.off_line, WORST_OFFSET) + self.spin / 2).mean(0)


def fly(
    atlas: Atlas,
    physics: Physics,
    units: Scale,
    game: Game,
    steer: Steer,
    planes: States,
    seconds: float,
    rng: np.random.Generator,
) -> Trial:
    count, glance = len(planes), max(round(STEP / physics.tick), 1)
    memory = np.zeros((count, 1), FLOAT32)
    dither = Dither(game)
    marks = dither.first_marks(count, rng)
    usual_spin = max(float(length(atlas.waypoints.spin).mean()), 0.05)
    weather = rng.integers(len(physics.misses), size=count)
    two_ticks_late = np.arange(count)[:, None] % 4 == 0
    ordinary = np.arange(count) % 4 != 1
    travel = np.where(ordinary, np.inf, EASING * physics.tick)[:, None] * (np.ptp(game.action_values, axis=0) + 1e-9)
    held = last = before_last = planes.controls
    rows = []
    with np.errstate(all="ignore"):
        for tick in range(round(seconds / physics.tick)):
            obs = planes.observe(units)
            at, lost = atlas.routes.follow(obs, memory, rng)
            reply = game.action_values[dither.draw(steer(planes, obs, at, lost), marks)]
            if tick % glance == 0:
                line = atlas.waypoints[at]
                off_line = length(planes.offset_from(line)) / atlas.passes.margin
                rows.append((planes.position, off_line, length(planes.spin - line.spin) / usual_spin, reply))
                gusts = physics.misses.take(weather + tick // glance, axis=0, mode="wrap")
            held = np.where(two_ticks_late, before_last, last).clip(held - travel, held + travel)
            planes = _bounded(physics.step(planes, held, gusts), physics)
            last, before_last = reply, last
    position, off_line, spin, controls = map(np.array, zip(*rows, strict=True))
    return Trial(position, off_line, spin, controls, ordinary)


def _bounded(planes: States, physics: Physics) -> States:
    """Far from what the logs show, the fitted physics can run away."""
    np.clip(planes.velocity_local, -5 * physics.envelope.cruise, 5 * physics.envelope.cruise, out=planes.velocity_local)
    np.clip(planes.spin, -30, 30, out=planes.spin)
    return planes
