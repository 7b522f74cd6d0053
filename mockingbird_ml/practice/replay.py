"""What the agents have lived through, and the returns that follow from it."""

from typing import Any, NamedTuple

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Bools, Floats, Ints

GOING, DIED, CUT_OFF = 0, 1, 2
SAVED_BYTES = 2**24


class Stretches(NamedTuple):
    """Runs of steps, each of one agent. They go on from one life into the next."""

    inputs: Floats  # (length + 1, n, width): the last only says where the last action led
    actions: Ints  # (length + 1, n)
    rewards: Floats  # (length, n)
    ended: Ints  # (length, n)
    known: Bools  # (length, n): false from where the outcome has not been told


class Replay:
    """A ring of steps, each pointing to the same agent's next. A step whose outcome is unknown points to itself."""

    def __init__(self, capacity: int, width: int) -> None:
        self._inputs = np.zeros((capacity, width), FLOAT32)
        self._actions = np.zeros(capacity, np.int32)
        self._rewards = np.zeros(capacity, FLOAT32)
        self._ended = np.zeros(capacity, np.int8)
        self._following = np.zeros(capacity, np.int32)
        self.capacity, self._added = capacity, 0

    def __len__(self) -> int:
        return min(self._added, self.capacity)

    @property
    def largest_reward(self) -> float:
        return float(np.abs(self._rewards[: len(self)]).max(initial=0))

    def add(self, inputs: Floats, actions: Ints) -> Ints:
        """Returns the new steps' places."""
        places = np.arange(self._added, self._added + len(actions)) % self.capacity
        self._inputs[places], self._actions[places], self._following[places] = inputs, actions, places
        self._added += len(actions)
        return places

    def conclude(self, places: Ints, rewards: Floats, ended: Ints, following: Ints) -> None:
        self._rewards[places], self._ended[places], self._following[places] = rewards, ended, following

    def stretches(self, starts: Ints, length: int) -> Stretches:
        places = np.empty((length + 1, len(starts)), np.intp)
        places[0] = starts
        for step in range(length):
            places[step + 1] = self._following[places[step]]
        acted = places[:-1]
        inputs = self._inputs.take(places, axis=0)
        return Stretches(inputs, self._actions[places], self._rewards[acted], self._ended[acted], acted != places[1:])

    def state(self) -> list[Any]:
        """The newest steps, few enough to save in a moment."""
        count = min(len(self), SAVED_BYTES // (self._inputs[0].nbytes + 16))
        first = self._added - count
        places = np.arange(first, self._added) % self.capacity
        following = (self._following[places] - first % self.capacity) % self.capacity
        return [self._inputs[places], self._actions[places], self._rewards[places], self._ended[places], following]

    def restore(self, state: list[Any]) -> None:
        """Into a new ring, which may be smaller."""
        inputs, actions, rewards, ended, following = (array[-self.capacity :] for array in state)
        self.conclude(self.add(inputs, actions), rewards, ended, following - (len(state[0]) - len(inputs)))


def returns(stretches: Stretches, values: Floats, discount: float, trace: float) -> Floats:
    """(length + 1, n, actions) -> (length, n): what each action turned out to be worth, by Watkins's Q(lambda)."""
    by_action = np.ascontiguousarray(np.moveaxis(values, 2, 0))  # NumPy is slow along a short last axis
    best = by_action.max(0)
    greedy = np.take_along_axis(by_action, stretches.actions[None], 0)[0] == best
    going = stretches.ended == GOING
    # A life that was cut off would have gone on. Its last sight is the nearest that we have to where it went.
    ahead = np.where(going, best[1:], best[:-1] * (stretches.ended == CUT_OFF))
    worth = stretches.rewards + discount * ahead
    # What came after a worse action says nothing about the best one.
    shares = (going[:-1] & stretches.known[1:] & greedy[1:-1]) * np.float32(discount * trace)
    for step in reversed(range(len(shares))):
        worth[step] += shares[step] * (worth[step + 1] - best[step + 1])
    return worth


def pick_surprising(surprises: Floats, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Prioritised replay: picks in proportion to surprise, with weights that undo the preference on average.

    A good agent's steps are nearly all as expected, and its few mistakes would otherwise be lost among them.
    """
    chances = surprises.astype(float) + (0.3 * surprises.mean() or 1)
    chances /= chances.sum()
    picked = np.searchsorted(chances.cumsum()[:-1], (np.arange(count) + rng.random()) / count)
    return picked, (1 / (chances[picked] * len(chances))).astype(FLOAT32)
