"""Recovery as a Method."""

from dataclasses import replace

from mockingbird_ml.games.sameness import difference
from mockingbird_ml.recordings import Recording
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.pilot import Pilot, Policy
from mockingbird_ml.runtime.record import Forecast
from mockingbird_ml.training.method import Schedule, Student
from mockingbird_ml.training.recovery.forecast import forecast
from mockingbird_ml.training.recovery.problem import RecoveryProblem
from mockingbird_ml.training.recovery.reflexes import Reflex, learn_reflex
from mockingbird_ml.training.recovery.responses import with_responses
from mockingbird_ml.training.recovery.settings import Settings
from mockingbird_ml.training.recovery.simulation import Rollout, simulate
from mockingbird_ml.training.recovery.student import Driver

EXAM_SECONDS, FORECAST_SECONDS = 12.0, 40.0
CLEARLY_WORSE, FEWER_FINISH = 1.3, 0.15
"""New pilots give way to the served ones if their error is this many times as large, or this share fewer finish."""


class Recovery:
    """Raises Unfit if the logs show no physics to teach by."""

    name = "recovery"
    dithered = True

    def __init__(self, recordings: list[Recording], seed: int, settings: Settings | None = None) -> None:
        self._recordings, self._seed, settings = recordings, seed, settings or Settings()
        self._scale = next((recording.scale for recording in recordings if recording.scale), None)
        self.problem = RecoveryProblem(recordings, settings)
        self.lap_seconds = self.problem.graph.lap_seconds
        self.schedule = Schedule(settings.batch, settings.rounds, settings.rate, patience=2, at_once=10, clip=1.0)
        self._reflex = Reflex(None, [])

    def student(self) -> Student:
        self._reflex = learn_reflex(self.problem, self._recordings, self._seed)
        if self._reflex.network:
            self.problem.steered &= ~self._reflex.network.weights[-1].any(0)
        return Driver(self.problem, self._seed)

    def policy(self, network: Network) -> Policy:
        follower = self.problem.follower(network, self._reflex.network)
        return replace(follower, envelope=with_responses(self.problem, network))

    def examine(self, network: Network) -> float:
        return self._fly(network, EXAM_SECONDS).error

    def forecast(self, network: Network) -> Forecast:
        return forecast(self.problem, self._fly(network, FORECAST_SECONDS), self._reflex.unused)

    def loses_to(self, network: Network, served: Pilot) -> bool:
        """Side by side, in the physics and on the routes that the recordings show now."""
        if difference(served.game, self.problem.game):
            return False
        new, old = self._fly(network, FORECAST_SECONDS), simulate(self.problem, served, FORECAST_SECONDS, self._scale)
        return new.error > CLEARLY_WORSE * old.error + 0.1 or new.finished.mean() < old.finished.mean() - FEWER_FINISH

    def _fly(self, network: Network, seconds: float) -> Rollout:
        return simulate(
            self.problem, Pilot(self.problem.game, self.problem.follower(network, self._reflex.network)), seconds
        )
