"""The Keras model that a Learner fits, and the usual kind: one network."""

import itertools
from typing import Any, Protocol

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.game import Game
from mockingbird_ml.training.backend import load_keras


class Student(Protocol):
    model: Any

    def loss(self, inputs: Any, labels: Any, rows: Any) -> Any:
        """Summed over a batch. `rows` says which lessons these are."""

    def layers(self) -> tuple[list[Floats], list[Floats]]:
        """The kernels and biases of one ReLU network that scores whole actions."""


class Single:
    """It scores each control's values. An action's score is the sum of its parts' scores."""

    def __init__(self, game: Game, sizes: list[int], rng: np.random.Generator) -> None:
        """`sizes` are those of the inputs and the hidden layers."""
        keras, _ = load_keras()
        self._game, outputs = game, len(game.action_parts)
        hidden = [keras.layers.Dense(size, "relu") for size in sizes[1:]]
        self.model = keras.Sequential([keras.Input((sizes[0],)), *hidden, keras.layers.Dense(outputs)])
        self.model.set_weights(first_weights([*sizes, outputs], rng))

    def loss(self, inputs: Any, labels: Any, rows: Any) -> Any:
        return cross_entropy(self.model(inputs), labels, self._game.branches)

    def layers(self) -> tuple[list[Floats], list[Floats]]:
        *hidden, kernel, bias = self.model.get_weights()
        parts = self._game.action_parts
        return [*hidden[0::2], kernel @ parts], [*hidden[1::2], bias @ parts]


def cross_entropy(scores: Any, labels: Any, branches: tuple[int, ...]) -> Any:
    """Summed over everything, with a softmax for each branch of the last axis."""
    _, tf = load_keras()
    log_chances = [tf.nn.log_softmax(branch) for branch in tf.split(scores, branches, axis=-1)]
    return -tf.reduce_sum(labels * tf.concat(log_chances, axis=-1))


def first_weights(sizes: list[int], rng: np.random.Generator) -> list[Floats]:
    arrays: list[Floats] = []
    for inputs, outputs in itertools.pairwise(sizes):
        arrays += [rng.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs)]
    return arrays
