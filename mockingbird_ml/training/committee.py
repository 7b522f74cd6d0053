"""Several small networks that learn as one Keras model and are served as one Network.

Each member has a ReLU layer, then a layer clipped to -1..1, then its opinion of each score. The clipping bounds the
opinions, so that a situation far from any recorded one cannot make a pilot absurdly sure of itself.
"""

from typing import Any

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats, Ints
from mockingbird_ml.games.game import Game
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.training.backend import load_keras
from mockingbird_ml.training.method import Committee
from mockingbird_ml.training.student import cross_entropy, first_weights


class Members:
    """A committee as a Student."""

    def __init__(self, game: Game, committee: Committee, sizes: list[int], rng: np.random.Generator) -> None:
        _, tf = load_keras()
        self._game, self._committee, self._parts = game, committee, game.action_parts
        if committee.whole_actions:  # each gets a score of its own, beside those of its parts
            self._parts = np.vstack([game.action_parts, np.eye(game.action_count)])
        self._taught = tf.constant(np.arange(committee.members)[:, None] != committee.kept_from, tf.float32)
        self.model = _keras_model([first_weights([*sizes, len(self._parts)], rng) for _ in range(committee.members)])

    def loss(self, inputs: Any, labels: Any, rows: Any) -> Any:
        _, tf = load_keras()
        scores, branches = self.model(inputs), self._game.branches
        if self._committee.whole_actions:
            scores, branches = scores @ self._parts.astype(FLOAT32), (self._game.action_count,)
        taught = tf.gather(self._taught, rows, axis=1)[:, :, None]
        return cross_entropy(scores + self._committee.usual, labels * taught, branches)

    def layers(self) -> tuple[list[Floats], list[Floats]]:
        (*hidden, last), biases = _joined(self.model.get_weights())
        usual = self._committee.usual
        return [*hidden, last @ self._parts], [*biases, usual if self._committee.whole_actions else usual @ self._parts]


def _keras_model(members: list[list[Floats]]) -> Any:
    """(n, inputs) -> (members, n, outputs), from each member's first kernels and biases."""
    keras, tf = load_keras()
    *hidden, last, _ = (np.stack(layer) for layer in zip(*members, strict=True))
    arrays = [*hidden, 0 * last]  # members start with no opinion

    class SideBySide(keras.layers.Layer):  # type: ignore[name-defined, misc]
        def __init__(self) -> None:
            super().__init__()
            self.arrays = [self.add_weight(array.shape, "zeros") for array in arrays]
            self.set_weights(arrays)

        def call(self, inputs: Any) -> Any:
            first, first_bias, second, second_bias, last = self.arrays
            units = tf.nn.relu(tf.matmul(inputs, first) + tf.expand_dims(first_bias, 1))
            units = tf.clip_by_value(tf.matmul(units, second) + tf.expand_dims(second_bias, 1), -1, 1)
            return tf.matmul(units, last)

    return SideBySide()


def _joined(arrays: list[Floats]) -> tuple[list[Floats], list[Floats]]:
    """The kernels and hidden biases of one ReLU network that gives the members' mean opinion."""
    first, first_bias, second, second_bias, last = arrays
    members = len(first)
    # clip(x, -1, 1) = relu(x + 1) - relu(x - 1) - 1, where the last term is a unit that is always on.
    second = np.concatenate([second, second, 0 * second[:, :, :1]], axis=2)
    second_bias = np.hstack([second_bias + 1, second_bias - 1, np.ones((members, 1))])
    last = np.concatenate([last, -last, -last.sum(1, keepdims=True)], axis=1)
    # Each member's units feed only its own.
    apart = np.eye(members)[:, None, :, None] * second[:, :, None]
    kernels = [np.hstack(list(first)), apart.reshape(first_bias.size, -1), np.vstack(list(last)) / members]
    return kernels, [first_bias.ravel(), second_bias.ravel()]


def opinions(network: Network, members: int, obs: Floats, asked: Ints) -> Floats:
    """(n, actions): what one member of a joined network, `asked[row]`, adds to the usual scores."""
    *hidden, last = network.weights
    units = np.maximum(Network(hidden, network.biases[:-1])(obs), 0)
    units *= np.repeat(np.arange(members), len(last) // members) == asked[:, None]
    return units @ last * members
