"""Birds that practise through the pipe, and the test of what they have learned."""

from collections.abc import Iterator

import numpy as np

from mockingbird_ml.arrays import Bools, Floats, Ints
from mockingbird_ml.protocol.frames import Message
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.sandbox.clients import Child
from mockingbird_ml.sandbox.flappy.birds import Birds

UNSEEN = 2**40
"""Added to a seed, so that no practice has met the same pipes."""


def practise(practice: Child, birds: Birds) -> Iterator[Message]:
    """Play tick after tick with a `practice` that is ready, and yield each reply."""
    rewards: Floats = np.zeros(len(birds.y))
    died: Bools = np.zeros(len(birds.y), bool)
    while True:
        ended = died.astype(int).tolist()
        practice.send({"type": "step", "obs": birds.observe().tobytes(), "rewards": rewards.tolist(), "ended": ended})
        reply = practice.receive()
        rewards, died = birds.step(np.array(reply["actions"]))
        birds.hatch(died)
        yield reply


def play_games(pilot: Pilot, games: int, cap: int, seed: int = 0, kind: type[Birds] = Birds) -> Ints:
    """The pipes that the pilot's best actions pass in each of some unseen games."""
    birds, memory, rng = kind(games, UNSEEN + seed), pilot.blank_memory(games), np.random.default_rng(seed)
    pipes, alive = np.zeros(games, int), np.ones(games, bool)
    while alive.any() and pipes.max() < cap:
        _, died = birds.step(pilot.policy.outputs(birds.observe(), memory, rng).argmax(1))
        alive &= ~died
        np.copyto(pipes, birds.pipes, where=alive)
    return pipes


def pipes_and_crashes(pilot: Pilot, count: int = 500, ticks: int = 1500) -> tuple[int, int]:
    """A quick measure of a pilot of any skill: many birds for a short while, each starting again when it crashes."""
    birds, memory, rng = Birds(count, UNSEEN), pilot.blank_memory(count), np.random.default_rng(0)
    pipes = crashes = 0
    for _ in range(ticks):
        _, died = birds.step(pilot.policy.outputs(birds.observe(), memory, rng).argmax(1))
        pipes, crashes = pipes + int(birds.pipes[died].sum()), crashes + int(died.sum())
        birds.hatch(died)
        memory[died] = 0
        if crashes >= 4 * count:
            break
    return pipes + int(birds.pipes.sum()), crashes
