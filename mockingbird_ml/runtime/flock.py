"""A pilot at the controls of many planes, each with a memory of its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mockingbird_ml.arrays import FLOAT32, LARGEST_VALUE, Bools, Floats, Ints, finite_rows
from mockingbird_ml.games.flight import Scale
from mockingbird_ml.games.game import Game
from mockingbird_ml.runtime.dither import Dither
from mockingbird_ml.runtime.obedience import BEST_ACTION, draw, odds, probabilities
from mockingbird_ml.runtime.pilot import Pilot

BLOCK = 512
"""Rows scored at once: few enough to stay in the CPU's cache."""
REMEMBERED = 2**14
"""Planes that are absent from requests keep their memory until at least this many others have come and gone."""
MASKED = np.float32(-1e30)
"""A score below any other. Minus infinity would make NaN at an obedience of 1."""


class Decision(NamedTuple):
    actions: Ints
    analogue: Floats  # (n, analogue controls), within their ranges
    probabilities: Floats | None  # (n, actions), after obedience
    invalid: list[int]  # rows that were not finite

    def sampled_controls(self, game: Game) -> Floats:
        """(n, controls): the drawn actions' values, and the analogue ones."""
        return game.join_controls(game.action_values[self.actions], self.analogue)

    def mean_controls(self, game: Game) -> Floats:
        """(n, controls): the same, averaged over the probabilities, which must have been asked for."""
        assert self.probabilities is not None
        return game.within_reach(game.join_controls(self.probabilities @ game.action_values, self.analogue))


class Flock:
    def __init__(self, pilot: Pilot, rng: np.random.Generator) -> None:
        self.pilot, self.rng = pilot, rng
        self._dither = Dither(pilot.game) if pilot.dithered else None
        self._ranges = pilot.game.limits[:, pilot.game.analogue]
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
        allowed: Bools | None = None,
        with_probabilities: bool = False,
    ) -> Decision:
        """Draw an action for each float32 row of `obs`. Without `planes`, row k is plane k.

        `allowed`, (n, actions), must leave each row at least one.
        """
        pilot, count = self.pilot, len(obs)
        if scale and pilot.scale and scale != pilot.scale:
            obs = obs * scale.factors(pilot.scale, obs.shape[1])
        memory = self._recall(range(count) if planes is None else planes, reset)
        obedience = pilot.obedience if obedience is None else obedience
        if np.vdot(obs, obs) <= LARGEST_VALUE**2:
            return self._decide(obs, memory, obedience, allowed, with_probabilities)

        sound, actions = finite_rows(obs), pilot.game.action_count
        sound_memory = memory[sound]
        decision = self._decide(
            obs[sound], sound_memory, _for_rows(obedience, sound), _for_rows(allowed, sound), with_probabilities
        )
        memory[sound] = sound_memory
        idle = np.tile(pilot.game.idle_outputs, (count, 1))
        chances, analogue = _odds(idle[:, :actions], BEST_ACTION, allowed), idle[:, actions:]
        drawn = chances.argmax(1)
        drawn[sound], analogue[sound] = decision.actions, decision.analogue
        if with_probabilities:
            chances[sound] = decision.probabilities
        return Decision(drawn, analogue, chances if with_probabilities else None, np.flatnonzero(~sound).tolist())

    def _decide(
        self, obs: Floats, memory: Floats, obedience: float | Floats, allowed: Bools | None, with_probabilities: bool
    ) -> Decision:
        if len(obs) > BLOCK:
            parts = [
                self._decide(obs[b], memory[b], _for_rows(obedience, b), _for_rows(allowed, b), with_probabilities)
                for b in (slice(start, start + BLOCK) for start in range(0, len(obs), BLOCK))
            ]
            actions, values, chances, _ = zip(*parts, strict=True)
            return Decision(
                np.concatenate(actions), np.vstack(values), np.vstack(chances) if with_probabilities else None, []
            )
        policy, count = self.pilot.policy, self.pilot.game.action_count
        outputs = policy.outputs(obs, memory[:, : policy.memory_size], self.rng)
        chosen, analogue = _odds(outputs[:, :count], obedience, allowed), outputs[:, count:]
        drawn = self._dither.draw(chosen, memory[:, policy.memory_size :]) if self._dither else draw(chosen, self.rng)
        if allowed is not None:  # rounding can carry a draw past the last action that has odds
            drawn = np.where(allowed[np.arange(len(obs)), drawn], drawn, chosen.argmax(1))
        if analogue.size:
            analogue = analogue.clip(self._ranges[0], self._ranges[1])
        return Decision(drawn, analogue, probabilities(chosen) if with_probabilities else None, [])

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


def _odds(scores: Floats, obedience: float | Floats, allowed: Bools | None) -> Floats:
    return odds(scores, obedience) if allowed is None else odds(np.where(allowed, scores, MASKED), obedience) * allowed


def _for_rows(option: Any, rows: slice | Bools) -> Any:
    """An option is an array with an entry for each row, or else it holds for all of them."""
    return option[rows] if isinstance(option, np.ndarray) else option
