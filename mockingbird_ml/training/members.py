"""An ensemble's members as one Keras model, so that they learn side by side.

Each lesson is kept from one member, who can be examined on it. So every lesson is both taught and held out.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mockingbird_ml.arrays import FLOAT32, LARGEST_VALUE, Floats, Ints
from mockingbird_ml.games.game import Game
from mockingbird_ml.training.backend import load_keras
from mockingbird_ml.training.ensemble import Ensemble
from mockingbird_ml.training.weights import first_weights

MEMBERS = 4


@dataclass(frozen=True)
class TrainingSet:
    """A row for each lesson."""

    inputs: Floats  # (n, features)
    labels: Floats  # (n, width): soft labels, and then the analogue controls' values
    weights: Floats  # (n,)
    kept_from: Ints  # (n,): a member
    usual: Floats  # (width,): fixed scores and then analogue values, to which the members add their opinions
    spreads: Floats  # (analogue controls,): the unit of each one's opinions and errors; 0 if it never moved
    whole_actions: bool  # the labels score whole actions, so that controls that go together are learned as such
    noise: float  # added to the inputs, in units of their spread
    least_spread: float  # as a share of an input's range, so that one that is rarely on is not blown up


class Members:
    """A Student."""

    def __init__(self, game: Game, lessons: TrainingSet, hidden: tuple[int, ...], seed: int) -> None:
        _, tf = load_keras()
        inputs = lessons.inputs
        self._mean, self._gain = _scaling(inputs, lessons.least_spread)
        self._inputs = tf.constant((inputs - self._mean.astype(FLOAT32)) * self._gain.astype(FLOAT32), tf.float32)
        self._labels, self.lesson_count = tf.constant(lessons.labels, tf.float32), len(inputs)
        self._game, self._lessons, self._parts = game, lessons, game.action_parts
        if lessons.whole_actions:  # each gets a score of its own, beside those of its parts
            self._parts = np.vstack([game.action_parts, np.eye(game.action_count)])
        self._usual_scores, self._usual_values = np.split(lessons.usual, [len(lessons.usual) - len(game.analogue)])
        taught = np.arange(MEMBERS)[:, None] != lessons.kept_from
        self._weights = tf.constant(taught * lessons.weights, tf.float32)
        sizes, rng = [inputs.shape[1], *hidden, len(self._parts) + len(game.analogue)], np.random.default_rng(seed)
        self.model = _keras_model([first_weights(sizes, rng) for _ in range(MEMBERS)])

    def loss(self, rows: Any) -> Any:
        _, tf = load_keras()
        inputs, labels = tf.gather(self._inputs, rows), tf.gather(self._labels, rows)
        if self._lessons.noise:
            inputs += tf.random.stateless_normal(inputs.shape, rows[:2], stddev=self._lessons.noise)
        game, weights = self._game, tf.gather(self._weights, rows, axis=1)[:, :, None]
        scores, values = tf.split(self.model(inputs), [len(self._parts), len(game.analogue)], axis=2)
        shares, held = tf.split(labels, [len(self._usual_scores), len(game.analogue)], axis=1)
        losses = []
        if branches := game.branches:
            if self._lessons.whole_actions:
                scores, branches = scores @ self._parts.astype(FLOAT32), (game.action_count,)
            losses.append(_cross_entropy(scores + self._usual_scores, shares * weights, branches))
        if len(game.analogue):
            losses.append(tf.reduce_sum(weights * tf.square(self._misses(values, held))) / 2)
        return tf.add_n(losses) / rows.shape[0]

    def network(self) -> Ensemble:
        first, first_bias, second, second_bias, last = self.model.get_weights()
        first = first * self._gain[:, None]
        scoring, setting = np.split(last, [len(self._parts)], axis=2)
        last = np.concatenate([scoring @ self._parts, setting * self._lessons.spreads], axis=2)
        usual = self._usual_scores if self._lessons.whole_actions else self._usual_scores @ self._parts
        weights = first, second, last
        biases = first_bias - self._mean @ first, second_bias, np.r_[usual, self._usual_values]
        return Ensemble([array.astype(FLOAT32) for array in weights], [array.astype(FLOAT32) for array in biases])

    def _misses(self, values: Any, held: Any) -> Any:
        """In spreads. Going past a stop that the player was against is no miss, since the value is clipped to it."""
        _, tf = load_keras()
        (low, high), spreads = self._game.limits[:, self._game.analogue], self._lessons.spreads
        misses = values - tf.math.divide_no_nan(held - self._usual_values, spreads)
        return tf.where(((held >= high) & (misses > 0)) | ((held <= low) & (misses < 0)), 0.0, misses)


def _cross_entropy(scores: Any, labels: Any, branches: tuple[int, ...]) -> Any:
    """Summed over everything, with a softmax for each branch of the last axis."""
    _, tf = load_keras()
    log_chances = [tf.nn.log_softmax(branch) for branch in tf.split(scores, branches, axis=-1)]
    return -tf.reduce_sum(labels * tf.concat(log_chances, axis=-1))


def _scaling(inputs: Floats, least_spread: float) -> tuple[Floats, Floats]:
    """What to take from each input, and what to multiply it by then."""
    mean = inputs.mean(0, dtype=float)
    spread = np.maximum(inputs.std(0, dtype=float), least_spread * np.ptp(inputs, axis=0))
    # An input that never changed teaches nothing, so whatever it does later must change nothing.
    return mean, 1 / np.where(spread > 1e-6 * np.abs(mean) + 1 / LARGEST_VALUE, spread, np.inf)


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
