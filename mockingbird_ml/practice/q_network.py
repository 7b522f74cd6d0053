"""Deep Q-learning in Keras. Keras takes the gradient steps, and between lessons the network runs in NumPy."""

from typing import Any

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats
from mockingbird_ml.games.game import Game
from mockingbird_ml.practice.encoding import PiecewiseLinearEncoding, basis
from mockingbird_ml.practice.q_function import Lesson
from mockingbird_ml.practice.settings import PracticeSettings
from mockingbird_ml.problems import Problem
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.window import Window
from mockingbird_ml.training.backend import load_keras
from mockingbird_ml.training.descent import assign, descend, new_optimizer
from mockingbird_ml.training.outliers import pull_in
from mockingbird_ml.training.weights import first_weights

MOST_INPUTS = 2048
KNOTS_IN_ALL = 1024
"""A game with many features gets fewer knots for each."""
SETTLING_STEPS = 100_000
"""The rate has halved after this many steps, is a third after twice as many, and so on."""
TAILS = 0.001, 0.05
"""Left outside the knots of the features, and of their changes, where a respawn or a new target is a huge jump."""
LESSONS_BETWEEN_MEASURING = 8
EARLY_LESSONS = 100
"""Until then there is little to keep when the knots move, and the first weights' variety is worth more."""


class QNetwork:
    """It sees the present frame, and how each frame of the window differs from the one before it."""

    def __init__(self, game: Game, settings: PracticeSettings, rng: np.random.Generator) -> None:
        self._settings, self._rng, self._features = settings, rng, len(game.features)
        width = self._features * (1 + settings.past)
        if width > MOST_INPUTS:
            raise Problem(
                "too_large",
                f"The network takes at most {MOST_INPUTS:,} numbers, and the window of {1 + settings.past} frames "
                f"has {width:,}. Give the game fewer features, or use a smaller --past.",
            )
        knots = max(min(settings.knots, KNOTS_IN_ALL // self._features), 2)
        self._encodings = [
            PiecewiseLinearEncoding(np.zeros((self._features, knots))),
            PiecewiseLinearEncoding(np.zeros((width - self._features, 2))),
        ]
        self._differences = (np.eye(width) - np.eye(width, k=self._features)).astype(FLOAT32)
        # The outputs: the worth of the situation, what each control's values add, and what is left to each action.
        # So a lesson on one action also teaches the others that share its parts.
        parts = game.action_parts - game.action_parts.mean(1, keepdims=True)
        rest = [np.eye(game.action_count)] if len(game.controls) > 1 and game.action_count <= 256 else []
        self._outputs = np.vstack([np.ones(game.action_count), parts, *rest]).astype(FLOAT32)

        self._encoded = [
            len(encoding.knots) * basis(np.zeros(1), encoding.count).shape[1] for encoding in self._encodings
        ]
        sizes = [sum(self._encoded), *settings.hidden, len(self._outputs)]
        # As Keras has them, but the last two are in the game's own rewards.
        self._arrays: list[Floats] = [array.astype(FLOAT32) for array in first_weights(sizes, rng)]
        self._arrays[1] += rng.normal(0, 0.5, sizes[1])
        self._served = [array.copy() for array in self._arrays]
        self._lessons = self._lessons_of_values = 0
        self._moments = np.zeros(2)
        self.forget_values()
        self._optimizer, self._take_steps = _build(sizes, self._features, knots, settings.optimizer)

    @property
    def size(self) -> int:
        return sum(array.size for array in self._arrays)

    def values(self, inputs: Floats) -> Floats:
        return self._network(inputs)

    def learn(self, lesson: Lesson, steps: int) -> None:
        settings, (inputs, actions, targets, weights) = self._settings, lesson
        if self._lessons % LESSONS_BETWEEN_MEASURING == 0 or self._lessons < LESSONS_BETWEEN_MEASURING:
            self._measure(self._seen(pull_in(inputs)))
        self._lessons += 1
        self._lessons_of_values += 1
        mean, spread = self._scale_of(targets)
        if not spread:  # nothing has been rewarded yet
            return
        seen = self._seen(inputs)
        places = np.hstack([encoding.places(values) for encoding, values in zip(self._encodings, seen, strict=True)])
        order = np.resize(self._rng.permutation(len(actions)), (-(-len(actions) // settings.batch), settings.batch))
        rate = max(settings.rate / (1 + steps / SETTLING_STEPS), min(settings.last_rate, settings.rate))

        # PopArt: values keep their meaning while the scale moves, because the last layer moves the other way.
        offset = mean * np.eye(1, len(self._outputs), dtype=FLOAT32)[0]
        scaled = [*self._arrays[:-2], self._arrays[-2] / spread, (self._arrays[-1] - offset) / spread]
        batches = (
            places[order],
            self._outputs.T[actions[order]],
            (targets[order] - mean) / spread,
            weights[order].astype(FLOAT32),
        )
        scaled = [array.numpy() for array in self._take_steps(scaled, *batches, np.array(rate, FLOAT32))]
        self._arrays = [*scaled[:-2], scaled[-2] * spread, scaled[-1] * spread + offset]

        self._network = self._fold(self._arrays)
        share = max(1 - settings.average, min(8 / self._lessons_of_values, 1))  # Polyak averaging
        self._served = [old + share * (new - old) for old, new in zip(self._served, self._arrays, strict=True)]

    def forget_values(self) -> None:
        for arrays in (self._arrays, self._served):
            arrays[-2:] = map(np.zeros_like, arrays[-2:])
        self._moments, self._lessons_of_values = np.zeros(2), 0
        self._network = self._fold(self._arrays)

    def policy(self, gain: float = 1.0) -> Window:
        return Window(self._fold(self._served, gain), self._settings.past)

    def state(self) -> dict[str, Any]:
        return {
            "arrays": self._arrays,
            "served": self._served,
            "knots": [encoding.knots for encoding in self._encodings],
            "moments": self._moments.tolist(),
            "lessons": [self._lessons, self._lessons_of_values],
            "optimizer": [np.asarray(variable.numpy()) for variable in self._optimizer.variables],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._arrays, self._served, self._moments = state["arrays"], state["served"], np.array(state["moments"])
        self._encodings = [PiecewiseLinearEncoding(knots.astype(float)) for knots in state["knots"]]
        self._lessons, self._lessons_of_values = state["lessons"]
        assign(self._optimizer.variables, state["optimizer"])
        self._network = self._fold(self._arrays)

    def _seen(self, inputs: Floats) -> list[Floats]:
        """The present frame, and the changes."""
        return np.split(inputs @ self._differences, [self._features], axis=1)

    def _scale_of(self, targets: Floats) -> tuple[float, float]:
        """The running mean and spread of the targets."""
        moments = np.array([targets.mean(dtype=float), np.square(targets, dtype=float).mean()])
        self._moments += max(1 / self._lessons_of_values, 0.02) * (moments - self._moments)
        mean, square = self._moments.tolist()
        return mean, max(square - mean**2, 1e-4 * square) ** 0.5

    def _measure(self, seen: list[Floats]) -> None:
        """Move the knots if the agents have got to other places, keeping what the network has learned."""
        for index, (old, values, tail) in enumerate(zip(self._encodings, seen, TAILS, strict=True)):
            new = old.refitted(PiecewiseLinearEncoding.over(values, old.count, tail))
            if new is not old:
                for arrays in (self._arrays, self._served) if self._lessons > EARLY_LESSONS else ():
                    blocks = self._first_weights(arrays)
                    blocks[index] = old.carry(blocks[index], new)
                    arrays[0] = np.vstack([block.reshape(-1, block.shape[2]) for block in blocks])
                self._encodings[index] = new

    def _first_weights(self, arrays: list[Floats]) -> list[Floats]:
        """For each encoding, (columns, basis, n)."""
        present, changes = np.split(arrays[0], self._encoded[:1])
        return [present.reshape(self._features, -1, present.shape[1]), changes[:, None]]

    def _fold(self, arrays: list[Floats], gain: float = 1.0) -> Network:
        """As plain layers from raw frames to actions' values. The encodings become layers of ramps."""
        ramps = [encoding.as_ramps(w) for encoding, w in zip(self._encodings, self._first_weights(arrays), strict=True)]
        counts = np.concatenate([np.full(len(encoding.knots), encoding.count) for encoding in self._encodings])
        knots = np.concatenate([encoding.knots.ravel() for encoding in self._encodings])
        tops = np.concatenate([encoding.knots[:, -1] for encoding in self._encodings])
        # Past the last knot the ramps cancel, which float32 cannot do for a huge value. So the first layer is
        # relu(top - value), and the ramps, relu(top - knot - that), stop rising at the top.
        spread = -np.eye(len(counts)).repeat(counts, axis=1)
        weights: list[Any] = [-self._differences, spread, np.vstack([bends for bends, _ in ramps]), *arrays[2::2]]
        biases = [tops, tops.repeat(counts) - knots, arrays[1] + sum(start for _, start in ramps), *arrays[3::2]]
        weights[-1], biases[-1] = gain * weights[-1] @ self._outputs, gain * biases[-1] @ self._outputs
        return Network([array.astype(FLOAT32) for array in weights], [array.astype(FLOAT32) for array in biases])


def _build(sizes: list[int], features: int, knots: int, optimizer_name: str) -> tuple[Any, Any]:
    """The optimizer, and a function that takes a gradient step on each batch and returns the new arrays."""
    keras, tf = load_keras()
    layers = [keras.layers.Dense(size, "relu") for size in sizes[1:-1]] + [keras.layers.Dense(sizes[-1])]
    model = keras.Sequential([keras.Input((sizes[0],)), *layers])
    optimizer = new_optimizer(model, optimizer_name)

    def take_steps(arrays: Any, places: Any, outputs: Any, targets: Any, weights: Any, rate: Any) -> Any:
        def loss(index: Any) -> Any:
            present = tf.reshape(basis(places[index, :, :features], knots, keras.ops), (places.shape[1], -1))
            changes = basis(places[index, :, features:], 2, keras.ops)[:, :, 0]
            values = tf.reduce_sum(model(tf.concat([present, changes], 1)) * outputs[index], 1)
            return tf.reduce_mean(weights[index] * tf.square(values - targets[index])) / 2

        assign(model.trainable_variables, arrays)
        descend(model, optimizer, loss, tf.fill(tf.shape(places)[:1], rate))
        return [tf.identity(variable) for variable in model.trainable_variables]

    return optimizer, tf.function(take_steps, autograph=False, reduce_retracing=True)
