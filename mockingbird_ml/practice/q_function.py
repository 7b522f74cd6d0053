"""What the trainer needs of a way to learn the worth of actions."""

from typing import Any, NamedTuple, Protocol

from mockingbird_ml.arrays import Floats, Ints
from mockingbird_ml.runtime.pilot import Policy


class Lesson(NamedTuple):
    inputs: Floats
    actions: Ints
    targets: Floats  # what each action is now thought to be worth
    weights: Floats  # 1, or less for steps that were picked more often than their share


class QFunction(Protocol):
    """Inputs are (n, features * (1 + past)), as from `slide`. Values are in the game's own rewards."""

    @property
    def size(self) -> int:
        """How many numbers a checkpoint holds."""

    def values(self, inputs: Floats) -> Floats:
        """(n, actions): the discounted reward that each action is expected to lead to."""

    def learn(self, lesson: Lesson, steps: int) -> None:
        """Move the actions' values toward the targets, more gently as the `steps` of practice add up."""

    def forget_values(self) -> None:
        """Make every value 0 again."""

    def policy(self, gain: float = 1.0) -> Policy:
        """An agent that later learning leaves as it is. Its scores are the values times `gain`."""

    def state(self) -> dict[str, Any]: ...

    def restore(self, state: dict[str, Any]) -> None: ...
