"""Planes flown by `serve`. The game never waits for it: each plane holds its controls until a newer reply comes."""

from dataclasses import replace

import numpy as np

from mockingbird_ml.arrays import Bools, Floats, Ints
from mockingbird_ml.games.flight import FLIGHT
from mockingbird_ml.games.geometry import unit
from mockingbird_ml.problems import Problem
from mockingbird_ml.sandbox.bodies import UP, Bodies
from mockingbird_ml.sandbox.clients import Child, act, controls_in
from mockingbird_ml.sandbox.window.air import WORLD, Air

MOST_PILOTS = 48
_BETWEEN_LAUNCHES = 0.36  # seconds
_WRECKED_FOR = 1.8

# Pilots who learned one lap all hold one line, and would fly in single file into each other. So each is told that it is
# a few metres from where it is, and flies a lane of its own, a little above the player's.
_LANES = np.array([(right, up) for up in (4, 9, 14, 19) for right in (-4, 12, -12, 4)])[np.arange(MOST_PILOTS) * 5 % 16]


def _lane_offsets(rows: Ints, planes: Bodies) -> Floats:
    right, up = _LANES[rows].T
    return right[:, None] * np.cross(UP, unit(planes.velocity)) + up[:, None] * UP


class Flock:
    """The first `size` rows of `air`."""

    def __init__(self, air: Air, service: Child, size: int) -> None:
        self.air, self.size, self._service = air, size, service
        self.controls = np.tile([1.0, 0, 0, 0], (len(air.flying), 1))
        self.obedience: float | None = None  # the model's own
        self.model: int | None = None
        self.ready = False
        self.crashes = self.collisions = 0
        self._rng = np.random.default_rng()
        self._asked: Ints | None = None
        self._fresh = np.zeros_like(air.flying)
        self._down_for = np.full(len(air.flying), _WRECKED_FOR)

    @property
    def aloft(self) -> Ints:
        return np.flatnonzero(self.air.flying[: self.size])

    def resize(self, size: int) -> None:
        self.size = min(max(size, 1), MOST_PILOTS)
        self.air.flying[self.size : MOST_PILOTS] = False

    def recall(self, rows: Bools) -> None:
        """Take planes out of the air, to be launched again."""
        self.air.flying[: self.size] &= ~rows[: self.size]

    def restart(self, row: int) -> None:
        """Have a pilot forget its route, and carry on from wherever its plane is."""
        self._fresh[row] = True

    def prepare(self) -> None:
        """Settle this tick's `controls`, which the caller may then overrule before `fly`."""
        self._listen()
        self._launch()
        self._ask()

    def fly(self, spare: int | None = None) -> tuple[Bools, Bools]:
        """As `Air.step`. Planes that have flown out of sight are recalled, but for the row to `spare`."""
        grounded, collided = self.air.step(self.controls)
        self.crashes += int(grounded[: self.size].sum())
        self.collisions += int(collided[: self.size].sum())
        self._down_for = np.where(grounded | collided, 0, self._down_for + WORLD.tick)
        self.recall(self.air.out_of_sight & (np.arange(len(grounded)) != spare))
        return grounded, collided

    def _listen(self) -> None:
        for message in self._service.poll():
            if message["type"] == "ready":
                self.ready = True
            elif message["type"] == "actions":
                assert self._asked is not None
                self.controls[self._asked], self.model = controls_in(message, len(self._asked)), message["model"]
            elif message["code"] == "no_model":
                # A pilot who has learned nothing finds every action as good as any other.
                self.controls[: self.size] = self._rng.choice(FLIGHT.action_values, self.size)
            else:
                raise Problem(message["code"], message["message"])
            self._asked = None

    def _launch(self) -> None:
        waiting = np.flatnonzero((~self.air.flying & (self._down_for >= _WRECKED_FOR))[: self.size])
        if self.ready and len(waiting) and (self.air.age[self.air.flying] >= _BETWEEN_LAUNCHES).all():
            row = int(waiting[0])
            self.air.spawn(row, _lane_offsets(waiting[:1], self.air.start)[0])
            self.controls[row], self._fresh[row] = (1, 0, 0, 0), True

    def _ask(self) -> None:
        rows = self.aloft
        if self._asked is not None or not len(rows):
            return
        extras = {} if self.obedience is None else {"obedience": self.obedience}
        planes, reset = self.air.planes[rows], rows[self._fresh[rows]]
        obs = WORLD.observe(replace(planes, position=planes.position - _lane_offsets(rows, planes)))
        self._service.send(act(obs, pilots=rows.tolist(), reset=reset.tolist(), scale=vars(WORLD.scale), **extras))
        self._asked, self._fresh[rows] = rows, False
