"""The one Keras loop: steps of Adam on a student's loss."""

import itertools
from typing import Any

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats
from mockingbird_ml.training.backend import load_keras
from mockingbird_ml.training.method import Schedule, Student


class Learner:
    def __init__(self, student: Student, schedule: Schedule, seed: int) -> None:
        keras, tf = load_keras()
        self.student, self.schedule, self.seed = student, schedule, seed
        variables = student.model.trainable_variables
        self._optimizer = keras.optimizers.Adam(beta_2=0.99, global_clipnorm=schedule.clip)
        self._optimizer.build(variables)

        def take_steps(rows: Any, rates: Any, decay: Any) -> None:
            def step(index: Any) -> Any:
                with tf.GradientTape() as tape:
                    error = student.loss(rows[index])
                self._optimizer.learning_rate.assign(rates[index])
                self._optimizer.apply(tape.gradient(error, variables))
                for kernel in variables[::2] if schedule.decays else ():
                    kernel.assign(kernel * (1 - decay * rates[index]))
                return (index + 1,)

            tf.while_loop(lambda index: index < tf.size(rates), step, (0,))

        shapes = [tf.TensorSpec((None, schedule.batch), tf.int32), tf.TensorSpec((None,)), tf.TensorSpec(())]
        self._take_steps = tf.function(take_steps, input_signature=shapes, autograph=False)

    def learn(self, step: int) -> int:
        """Go on from `step` for a moment, never past the end of its round. Returns the step reached."""
        _, tf = load_keras()
        schedule, ends = self.schedule, round_ends(self.schedule)
        this_round = sum(end <= step for end in ends) - 1
        start, end = ends[this_round : this_round + 2]
        steps = np.arange(step, min(step + schedule.at_once, end))
        rates = schedule.rate * (1 - (steps - start) / (end - start))
        decay = schedule.decays[this_round] if schedule.decays else 0
        # Batches follow from the step alone, so a resumed run ends as an unbroken one would.
        rng = np.random.default_rng([self.seed, step])
        rows = rng.integers(self.student.lesson_count, size=(len(steps), schedule.batch))
        # The operations are so small that scheduling them would take a quarter of the time.
        with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
            self._take_steps(rows.astype(np.int32), rates.astype(FLOAT32), np.float32(decay))
        return step + len(steps)

    def state(self) -> list[Floats]:
        return [variable.numpy() for variable in self._variables()]

    def restore(self, state: list[Floats]) -> None:
        for variable, value in zip(self._variables(), state, strict=True):
            variable.assign(value)

    def _variables(self) -> list[Any]:
        return [*self.student.model.trainable_variables, *self._optimizer.variables]


def round_ends(schedule: Schedule) -> list[int]:
    return [0, *itertools.accumulate(schedule.rounds)]
