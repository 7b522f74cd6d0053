"""What a checkpoint holds."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats
from mockingbird_ml.games.flight import Scale
from mockingbird_ml.games.game import Game
from mockingbird_ml.runtime.obedience import AS_LEARNED
from mockingbird_ml.runtime.record import TrainingRecord


class Policy(Protocol):
    """A dataclass of plain arrays that scores a game's actions and sets its analogue controls."""

    @property
    def memory_size(self) -> int:
        """How many numbers each plane keeps between requests. They are zeros when it spawns."""

    def outputs(self, obs: Floats, memory: Floats, rng: np.random.Generator) -> Floats:
        """(n, features) -> (n, actions + analogue controls): the scores, then the values, which may be out of range.

        Updates `memory`, (n, memory_size), in place.
        """


@dataclass(frozen=True, eq=False)
class Pilot:
    game: Game
    policy: Policy
    scale: Scale | None = None  # that the policy expects its observations in
    obedience: float = AS_LEARNED  # unless the game asks for another
    dithered: bool = False  # draws are spread evenly over time; only for scores that are sums over the controls
    name: str | None = None  # for people, such as that of the player
    course: str | None = None  # that it was trained on
    lap_seconds: float | None = None  # on that course
    record: TrainingRecord = field(default_factory=TrainingRecord)

    def __post_init__(self) -> None:
        if not (isinstance(self.obedience, int | float) and self.obedience >= 1):
            raise ValueError("the obedience must be at least 1")
        obs = np.zeros((1, len(self.game.features)), FLOAT32)
        outputs = self.policy.outputs(obs, self.blank_memory(1), np.random.default_rng(0))
        if outputs.shape != (1, self.game.output_count) or outputs.dtype != FLOAT32 or not np.isfinite(outputs).all():
            raise ValueError("the arrays do not fit the game")

    def blank_memory(self, planes: int) -> Floats:
        return np.zeros((planes, self.policy.memory_size), FLOAT32)
