"""What the training loop needs of a way to learn."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from mockingbird_ml.arrays import Floats, Ints
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.pilot import Policy


@dataclass(frozen=True)
class Schedule:
    """Training goes in rounds, each ending in an exam. Steps decide everything, never the clock, so a seed repeats."""

    hidden: tuple[int, ...]
    batch: int
    rounds: tuple[int, ...]  # the steps in each
    rate: float  # at the start of a round; it falls to nothing by the end
    patience: int  # rounds without a better exam before giving up
    decays: tuple[float, ...] = ()  # of the weights in each round, for each unit of the rate
    noise: float = 0.0  # added to the inputs, in units of their spread
    least_spread: float = 0.0  # as a share of an input's range, so that one that is rarely on is not blown up


@dataclass(frozen=True)
class Ensemble:
    """Several networks that learn side by side, and are then joined into one that gives their mean score.

    Each lesson is kept from one member, who can be examined on it. So every lesson is both taught and held out.
    """

    members: int
    kept_from: Ints  # (n,): a member for each lesson
    weights: Floats  # (n,): of each lesson
    usual: Floats  # (labels' width,): fixed scores and then analogue values, to which the members add their opinions
    spreads: Floats  # (analogue controls,): the unit of each one's opinions and errors; 0 if it never moved
    whole_actions: bool  # the labels score whole actions, so that controls that go together are learned as such


@dataclass(frozen=True)
class Lessons:
    inputs: Floats  # (n, the network's inputs)
    labels: Floats  # (n, sum of branches), soft; for an ensemble, the analogue controls' values follow
    ensemble: Ensemble | None = None


class Exam(NamedTuple):
    error: float  # lower is better
    good_enough: bool = False


@dataclass(frozen=True)
class Verdict:
    """What to tell the player at the end."""

    message: str
    advice: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)  # plain values, for the `forecast` event and the checkpoint


class Method(Protocol):
    name: str
    dithered: bool  # whether its pilots' draws are spread evenly over time; see `Pilot`
    schedule: Schedule
    lessons: Lessons

    def policy(self, network: Network) -> Policy: ...

    def examine(self, network: Network) -> Exam: ...

    def verdict(self, network: Network) -> Verdict: ...
