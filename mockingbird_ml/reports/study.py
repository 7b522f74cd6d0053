"""The recordings and the model that a report is about, and how they stand to each other."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mockingbird_ml.dynamics.motion import Unfit
from mockingbird_ml.games.agents import recorded_agent
from mockingbird_ml.games.files import load_game
from mockingbird_ml.games.flight import Scale, is_vehicle
from mockingbird_ml.games.game import Game
from mockingbird_ml.games.sameness import difference
from mockingbird_ml.problems import Problem
from mockingbird_ml.recordings import Recording, fingerprint, too_little
from mockingbird_ml.recordings.table import UNNAMED_GAME
from mockingbird_ml.reports.summary import Survey, survey
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.runtime.record import Forecast, TrainingRecord
from mockingbird_ml.store.checkpoints import Checkpoint, newest_checkpoint, no_model
from mockingbird_ml.store.first_seen import read_first_seen
from mockingbird_ml.training.recovery.problem import RecoveryProblem
from mockingbird_ml.training.recovery.settings import Settings


@dataclass(frozen=True)
class Study:
    data: Path | None
    model: Path
    game_file: str | None  # what `train` would need as --game
    survey: Survey
    checkpoint: Checkpoint | None
    skipped: list[Problem]  # newer checkpoints that do not open
    recovery: RecoveryProblem | None  # for a vehicle whose physics can be fitted
    unfit: str | None  # or else why not, as a clause

    @property
    def flights(self) -> list[Recording]:
        return self.survey.flights

    @property
    def of_vehicle(self) -> bool:
        return self.survey.game is not None and is_vehicle(self.survey.game)

    @property
    def grounded(self) -> bool:
        return self.recovery is not None and self.recovery.fit.grounded

    @property
    def verb(self) -> str:
        return "drive" if self.grounded else "fly"

    @property
    def too_little(self) -> bool:
        return too_little(self.flights) is not None

    @property
    def record(self) -> TrainingRecord:
        return self.checkpoint.pilot.record if self.checkpoint else TrainingRecord()

    @property
    def forecast(self) -> Forecast:
        return self.record.forecast or Forecast("")

    @property
    def practised(self) -> bool:
        return self.record.practised

    @property
    def pilot(self) -> Pilot | None:
        """The model, if it can play the recordings' game."""
        return self.checkpoint.pilot if self.checkpoint and _can_play(self.checkpoint.pilot, self.survey.game) else None

    @cached_property
    def outdated(self) -> bool:
        """Whether the model was cloned from other recordings than these."""
        learned = self.record.recordings
        return bool(self.flights and learned) and learned != fingerprint(self.flights)

    @property
    def scale(self) -> Scale | None:
        """Tables state none."""
        return next((flight.scale for flight in self.flights if flight.scale), None)

    @property
    def unit(self) -> float:
        """From the position features to the lengths on the page."""
        return self.scale.distance if self.scale else 1.0


def study(data: Path | None, model: Path, game_file: str | None) -> Study:
    """Raises Problem only for a path that leads nowhere, or if there is neither a recording nor a model."""
    skipped: list[Problem] = []
    checkpoint = newest_checkpoint(model, skipped.append)
    if data is None and checkpoint is None:
        raise no_model(model, skipped)
    game = load_game(game_file) if game_file else None
    found = Survey([], None, [], [])
    try:
        found = survey(data, game, read_first_seen(model)) if data else found
    except Problem as problem:
        if not (checkpoint and data and data.is_dir() and problem.code == "no_flights"):
            raise
    if data and checkpoint and game is None and _may_need_its_game(checkpoint.pilot, found):
        again = survey(data, checkpoint.pilot.game, read_first_seen(model))
        if again.game:
            found, game_file = again, "YOUR_GAME.toml"
    recovery, unfit = _fit(found.flights) if found.game and is_vehicle(found.game) else (None, None)
    return Study(data, model, game_file, found, checkpoint, skipped, recovery, unfit)


def _may_need_its_game(pilot: Pilot, found: Survey) -> bool:
    """Training may have read the recordings through a game file, and the model carries that game."""
    inferred = pilot.game.name == UNNAMED_GAME or recorded_agent(pilot.game)
    return bool(found.recordings) and not inferred and not _can_play(pilot, found.game)


def _can_play(pilot: Pilot, game: Game | None) -> bool:
    return game is not None and not difference(game, pilot.game)


def _fit(flights: list[Recording]) -> tuple[RecoveryProblem | None, str | None]:
    if too_little(flights):
        return None, "there is too little recorded"
    try:
        return RecoveryProblem(flights, Settings()), None
    except Unfit as reason:
        return None, str(reason)
