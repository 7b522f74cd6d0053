"""The steps that fit a Keras model to lessons."""

import functools
import itertools
from typing import Any

import numpy as np

from mockingbird_ml.arrays import FLOAT32, LARGEST_VALUE, Floats
from mockingbird_ml.games.game import Game
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.training.backend import load_keras
from mockingbird_ml.training.ensemble import Members
from mockingbird_ml.training.method import Lessons, Schedule
from mockingbird_ml.training.student import Single, Student

STEPS_AT_ONCE = 250
"""Steps in one call to TensorFlow: enough to hide the call's cost, few enough to stop promptly."""


class Learner:
    def __init__(self, game: Game, lessons: Lessons, schedule: Schedule, seed: int) -> None:
        keras, tf = load_keras()
        self.schedule, self.seed = schedule, seed
        self._mean, self._gain = _scaling(lessons.inputs, schedule.least_spread)
        inputs = tf.constant((lessons.inputs - self._mean.astype(FLOAT32)) * self._gain.astype(FLOAT32), tf.float32)
        labels = tf.constant(lessons.labels, tf.float32)
        self._count = len(lessons.inputs)

        sizes, rng = [inputs.shape[1], *schedule.hidden], np.random.default_rng(seed)
        ensemble = lessons.ensemble
        self._student: Student = Members(game, ensemble, sizes, rng) if ensemble else Single(game, sizes, rng)
        variables = self._student.model.trainable_variables
        self._optimizer = keras.optimizers.Adam(beta_2=0.99)
        self._optimizer.build(variables)

        def loss(inputs: Any, labels: Any, rows: Any) -> Any:
            seen = tf.gather(inputs, rows)
            if schedule.noise:
                seen += tf.random.stateless_normal(seen.shape, rows[:2], stddev=schedule.noise)
            return self._student.loss(seen, tf.gather(labels, rows), rows) / schedule.batch

        def take_steps(inputs: Any, labels: Any, rows: Any, rates: Any, decay: Any) -> None:
            def step(index: Any) -> Any:
                with tf.GradientTape() as tape:
                    error = loss(inputs, labels, rows[index])
                self._optimizer.learning_rate.assign(rates[index])
                self._optimizer.apply(tape.gradient(error, variables))
                for kernel in variables[::2] if schedule.decays else ():
                    kernel.assign(kernel * (1 - decay * rates[index]))
                return (index + 1,)

            tf.while_loop(lambda index: index < tf.size(rates), step, (0,))

        shapes = [tf.TensorSpec.from_tensor(inputs), tf.TensorSpec.from_tensor(labels)]
        shapes += [tf.TensorSpec((None, schedule.batch), tf.int32), tf.TensorSpec((None,)), tf.TensorSpec(())]
        compiled = tf.function(take_steps, input_signature=shapes, autograph=False)
        self._take_steps = functools.partial(compiled, inputs, labels)

    def learn(self, step: int) -> int:
        """Go on from `step` for a moment, never past the end of its round. Returns the step reached."""
        ends = round_ends(self.schedule)
        this_round = sum(end <= step for end in ends) - 1
        start, end = ends[this_round : this_round + 2]
        steps = np.arange(step, min(step + STEPS_AT_ONCE, end))
        rates = self.schedule.rate * (1 - (steps - start) / (end - start))
        decay = self.schedule.decays[this_round] if self.schedule.decays else 0
        # Batches follow from the step alone, so a resumed run ends as an unbroken one would.
        rows = np.random.default_rng([self.seed, step]).integers(self._count, size=(len(steps), self.schedule.batch))
        self._take_steps(rows.astype(np.int32), rates.astype(FLOAT32), np.float32(decay))
        return step + len(steps)

    def network(self) -> Network:
        """As plain arrays that take unscaled inputs and score whole actions."""
        weights, biases = self._student.layers()
        weights[0] = weights[0] * self._gain[:, None]
        biases[0] = biases[0] - self._mean @ weights[0]
        return Network([array.astype(FLOAT32) for array in weights], [array.astype(FLOAT32) for array in biases])

    def state(self) -> list[Floats]:
        return [variable.numpy() for variable in self._variables()]

    def restore(self, state: list[Floats]) -> None:
        for variable, value in zip(self._variables(), state, strict=True):
            variable.assign(value)

    def _variables(self) -> list[Any]:
        return [*self._student.model.trainable_variables, *self._optimizer.variables]


def round_ends(schedule: Schedule) -> list[int]:
    return [0, *itertools.accumulate(schedule.rounds)]


def _scaling(inputs: Floats, least_spread: float) -> tuple[Floats, Floats]:
    """What to take from each input, and what to multiply it by then."""
    mean = inputs.mean(0, dtype=float)
    spread = np.maximum(inputs.std(0, dtype=float), least_spread * np.ptp(inputs, axis=0))
    # An input that never changed teaches nothing, so whatever it does later must change nothing.
    return mean, 1 / np.where(spread > 1e-6 * np.abs(mean) + 1 / LARGEST_VALUE, spread, np.inf)
