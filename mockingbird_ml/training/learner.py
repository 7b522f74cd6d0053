"""Takes a student through its schedule, a few steps at a time, in a way that can be stopped and resumed."""

import itertools
from typing import Any

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats
from mockingbird_ml.training.backend import load_keras
from mockingbird_ml.training.descent import assign, descend, new_optimizer
from mockingbird_ml.training.method import Schedule, Student


class Learner:
    def __init__(self, student: Student, schedule: Schedule, seed: int) -> None:
        _, tf = load_keras()
        self.student, self.schedule, self.seed = student, schedule, seed
        self._optimizer = new_optimizer(student.model, clip=schedule.clip)

        def take_steps(rows: Any, rates: Any, decay: Any) -> None:
            decay = decay if schedule.decays else None
            descend(student.model, self._optimizer, lambda index: student.loss(rows[index]), rates, decay)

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
        assign(self._variables(), state)

    def _variables(self) -> list[Any]:
        return [*self.student.model.trainable_variables, *self._optimizer.variables]


def round_ends(schedule: Schedule) -> list[int]:
    return [0, *itertools.accumulate(schedule.rounds)]
