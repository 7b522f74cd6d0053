"""Planes flown by `serve`. The game never waits for it: each plane holds its controls until a newer reply comes."""

from typing import Any

import numpy as np

from mockingbird_ml.arrays import Floats, Ints
from mockingbird_ml.games.flight import FLIGHT
from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol.frames import Message
from mockingbird_ml.sandbox.clients import Child, act, controls_in
from mockingbird_ml.sandbox.race import ground_of
from mockingbird_ml.sandbox.window.air import TRACK, WORLD, Air


class Autopilot:
    """Flies whatever is in the air, but for a plane in the player's hands. Pilots keep clear of each other and of that.

    If orders are `optional`, a model that cannot follow them flies without.
    """

    def __init__(self, air: Air, service: Child, optional: bool = False) -> None:
        self.air, self._service, self._optional = air, service, optional
        self.controls = np.tile([1.0, 0, 0, 0], (len(air.flying), 1))
        self.obedience: float | None = None  # the model's own
        self.model: int | None = None
        self.ready = False
        self.asked: Ints | None = None  # the rows of the request that awaits its reply
        self._rng = np.random.default_rng()
        self._fresh = np.zeros_like(air.flying)
        self._follows = True
        self.tell(ground_of(WORLD))

    def tell(self, message: Message) -> None:
        self._service.send(message | {"scale": vars(WORLD.scale)})

    def restart(self, rows: int | Ints | slice) -> None:
        """Have pilots forget their routes, and carry on from wherever their planes are."""
        self._fresh[rows], self.controls[rows] = True, (1, 0, 0, 0)

    def listen(self) -> None:
        for message in self._service.poll():
            if message["type"] == "ready":
                self.ready = True
            elif message["type"] == "actions":
                assert self.asked is not None
                self.controls[self.asked] = controls_in(message, len(self.asked))
                # A later checkpoint may follow orders where this one could not.
                self._follows |= self.model not in (None, message["model"])
                self.model = message["model"]
            elif message["type"] == "error":
                if not (self._optional and message["code"] in ("no_model", "cannot_follow")):
                    raise Problem(message["code"], message["message"])
                self._follows = message["code"] == "no_model"
                if message["code"] == "no_model":
                    # A pilot who has learned nothing finds every action as good as any other.
                    self.controls[:] = self._rng.choice(FLIGHT.action_values, len(self.controls))
            if "id" in message:
                self.asked = None

    def steer(self, by_hand: int | None, stick: Floats, **orders: Any) -> None:
        """Settle this tick's `controls`, and ask for the next. An order that is an array has an entry for each row."""
        planes, piloted, obstacles = self.air.planes, self.air.flying.copy(), []
        if by_hand is not None:
            self.controls[by_hand], piloted[by_hand] = stick, False
            if self.air.flying[by_hand]:
                # People are harder to foresee than pilots, and so get more room.
                obstacles = [*planes.position[by_hand].tolist(), *planes.velocity[by_hand].tolist(), 1.5 * TRACK.berth]
        rows = np.flatnonzero(piloted)
        if self.asked is not None or not len(rows):
            return
        orders = {"radius": TRACK.berth, "room": TRACK.room, "obstacles": obstacles or None} | orders
        extras = {
            key: value[rows].tolist() if isinstance(value, np.ndarray) else value for key, value in orders.items()
        }
        request = act(WORLD.observe(planes[rows]), id=1, pilots=rows.tolist(), reset=rows[self._fresh[rows]].tolist())
        self.tell(request | {"obedience": self.obedience} | (extras if self._follows else {}))
        self.asked, self._fresh[rows] = rows, False
