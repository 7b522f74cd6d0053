"""A practised Q network, which sees the present frame and a few before it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.runtime.network import Network


@dataclass(frozen=True, eq=False)
class Window:
    network: Network  # takes the present frame and then the past ones, newest first
    past: int  # frames

    @property
    def memory_size(self) -> int:
        return memory_size(len(self.network.weights[0]) // (self.past + 1), self.past)

    def outputs(self, obs: Floats, memory: Floats, rng: np.random.Generator) -> Floats:
        return self.network(slide(obs, memory))


def memory_size(features: int, past: int) -> int:
    """A 1 once the agent has seen a frame, and then its past frames. With no past frames there is no memory."""
    return 1 + features * past if past else 0


def slide(obs: Floats, memory: Floats) -> Floats:
    """(n, features) -> (n, features * (1 + past)), and moves `memory` on. A life's first frame is also its past."""
    if not memory.shape[1]:
        return obs
    if not memory[:, 0].all():
        new = memory[:, 0] == 0
        memory[new, 1:] = np.tile(obs[new], (memory.shape[1] - 1) // obs.shape[1])
        memory[:, 0] = 1
    frames = np.concatenate([obs, memory[:, 1:]], axis=1)
    memory[:, 1:] = frames[:, : -obs.shape[1]]
    return frames
