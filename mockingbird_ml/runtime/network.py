"""The trained network, run in NumPy."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from mockingbird_ml.arrays import Floats

MOST_LAYERS, WIDEST_LAYER = 32, 2**14


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers with a ReLU between each two. Any scaling of the inputs is part of the first."""

    weights: list[Floats]
    biases: list[Floats]

    memory_size: ClassVar[int] = 0

    def __post_init__(self) -> None:
        """NumPy would broadcast a wrong shape, and a small file can hold a layer that takes gigabytes to run."""
        if not 0 < len(self.weights) <= MOST_LAYERS or not all(
            weights.shape[1:] == biases.shape and weights.ndim == 2 and max(weights.shape) <= WIDEST_LAYER
            for weights, biases in zip(self.weights, self.biases, strict=True)
        ):
            raise ValueError("the network's layers are too large, or do not fit each other")

    def __call__(self, inputs: Floats) -> Floats:
        """(n, inputs) -> (n, outputs). Inside, each plane is a column, so that NumPy's loops run along the planes."""
        *hidden, (last_weights, last_biases) = self._layers
        values = inputs.T
        for weights, floors in hidden:
            values = weights.dot(values)
            np.maximum(values, floors, out=values)
        values = last_weights.dot(values)
        values += last_biases
        return values.T

    @cached_property
    def _layers(self) -> list[tuple[Floats, Floats]]:
        """relu(x + b) is max(x, -b) + b, and the `+ b` can be left to the next layer's bias: one pass less in each."""
        layers, owed = [], np.zeros(len(self.weights[0]))
        for weights, biases in zip(self.weights, self.biases, strict=True):
            owed = owed @ weights + biases
            layers.append((np.ascontiguousarray(weights.T), -owed[:, None].astype(weights.dtype)))
        return [*layers[:-1], (layers[-1][0], -layers[-1][1])]

    def outputs(self, obs: Floats, memory: Floats, rng: np.random.Generator) -> Floats:
        return self(obs)
