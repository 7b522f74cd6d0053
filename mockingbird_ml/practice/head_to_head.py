"""The exam of a new agent against the served one. Both play whole lives in the running game, without exploring."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from mockingbird_ml.arrays import Floats, Ints
from mockingbird_ml.runtime.obedience import BEST_ACTION, draw, odds
from mockingbird_ml.runtime.pilot import Policy

LEAST_LIVES = 16
SURE, PROMISING = 3.0, 1.0
"""Leads in standard errors: one that luck seldom explains, and one that is worth a longer exam."""
SLIP_SHARE = 0.1
"""A life that earns this share less than the champion's usual one is a slip."""
MOST_BEHIND = 0.01
"""A challenger that trails by more than this share has no claim, however steady it is."""
RUNS_AGAINST_OWN, RUNS_AGAINST_OTHERS = 0.5, 4.0
"""How many of the champion's usual runs between slips a challenger must last without one. More practice seldom makes
an agent worse, so less is asked if the champion is the same learner's earlier self."""

Outcome = Literal["won", "undecided", "lost"]


class Reign(NamedTuple):
    """What the champion has shown in all its exams."""

    own: bool  # it was crowned in this run
    defences: int = 0
    steps: int = 0
    slips: int = 0


@dataclass
class Candidate:
    """An agent that does not change, and its marks."""

    policy: Policy
    obedience: float = BEST_ACTION
    started: int = 0  # lives
    steps: int = 0  # counting those of the lives that are still going
    totals: list[float] = field(default_factory=list)  # of each finished life's rewards
    ticks: list[int] = field(default_factory=list)  # of each finished life

    def act(self, obs: Floats, memory: Floats, rng: np.random.Generator) -> Ints:
        """As `serve` would."""
        self.steps += len(obs)
        scores = self.policy.outputs(obs, memory, rng)
        return scores.argmax(1) if self.obedience == BEST_ACTION else draw(odds(scores, self.obedience), rng)


@dataclass
class HeadToHead:
    """Each candidate starts lives until it has had `steps`, and every life that starts is seen to its end.

    Ending the exam sooner would count the short lives and leave out the long ones.
    """

    challenger: Candidate
    champion: Candidate
    steps: int
    longest_life: int  # in ticks; a life is marked as it stands then

    @property
    def candidates(self) -> tuple[Candidate, Candidate]:
        return self.challenger, self.champion

    def admit(self, offered: int) -> Ints:
        """Takes up to `offered` new lives in turns, and returns the index of each one's candidate."""
        turns = []
        wanting = [index for index, candidate in enumerate(self.candidates) if self._wants_more(candidate)]
        for _ in range(offered if wanting else 0):
            turns.append(min(wanting, key=lambda index: self._playing(self.candidates[index])))
            self.candidates[turns[-1]].started += 1
        return np.array(turns, int)

    @property
    def over(self) -> bool:
        return not any(self._wants_more(candidate) or self._playing(candidate)[0] for candidate in self.candidates)

    def result(self, before: Reign) -> Outcome:
        """Exams repeat, so each defence raises the bar: otherwise luck alone would clear it in the end."""
        tries = math.log1p(before.defences)
        sure = math.sqrt(SURE**2 + 2 * tries)
        new, old = (np.array(candidate.totals) for candidate in self.candidates)
        lead = _lead(new, old)
        if lead > sure:
            return "won"
        if (
            self._slips(self.challenger)
            or lead < -2 * PROMISING
            or new.mean() < old.mean() - MOST_BEHIND * abs(old.mean())
        ):
            return "undecided" if lead > PROMISING else "lost"

        # Good agents earn the same in nearly every life. What is left is to earn it sooner, or to slip more rarely.
        pace = _lead(new / self.challenger.ticks, old / self.champion.ticks)
        reign = self.defended(before)
        runs_lasted = self.challenger.steps * reign.slips / reign.steps
        if pace > sure or runs_lasted > (RUNS_AGAINST_OWN if before.own else RUNS_AGAINST_OTHERS) * (1 + tries / 2):
            return "won"
        return "undecided" if reign.slips or max(lead, pace) > PROMISING else "lost"

    def defended(self, before: Reign) -> Reign:
        steps, slips = before.steps + self.champion.steps, before.slips + self._slips(self.champion)
        return Reign(before.own, before.defences + 1, steps, slips)

    def crowned(self) -> Reign:
        return Reign(own=True, steps=self.challenger.steps, slips=self._slips(self.challenger, self.challenger))

    def _slips(self, candidate: Candidate, standard: Candidate | None = None) -> int:
        usual = np.median((standard or self.champion).totals)
        return int((np.array(candidate.totals) < usual - SLIP_SHARE * abs(usual)).sum())

    def _wants_more(self, candidate: Candidate) -> bool:
        return candidate.started < LEAST_LIVES or candidate.steps < self.steps

    @staticmethod
    def _playing(candidate: Candidate) -> tuple[int, int]:
        """Lives under way, and then lives started, so that even a single seat is taken in turns."""
        return candidate.started - len(candidate.totals), candidate.started


def _lead(new: Floats, old: Floats) -> float:
    """Welch's t: the difference of the means, in standard errors. Rounding alone makes none."""
    error = math.sqrt(new.var(ddof=1) / len(new) + old.var(ddof=1) / len(old))
    return float((new.mean() - old.mean()) / max(error, 1e-6 * abs(old.mean()), 1e-300))
