"""What the training loop needs of a way to learn."""

from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.pilot import Pilot, Policy
from mockingbird_ml.runtime.record import Forecast
from mockingbird_ml.training.ensemble import Ensemble

Learned = TypeVar("Learned", Network, Ensemble, contravariant=True)
"""What a student has learned, as `weights` and `biases`."""


@dataclass(frozen=True)
class Schedule:
    """Training goes in rounds, each ending in an exam. Steps decide everything, never the clock, so a seed repeats."""

    batch: int
    rounds: tuple[int, ...]  # the steps in each
    rate: float  # at the start of a round; it falls to nothing by the end
    patience: int  # rounds without a better exam before giving up
    at_once: int = 250  # steps in one call to TensorFlow: enough to hide the call's cost, few enough to stop promptly
    decays: tuple[float, ...] = ()  # of the weights in each round, for each unit of the rate
    clip: float | None = None  # the longest gradient


class Student(Protocol):
    """A Keras model, and what it is to learn."""

    model: Any
    lesson_count: int

    def loss(self, rows: Any) -> Any:
        """The mean over these lessons."""

    def network(self) -> Any:
        """The model as it stands, in plain arrays: its method's `Learned`."""


class Method(Protocol[Learned]):
    name: str
    dithered: bool  # whether its pilots' draws are spread evenly over time; see `Pilot`
    schedule: Schedule
    lap_seconds: float | None

    def student(self) -> Student: ...

    def policy(self, network: Learned, /) -> Policy: ...

    def examine(self, network: Learned, /) -> float:
        """The error, of which less is better."""

    def forecast(self, network: Learned, /) -> Forecast: ...

    def loses_to(self, network: Learned, served: Pilot, /) -> bool:
        """Whether pilots that were finished earlier do clearly better."""
