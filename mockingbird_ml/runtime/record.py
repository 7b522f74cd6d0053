"""How a pilot was trained. It travels with the pilot, and flying never reads it."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Forecast:
    """What the player is told at the end of training."""

    message: str
    advice: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)  # plain values, which the `forecast` event also carries


@dataclass(frozen=True)
class PracticeFigures:
    steps: int
    exam_steps: int = 0  # of the last exam that it passed
    reward_per_life: float | None = None  # in that exam


@dataclass(frozen=True)
class TrainingRecord:
    method: str = ""  # "recovery" or "plain" from `train`, "table" or "network" from `practice`
    job: str = ""  # changes whenever training could come out differently
    recordings: str = ""  # their fingerprint
    complete: bool = True  # false part of the way through a training
    exams: list[list[float]] = field(default_factory=list)  # the step and the error of each
    forecast: Forecast | None = None
    practice: PracticeFigures | None = None
    fell_back: str | None = None  # why the physics could not be fitted, if plain cloning was used for that reason

    @property
    def cloned(self) -> bool:
        return self.method in ("recovery", "plain")

    @property
    def practised(self) -> bool:
        return self.method in ("table", "network")
