"""Runs one exam after another on some of the game's agents, and publishes the challengers that pass."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Bools, Floats, Ints
from mockingbird_ml.practice.head_to_head import LEAST_LIVES, Candidate, HeadToHead, Reign
from mockingbird_ml.practice.rows import resized
from mockingbird_ml.runtime.pilot import Pilot, Policy

PRACTISING = -1
EXAM_SHARE = 0.5
"""Of the agents, and of all steps. Exam lives are learned from like any other."""
GROWTH = 0.025
"""A candidate's steps, as a share of all practice so far: better agents fail more rarely, so they need longer exams."""
MOST_EXAM_STEPS = 1_000_000
LEAST_TICKS = 200
LONGEST_EXAM = 4
"""An undecided exam goes on, up to this many times its length. Then a newer challenger has the better chance."""


class PromotionGate:
    """`challenger` makes the next candidate. `publish` gets each winner, and notes on its exam."""

    def __init__(
        self,
        served: Pilot | None,
        challenger: Callable[[], Policy],
        publish: Callable[[Policy, dict[str, Any]], None],
        least_steps: int,
        rng: np.random.Generator,
    ) -> None:
        self._challenger, self._publish, self._least_steps, self._rng = challenger, publish, least_steps, rng
        self._champion = Candidate(served.policy, served.obedience) if served else None
        self._reign = Reign(own=served is None)
        self._exam: HeadToHead | None = None
        self._planned_steps = 0  # of that exam
        self._memories: list[Floats] = []
        # Row by row: whose turn it is, and the ticks and rewards of that turn so far.
        self._seats, self._ticks, self._totals = np.zeros(0, int), np.zeros(0, int), np.zeros(0)
        self._allowance = 0.0  # steps that exams may still take
        self.usual_life = 0.0  # ticks, of the practising agents' lives that ended

    def note(self, rewards: Floats, new_life: Bools) -> None:
        """Take in what the last actions led to, and seat the agents that are free."""
        self._fit_rows(len(rewards))
        self._totals += rewards
        due = new_life | (self._ticks >= (self._exam.longest_life if self._exam else np.inf))
        if not due.any():
            return
        lives = self._ticks[new_life & (self._seats == PRACTISING) & (self._ticks > 0)]
        if len(lives):
            weight = min(len(lives) / 32, 1) if self.usual_life else 1
            self.usual_life += weight * (float(lives.mean()) - self.usual_life)
        self._release(due)
        if self._exam and self._allowance >= 0:
            free = max(int(EXAM_SHARE * len(due)), 1) - int((self._seats != PRACTISING).sum())
            rows = self._rng.permutation(np.flatnonzero(due))
            turns = self._exam.admit(min(free, len(rows)))
            self._seats[rows[: len(turns)]] = turns
            for memory in self._memories:
                memory[rows] = 0

    def play(self, obs: Floats, actions: Ints) -> None:
        """Put the candidates' actions in their rows."""
        self._ticks += 1
        self._allowance += EXAM_SHARE * len(obs)
        for index, candidate in enumerate(self._exam.candidates if self._exam else ()):
            if len(rows := np.flatnonzero(self._seats == index)):
                memory = self._memories[index][rows]
                actions[rows] = candidate.act(obs[rows], memory, self._rng)
                self._memories[index][rows] = memory
                self._allowance -= len(rows)

    def review(self, steps: int) -> None:
        """Settle an exam that is over, and open the next. `steps` is all practice so far."""
        if self._champion is None:
            self.finish()
        elif self._exam is None or self._exam.over:
            if self._exam and not self._settle(self._exam):
                return
            self._planned_steps = size = min(max(int(GROWTH * steps), self._least_steps), MOST_EXAM_STEPS)
            lives = max(EXAM_SHARE * len(self._seats) / 2, LEAST_LIVES)
            longest_life = round(max(size / lives, 3 * self.usual_life, LEAST_TICKS))
            champion = Candidate(self._champion.policy, self._champion.obedience)
            self._exam = HeadToHead(Candidate(self._challenger()), champion, size, longest_life)
            self._memories = [
                np.zeros((len(self._seats), c.policy.memory_size), FLOAT32) for c in self._exam.candidates
            ]

    def finish(self) -> None:
        """However short the practice was, it leaves something to serve."""
        if self._champion is None:
            self._crown(self._challenger(), {})

    def _settle(self, exam: HeadToHead) -> bool:
        """Whether the exam is done with, or goes on."""
        result = exam.result(self._reign)
        if result == "undecided" and exam.steps < LONGEST_EXAM * self._planned_steps:
            exam.steps = min(candidate.steps for candidate in exam.candidates) + self._planned_steps
            return False
        if result == "won":
            notes = {"exam_steps": exam.steps, "reward_per_life": float(np.mean(exam.challenger.totals))}
            self._crown(exam.challenger.policy, notes)
        self._reign = exam.crowned() if result == "won" else exam.defended(self._reign)
        return True

    def _crown(self, policy: Policy, notes: dict[str, Any]) -> None:
        self._publish(policy, notes)
        self._champion = Candidate(policy)

    def _release(self, rows: Bools) -> None:
        for index, candidate in enumerate(self._exam.candidates if self._exam else ()):
            own = rows & (self._seats == index)
            candidate.totals += self._totals[own].tolist()
            candidate.ticks += self._ticks[own].tolist()
        self._seats[rows], self._ticks[rows], self._totals[rows] = PRACTISING, 0, 0

    def _fit_rows(self, count: int) -> None:
        if count != len(self._seats):
            # The lives of agents that have left count for neither candidate.
            for index, candidate in enumerate(self._exam.candidates if self._exam else ()):
                candidate.started -= int((self._seats[count:] == index).sum())
            self._seats = resized(self._seats, count, PRACTISING)
            self._ticks, self._totals = resized(self._ticks, count), resized(self._totals, count)
            self._memories = [resized(memory, count) for memory in self._memories]
