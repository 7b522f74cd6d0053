"""Cloning that teaches recovery, for games with the flight features."""

from mockingbird_ml.flight.forecast import forecast
from mockingbird_ml.flight.school import School
from mockingbird_ml.flight.trials import Trial
from mockingbird_ml.recordings import Recording
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.pilot import Policy
from mockingbird_ml.runtime.version_1 import RouteFollower
from mockingbird_ml.training.method import Exam, Lessons, Schedule, Verdict

LESSONS = 100_000
NEAR_ENOUGH = 1.15
"""Training ends when the pilots' error in trial flights is within this many times their teacher's."""


class Recovery:
    name = "recovery"
    dithered = True
    schedule = Schedule(hidden=(48, 48), batch=256, rounds=(15, 60, *[2000] * 6), rate=8e-3, patience=2)

    def __init__(self, recordings: list[Recording], seed: int) -> None:
        self.school = School(recordings, seed)
        self._trials: dict[Network, Trial] = {}
        inputs, controls = self.school.lessons(LESSONS)
        self.lessons = Lessons(inputs, self.school.game.soft_labels(controls))

    def policy(self, network: Network) -> Policy:
        return RouteFollower(self.school.atlas.routes, network)

    def examine(self, network: Network) -> Exam:
        self._trials[network] = self.school.examine(network)
        error = float(self._trials[network].error.mean())
        return Exam(error, error <= NEAR_ENOUGH * self.school.teacher_error)

    def verdict(self, network: Network) -> Verdict:
        told = forecast(self.school, self._trials.get(network) or self.school.examine(network))
        return Verdict(told.message, told.advice, {"finished": round(told.finished, 2)})
