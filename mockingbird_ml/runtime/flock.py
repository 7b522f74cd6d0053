"""A pilot at the controls of many planes, each with a memory of its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mockingbird_ml.arrays import FLOAT32, LARGEST_VALUE, Bools, Floats, Ints, finite_rows
from mockingbird_ml.games.flight import Scale
from mockingbird_ml.runtime.dither import Dither
from mockingbird_ml.runtime.obedience import draw, odds, probabilities
from mockingbird_ml.runtime.pilot import Pilot

BLOCK = 512
"""Rows scored at once: few enough to stay in the CPU's cache."""
REMEMBERED = 2**14
"""Planes that are absent from requests keep their memory until at least this many others have come and gone."""


class Decision(NamedTuple):
    actions: Ints
    probabilities: Floats | None  # (n, actions), after obedience
    invalid: list[int]  # rows that were not finite


class Flock:
    def __init__(self, pilot: Pilot, rng: np.random.Generator) -> None:
        self.pilot, self.rng = pilot, rng
        self._dither = Dither(pilot.game) if pilot.dithered else None
        self._planes: Sequence[int] = range(0)  # of the last request
        self._memory = self._fresh_memory(0)  # theirs, row by row: the policy's, then the dither's
        self._absent: dict[int, bytes] = {}
        self._long_absent: dict[int, bytes] = {}

    def act(
        self,
        obs: Floats,
        *,
        planes: Sequence[int] | None = None,
        reset: Sequence[int] | None = None,
        obedience: float | Floats | None = None,
        scale: Scale | None = None,
        with_probabilities: bool = False,
    ) -> Decision:
        """Draw an action for each float32 row of `obs`. Without `planes`, row k is plane k."""
        pilot, count = self.pilot, len(obs)
        if scale and pilot.scale and scale != pilot.scale:
            obs = obs * scale.factors(pilot.scale, obs.shape[1])
        memory = self._recall(range(count) if planes is None else planes, reset)
        obedience = pilot.obedience if obedience is None else obedience
        if np.vdot(obs, obs) <= LARGEST_VALUE**2:
            return self._decide(obs, memory, obedience, with_probabilities)

        sound = finite_rows(obs)
        sound_memory = memory[sound]
        decision = self._decide(obs[sound], sound_memory, _for_rows(obedience, sound), with_probabilities)
        memory[sound] = sound_memory
        actions = np.full(count, pilot.game.idle_action)
        actions[sound] = decision.actions
        chances = None
        if with_probabilities:
            chances = np.zeros((count, pilot.game.action_count), FLOAT32)
            chances[:, pilot.game.idle_action] = 1
            chances[sound] = decision.probabilities
        return Decision(actions, chances, np.flatnonzero(~sound).tolist())

    def _decide(self, obs: Floats, memory: Floats, obedience: float | Floats, with_probabilities: bool) -> Decision:
        if len(obs) > BLOCK:
            blocks = [slice(start, start + BLOCK) for start in range(0, len(obs), BLOCK)]
            parts = [self._decide(obs[b], memory[b], _for_rows(obedience, b), with_probabilities) for b in blocks]
            actions, chances, _ = zip(*parts, strict=True)
            return Decision(np.concatenate(actions), np.vstack(chances) if with_probabilities else None, [])
        policy = self.pilot.policy
        chosen = odds(policy.scores(obs, memory[:, : policy.memory_size], self.rng), obedience)
        drawn = self._dither.draw(chosen, memory[:, policy.memory_size :]) if self._dither else draw(chosen, self.rng)
        return Decision(drawn, probabilities(chosen) if with_probabilities else None, [])

    def _recall(self, planes: Sequence[int], reset: Sequence[int] | None) -> Floats:
        """The planes' memories, row by row. Games mostly ask about the same planes each time, which costs nothing."""
        if not self._memory.shape[1]:
            return self._fresh_memory(len(planes))
        if planes != self._planes:
            if len(self._absent) > REMEMBERED:
                self._long_absent, self._absent = self._absent, {}
            self._absent.update(zip(self._planes, _rows_as_bytes(self._memory), strict=True))
            fresh = zip(planes, _rows_as_bytes(self._fresh_memory(len(planes))), strict=True)
            kept = bytearray().join(self._absent.pop(p, b"") or self._long_absent.pop(p, new) for p, new in fresh)
            rows = np.frombuffer(kept, FLOAT32).reshape(-1, self._memory.shape[1])
            self._planes, self._memory = planes, rows.copy("F")  # columns are what the maths runs along
        if reset:
            spawned = set(reset)
            new = [row for row, plane in enumerate(planes) if plane in spawned]
            self._memory[new] = self._fresh_memory(len(new))
            for plane in spawned:
                self._absent.pop(plane, None)
                self._long_absent.pop(plane, None)
        return self._memory

    def _fresh_memory(self, planes: int) -> Floats:
        blank = self.pilot.blank_memory(planes)
        return np.hstack([blank, self._dither.first_marks(planes, self.rng)]) if self._dither else blank


def _rows_as_bytes(table: Floats) -> list[bytes]:
    return list(np.ascontiguousarray(table).view(f"V{4 * table.shape[1]}").ravel().tolist())


def _for_rows(obedience: float | Floats, rows: slice | Bools) -> float | Floats:
    return obedience[rows] if isinstance(obedience, np.ndarray) else obedience
