"""Several small networks that are examined one by one, and served as one Network that gives their mean.

Each member has a ReLU layer, then a layer clipped to -1..1, then its opinion of each output. The clipping bounds the
opinions, so that a situation far from any recorded one cannot make a pilot absurdly sure of itself.
"""

from dataclasses import dataclass

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats, Ints
from mockingbird_ml.runtime.network import Network


@dataclass(frozen=True, eq=False)
class Ensemble:
    """It takes unscaled features, and scores whole actions."""

    weights: list[Floats]  # three of (members, inputs, units)
    biases: list[Floats]  # two of (members, units), and then the `usual` outputs

    @property
    def usual(self) -> Floats:
        """(outputs,): the player's habits, whatever the frame. The members add their opinions to these."""
        return self.biases[-1]

    def opinions(self, obs: Floats, asked: Ints) -> Floats:
        """(n, features), (n,) -> (n, outputs): that of one member on each row."""
        (first, second, last), (first_bias, second_bias, _) = self.weights, self.biases
        opinions = np.empty((len(obs), len(self.usual)), FLOAT32)
        for member in range(len(first)):
            units = np.maximum(obs[asked == member] @ first[member] + first_bias[member], 0)
            opinions[asked == member] = (units @ second[member] + second_bias[member]).clip(-1, 1) @ last[member]
        return opinions

    def joined(self, confidences: Floats) -> Network:
        """One ReLU network that gives the usual outputs, plus the members' mean opinion times each one's confidence."""
        (first, second, last), (first_bias, second_bias, usual) = self.weights, self.biases
        members = len(first)
        # clip(x, -1, 1) = relu(x + 1) - relu(x - 1) - 1, where the last term is a unit that is always on.
        second = np.concatenate([second, second, 0 * second[:, :, :1]], axis=2)
        second_bias = np.hstack([second_bias + 1, second_bias - 1, np.ones((members, 1), FLOAT32)])
        last = np.concatenate([last, -last, -last.sum(1, keepdims=True)], axis=1) / members * confidences
        # Each member's units feed only its own.
        apart = np.eye(members, dtype=FLOAT32)[:, None, :, None] * second[:, :, None]
        weights = [np.hstack(list(first)), apart.reshape(first_bias.size, -1), np.vstack(list(last))]
        return Network(weights, [first_bias.ravel(), second_bias.ravel(), usual])
