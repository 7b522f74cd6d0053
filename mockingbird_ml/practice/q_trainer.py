"""The loop of practice: hear what the last actions led to, choose the next, and now and then give a lesson."""

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from mockingbird_ml.arrays import FLOAT32, LARGEST_VALUE, Bools, Floats, Ints
from mockingbird_ml.games.game import Game
from mockingbird_ml.practice.explorer import Explorer, epsilon
from mockingbird_ml.practice.guide import imitate
from mockingbird_ml.practice.promotion import PromotionGate
from mockingbird_ml.practice.q_function import Lesson, QFunction
from mockingbird_ml.practice.replay import DIED, GOING, Replay, pick_surprising, returns
from mockingbird_ml.practice.rows import resized
from mockingbird_ml.practice.settings import PracticeSettings
from mockingbird_ml.problems import Problem
from mockingbird_ml.runtime.pilot import Pilot, Policy
from mockingbird_ml.runtime.window import memory_size, slide

STEPS_BETWEEN_LESSONS = 512
LARGEST_LESSON = 8192
MOST_REPLAY_BYTES = 2**28
LEAST_EXAM_STEPS = 1000
HORIZON_IN_LIVES = 2
GUIDED_EPSILON = 0.04
TYPICAL_LEAD = 3.0
"""Served scores are scaled so that the best action usually leads by this much, which makes obedience mean the same
in every game."""
CACHED_ROWS = 512
"""Rows valued at once: few enough to stay in the CPU's cache."""


class QTrainer:
    def __init__(
        self,
        game: Game,
        settings: PracticeSettings,
        q_function: QFunction,
        served: Pilot | None,
        publish: Callable[[Policy, dict[str, Any]], None],
        rng: np.random.Generator,
    ) -> None:
        self._game, self._settings, self._q_function, self._rng = game, settings, q_function, rng
        width = len(game.features) * (1 + settings.past)
        self.replay = Replay(min(settings.memory, MOST_REPLAY_BYTES // (4 * width + 13)), width)
        self._explorer = Explorer(game.action_count, settings.hold, rng)
        self._gate = PromotionGate(served, self.challenger, publish, max(LEAST_EXAM_STEPS, q_function.size // 200), rng)
        # Steps that are replayed in a row: enough for the trace to fade, within reason.
        self._stretch_length = 8 if settings.trace < 0.3 else 16 if settings.trace < 0.9 else 32
        self.guide: Policy | None = None
        self.steps = 0
        self.useful_steps = 0  # since the first sign that some actions are better than others; schedules follow these
        self._first_reward: float | None = None
        self._owed = 0.0  # steps to replay
        self._lead = 0.0  # of the best action's value over the mean
        # Row by row: the past frames, where the last step lies in the replay (or -1), and whether the guide leads.
        self._window = np.zeros((0, memory_size(len(game.features), settings.past)), FLOAT32)
        self._places, self._guided = np.zeros(0, int), np.zeros(0, bool)
        self._guides_window = self._window

    def step(self, obs: Floats, rewards: Floats, ended: Ints, sound: Bools) -> Ints:
        """Rows that are not `sound` hold zeros, get the idle action and teach nothing."""
        count = len(obs)
        last_places, self._window = resized(self._places, count, -1), resized(self._window, count)
        new_life = (ended != GOING) | (np.arange(count) >= len(self._places))
        self._window[new_life] = 0
        inputs = slide(obs, self._window)
        self._window[~sound] = 0

        self._gate.note(rewards, new_life)
        actions = self._choose(obs, inputs, new_life)
        self._gate.play(obs, actions)
        actions[~sound] = self._game.idle_action

        places = self.replay.add(inputs, actions)
        # A death needs no sight of what came after it.
        told = np.flatnonzero((last_places >= 0) & (sound | (ended == DIED)))
        self.replay.conclude(last_places[told], rewards[told], ended[told], places[told])
        self._places = np.where(sound, places, -1)
        self._count(rewards[told], ended[told])
        if len(told) and self.steps >= self._settings.learn_from:
            self._teach(last_places[told])
        if self._lead or self.guide:
            self._gate.review(self.steps)
        return actions

    @property
    def most_agents(self) -> int:
        """The replay must hold each agent's last step and its next."""
        return self.replay.capacity // 2

    def follow(self, inputs: Floats, actions: Ints) -> None:
        """Let a copy of the player lead at first. Practice that is well under way has no more need of one."""
        if self.useful_steps < self._settings.guided_steps:
            so_far = copy.deepcopy(self._q_function.state()) if self.steps else None
            self.guide = imitate(self._q_function, inputs, actions, self._game.action_count, self._rng)
            if so_far:
                self._q_function.restore(so_far)

    def finish(self) -> None:
        if self.steps or self.guide:
            self._gate.finish()

    def state(self) -> dict[str, Any]:
        counts = [self.steps, self.useful_steps, self._lead]
        return {"counts": counts, "learner": self._q_function.state(), "replay": self.replay.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self.steps, self.useful_steps, self._lead = state["counts"]
        self._q_function.restore(state["learner"])
        self.replay.restore(state["replay"])

    def challenger(self) -> Policy:
        if self.guide and not self._lead:
            return self.guide
        return self._q_function.policy(TYPICAL_LEAD / self._lead if self._lead > 1e-20 else 1.0)

    def _choose(self, obs: Floats, inputs: Floats, new_life: Bools) -> Ints:
        settings, steps = self._settings, self.useful_steps
        actions = self._values(inputs).argmax(1)
        chance = epsilon(settings, steps)
        if self.guide and steps < settings.guided_steps:
            self._guided, self._guides_window = resized(self._guided, len(obs)), resized(self._guides_window, len(obs))
            self._guided[new_life] = self._rng.random(np.count_nonzero(new_life)) > steps / settings.guided_steps
            self._guides_window[new_life] = 0
            actions = np.where(self._guided, self.guide.outputs(obs, self._guides_window, self._rng).argmax(1), actions)
        if self.guide:
            chance = min(chance, GUIDED_EPSILON)  # much more would undo the head start
        return self._explorer.stray(actions, new_life, chance)

    def _count(self, rewards: Floats, ended: Ints) -> None:
        self.steps += len(rewards)
        if self._first_reward is None and len(rewards):
            self._first_reward = rewards[0]
        if self.useful_steps or (rewards != self._first_reward).any() or (ended == DIED).any():
            self.useful_steps += len(rewards)

    def _teach(self, newest: Ints) -> None:
        settings = self._settings
        if not settings.replay:
            self._give_lesson(newest, 1)
            return
        self._owed += len(newest) * settings.replay
        length = self._stretch_length
        while self._owed >= max(min(STEPS_BETWEEN_LESSONS * settings.replay, LARGEST_LESSON), length):
            stretches = int(min(self._owed, LARGEST_LESSON)) // length
            self._owed -= stretches * length
            self._give_lesson(self._rng.integers(len(self.replay), size=stretches * settings.focus), length)

    def _give_lesson(self, starts: Ints, length: int) -> None:
        settings, stretches = self._settings, self.replay.stretches(starts, length)
        inputs, actions = stretches.inputs.reshape(stretches.actions.size, -1), stretches.actions.ravel()
        if not len(rows := np.flatnonzero(stretches.known)):
            return
        values = self._values(inputs)
        by_step = values.reshape(length + 1, len(starts), -1)
        targets = returns(stretches, by_step, self._discount, settings.trace).ravel()
        weights: Floats = np.ones(len(rows), FLOAT32)
        if settings.focus > 1:
            surprises = np.abs(targets[rows] - values[rows, actions[rows]])
            picked, weights = pick_surprising(surprises, -(-len(targets) // settings.focus), self._rng)
            rows = rows[picked]
        self._q_function.learn(Lesson(inputs[rows], actions[rows], targets[rows], weights), self.useful_steps)
        if not (np.abs(self._values(inputs[:16])) < LARGEST_VALUE**2).all():
            raise Problem(
                "diverged", "The learner's values have grown without bound. Use a lower --rate or --discount."
            )
        self._lead += 0.1 * (float((by_step[0].max(1) - by_step[0].mean(1)).mean()) - self._lead)

    @property
    def _discount(self) -> float:
        """Looking far beyond the end of a short life would make dawdling seem nearly as good as winning."""
        if self._settings.discount is not None:
            return self._settings.discount
        return 1 - 1 / min(HORIZON_IN_LIVES * self._gate.usual_life or math.inf, self._settings.horizon)

    def _values(self, inputs: Floats) -> Floats:
        if len(inputs) <= CACHED_ROWS:
            return self._q_function.values(inputs)
        blocks = np.split(inputs, range(CACHED_ROWS, len(inputs), CACHED_ROWS))
        return np.concatenate([self._q_function.values(block) for block in blocks])
