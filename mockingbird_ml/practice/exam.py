"""Whether a new agent may replace the served one. Both play whole lives in the running game, without exploring."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from mockingbird_ml.arrays import Floats, Ints
from mockingbird_ml.runtime.obedience import BEST_ACTION, draw, odds
from mockingbird_ml.runtime.pilot import Policy

LEAST_LIVES = 16
SURE = 2.5
"""Standard errors that luck seldom explains."""

Result = Literal["better", "level or ahead", "behind"]


@dataclass
class Candidate:
    """An agent that does not change, and its marks."""

    policy: Policy
    obedience: float = BEST_ACTION
    started: int = 0  # lives
    steps: int = 0  # counting those of the lives that are still going
    totals: list[float] = field(default_factory=list)  # of each finished life's rewards

    def act(self, obs: Floats, memory: Floats, rng: np.random.Generator) -> Ints:
        """As `serve` would."""
        self.steps += len(obs)
        scores = self.policy.outputs(obs, memory, rng)
        return scores.argmax(1) if self.obedience == BEST_ACTION else draw(odds(scores, self.obedience), rng)


@dataclass
class Exam:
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

    def result(self) -> Result:
        new, old = (np.array(candidate.totals) for candidate in self.candidates)
        lead = new.mean() - old.mean()
        if math.isclose(new.mean(), old.mean(), rel_tol=1e-6):
            # Where every life earns the same, earn it sooner, or put off the loss.
            new_pace, old_pace = (sum(candidate.totals) / candidate.steps for candidate in self.candidates)
            return "level or ahead" if new_pace >= old_pace - 1e-6 * abs(old_pace) else "behind"
        if lead > SURE * math.sqrt(new.var() / len(new) + old.var() / len(old)):
            return "better"
        return "level or ahead" if lead > 0 else "behind"

    def _wants_more(self, candidate: Candidate) -> bool:
        return candidate.started < LEAST_LIVES or candidate.steps < self.steps

    @staticmethod
    def _playing(candidate: Candidate) -> tuple[int, int]:
        """Lives under way, and then lives started, so that even a single seat is taken in turns."""
        return candidate.started - len(candidate.totals), candidate.started
