"""The Keras network, and its rollouts in the fitted physics, which teach it by backpropagation through time."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from mockingbird_ml.arrays import FLOAT32
from mockingbird_ml.dynamics.physics import Physics
from mockingbird_ml.dynamics.states import States
from mockingbird_ml.runtime import encoder, lines
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.training.backend import load_keras
from mockingbird_ml.training.recovery.cost import Cost
from mockingbird_ml.training.recovery.lessons import dither_ripple, doubt_physics, draw_lessons
from mockingbird_ml.training.recovery.problem import RecoveryProblem
from mockingbird_ml.training.weights import first_weights

DOUBTS = 256
"""Versions of the physics."""


class RecoveryStudent:
    """Its rollouts follow `Follower`, less the junctions and what leads a lost vehicle home."""

    def __init__(self, problem: RecoveryProblem, seed: int, start: Network | None = None) -> None:
        keras, tf = load_keras()
        self._problem, self._cost, rng = problem, Cost(problem), np.random.default_rng(seed)
        sizes = problem.layer_sizes
        hidden = [keras.layers.Dense(size, "relu") for size in sizes[1:-1]]
        self.model = keras.Sequential([keras.Input((sizes[0],)), *hidden, keras.layers.Dense(sizes[-1])])
        *first, last, bias = first_weights(sizes, rng)
        last *= 0.05
        if start:
            *first, last, bias = itertools.chain(*zip(start.weights, start.biases, strict=True))
            last, bias = last / problem.control_spread, (bias - problem.usual_controls) / problem.control_spread
        self.model.set_weights([*first, last, bias])
        self._output_scale = (problem.control_spread * problem.steered).astype(FLOAT32)

        def constants(*arrays: Any) -> list[Any]:
            return [tf.constant(array, tf.float32) for array in arrays]

        lessons, doubts = draw_lessons(problem, rng), doubt_physics(problem, rng, DOUBTS)
        self.lesson_count = len(lessons.at)
        slopes = lessons.references[lessons.following] - lessons.references
        marks = lines.marks_of(lessons.references, slopes, lessons.timed)
        self._references, self._slopes, self._marks = constants(lessons.references, slopes, marks)
        self._ahead = tf.constant(lines.reached(lessons.following[:, None]).ravel(), tf.int32)
        self._at, self._starts = tf.constant(lessons.at, tf.int32), constants(*vars(lessons.starts).values())
        self._gains, self._gusts, *self._doubts = constants(lessons.gains, problem.fit.misses, *doubts.arrays)
        (self._ripple,) = constants(dither_ripple(problem, rng, len(problem.fit.misses)) @ problem.encoder)

    def loss(self, rows: Any) -> Any:
        _, tf = load_keras()
        problem, horizon, batch = self._problem, self._problem.settings.horizon, rows.shape[0]
        physics = Physics(problem.fit.physics.basis, *(tf.gather(array, rows % DOUBTS) for array in self._doubts))
        gains = tf.gather(self._gains, rows)
        weather = (rows + tf.range(horizon)[:, None]) % len(problem.fit.misses)
        gusts, ripple = tf.gather(self._gusts, weather), tf.gather(self._ripple, weather)
        units, (low, high) = problem.motion.units, problem.game.limits
        as_features = np.repeat([1 / units.speed, 1 / units.spin, 1], 3).astype(FLOAT32)
        usual, replayed = problem.usual_controls.astype(FLOAT32), (~problem.steered).astype(FLOAT32)

        def fly(step: Any, seen: Any, at: Any, share: Any, *arrays: Any) -> Any:
            states = States(*arrays)
            at, share, (offset, vectors, manner, held) = self._follow(states.position, at, share, gains)
            local = tf.reshape(tf.concat([offset, vectors], 1), (batch, -1, 3)) @ states.axes
            own = tf.concat([states.velocity_local, states.spin, states.sky], 1) * as_features
            senses = tf.concat([tf.reshape(local, (batch, -1)), manner, own, tf.ones((batch, 1))], 1)
            inputs = tf.clip_by_value(senses @ problem.encoder + ripple[step], -encoder.WIDEST, encoder.WIDEST)
            commands = self.model(inputs) * self._output_scale + (usual + replayed * held)
            states = physics.step(states, tf.clip_by_value(commands, low, high), gusts[step], tf)
            return step + 1, seen.write(step, tf.concat([senses, commands, held], 1)), at, share, *vars(states).values()

        seen = tf.TensorArray(tf.float32, horizon, element_shape=(batch, encoder.SENSES + 2 * len(usual)))
        starts = (tf.gather(array, rows) for array in self._starts)
        first = (0, seen, tf.gather(self._at, rows), -tf.ones((batch, 1)), *starts)
        seen = tf.while_loop(lambda step, *_: step < horizon, fly, first)[1].stack()
        return self._cost(tf.ensure_shape(seen, (horizon, batch, None)))

    def _follow(self, position: Any, at: Any, share: Any, gains: Any) -> tuple[Any, Any, list[Any]]:
        """As `Lines.advance`. The gradient must know that moving along the line changes no offset, but no more."""
        _, tf = load_keras()
        place, per_step, timed = tf.split(tf.gather(self._marks, at), [3, 3, 1], 1)
        steps = tf.reduce_sum((position - place) * per_step, 1, True) + timed * (share + 1)
        steps = tf.clip_by_value(steps, 0, lines.MOST_STEPS)
        whole = tf.cast(steps, tf.int32)
        at, moving = (
            tf.gather(self._ahead, at * (lines.MOST_STEPS + 1) + whole[:, 0]),
            steps - tf.cast(whole, tf.float32),
        )
        share, slopes = tf.stop_gradient(moving), tf.gather(self._slopes, at)
        widths = [3, lines.VECTORS.stop - 3, lines.MANNER.stop - lines.MANNER.start, -1]
        place, *rest = tf.split((tf.gather(self._references, at) + share * slopes) * gains, widths, 1)
        return at, share, [place + (moving - share) * slopes[:, :3] - position, *rest]

    def network(self) -> Network:
        *hidden, kernel, bias = self.model.get_weights()
        bias = (bias * self._output_scale + self._problem.usual_controls).astype(FLOAT32)
        return Network([*hidden[::2], kernel * self._output_scale], [*hidden[1::2], bias])
