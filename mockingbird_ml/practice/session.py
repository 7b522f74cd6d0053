"""One run of `practice`: from `step` messages to `actions`, with the model folder kept up to date."""

import hashlib
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from mockingbird_ml.arrays import FLOAT32, LARGEST_VALUE, Floats, Ints, finite_rows
from mockingbird_ml.games.flight import Scale, is_vehicle
from mockingbird_ml.games.game import Game
from mockingbird_ml.practice.glitches import GlitchFilter
from mockingbird_ml.practice.guide import examples
from mockingbird_ml.practice.q_function import QFunction
from mockingbird_ml.practice.q_network import QNetwork
from mockingbird_ml.practice.q_table import QTable
from mockingbird_ml.practice.q_trainer import QTrainer
from mockingbird_ml.practice.replay import CUT_OFF, DIED, GOING
from mockingbird_ml.practice.settings import PracticeSettings
from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol.fields import bad_request, read_obs, read_scale
from mockingbird_ml.protocol.frames import Message
from mockingbird_ml.recordings.recording import Recording, some
from mockingbird_ml.runtime.obedience import BEST_ACTION
from mockingbird_ml.runtime.pilot import Pilot, Policy
from mockingbird_ml.runtime.record import PracticeFigures, TrainingRecord
from mockingbird_ml.store.model_folder import ModelFolder

RESUME_FORMAT = "mockingbird-practice"
SECONDS_BETWEEN_SAVES = 30


def refuse_analogue(game: Game) -> None:
    if len(game.analogue):
        control = game.controls[game.analogue[0]]
        raise Problem(
            "bad_game",
            f"Practice chooses among values, and {some(game.control_names[column] for column in game.analogue)} "
            f"{'is' if len(game.analogue) == 1 else 'are'} analogue. In the game file, replace `low` and `high` with "
            f"a few values, such as `values = [{', '.join(f'{mark:g}' for mark in control.marks[::2])}]` for "
            f"{control.name}. Or clone a recording with `train`.",
        )


class Session:
    """It is `over` once it has been closed, or has met a `failure` that practice cannot go on from."""

    def __init__(
        self,
        game: Game,
        method: str,
        settings: PracticeSettings,
        model_folder: ModelFolder,
        seed: int,
        warn: Callable[[str], object],
    ) -> None:
        self._game, self._method, self._model_folder = game, method, model_folder
        served = model_folder.published.pilot if model_folder.published else None
        self._past, self.over = settings.past, False
        self.failure: Problem | None = None
        self._scale: Scale | None = served.scale if served else None  # the first one known; others are converted

        def new_trainer() -> QTrainer:
            rng = np.random.default_rng(seed)
            q_function: QFunction = QTable(game, settings) if method == "table" else QNetwork(game, settings, rng)
            return QTrainer(game, settings, q_function, served, self._publish, rng)

        self._trainer = new_trainer()
        # A file for each shape of learner, so that trying another loses nothing.
        shape = (settings.widths, settings.grids) if method == "table" else (settings.hidden, settings.knots)
        job = repr((game.features if method == "table" else game.feature_names, game.controls, shape))
        job += repr((settings.past, settings.optimizer))
        digest = hashlib.sha256(job.encode()).hexdigest()[:8]
        self._resume_file = model_folder.resume_file(f"{method}-{digest}", RESUME_FORMAT)
        try:
            if saved := self._resume_file.read():
                self._trainer.restore(saved)
        except (ValueError, TypeError, LookupError, AttributeError):  # saved by a build with another layout
            self._trainer = new_trainer()
        self._without_glitches = GlitchFilter(self._trainer.replay.largest_reward, warn)
        self._saved_steps, self._saved_at = self._trainer.steps, time.monotonic()

    @property
    def status(self) -> Message:
        published = self._model_folder.published
        return {"model": published and published.number, "steps": self._trainer.steps}

    def follow(self, recordings: list[Recording]) -> None:
        """Start from what a player did."""
        self._scale = self._scale or next((recording.scale for recording in recordings if recording.scale), None)
        self._trainer.follow(*examples([recording.rescaled(self._scale) for recording in recordings], self._past))

    def answer(self, request: Message) -> Message:
        """Raises Problem."""
        step = None if request.get("type") == "stop" else self.read(request)
        try:
            if step:
                return self.step(*step)
            self.close()
        except Problem as problem:
            self.over, self.failure = True, problem
            raise
        return {"type": "done"} | self.status

    def read(self, request: Message) -> tuple[Floats, Floats, Ints]:
        """A `step`'s observations, rewards and endings. Raises Problem."""
        if request.get("type") != "step":
            raise bad_request('`practice` answers only messages whose `type` is "step" or "stop".')
        obs = read_obs(request, len(self._game.features))
        if len(obs) > (most := self._trainer.most_agents):
            raise bad_request(f"`obs` has {len(obs):,} rows. Send at most {most:,}, or raise --memory.")
        rewards, ended = request.get("rewards"), request.get("ended")
        if not (isinstance(rewards, list) and len(rewards) == len(obs) and set(map(type, rewards)) <= {int, float}):
            raise bad_request(f"`rewards` must be a list with a number for each of the {len(obs):,} rows of `obs`.")
        if not (
            isinstance(ended, list)
            and len(ended) == len(obs)
            and set(map(type, ended)) <= {int, bool}
            and set(ended) <= {GOING, DIED, CUT_OFF}
        ):
            raise bad_request(
                f"`ended` must be a list with 0 (going), 1 (died) or 2 (cut off) for each of the {len(obs):,} rows."
            )
        if (scale := read_scale(request)) and is_vehicle(self._game):
            self._scale = self._scale or scale
            obs = obs * scale.factors(self._scale, obs.shape[1])
        return obs, np.array(rewards, FLOAT32), np.array(ended, np.int8)

    def step(self, obs: Floats, rewards: Floats, ended: Ints) -> Message:
        """Raises Problem if practice cannot go on."""
        sound = np.abs(rewards) <= LARGEST_VALUE
        if not np.vdot(obs, obs) <= LARGEST_VALUE**2:
            sound &= finite_rows(obs)
        reply: Message = {"type": "actions"}
        if not sound.all():
            reply["invalid"] = np.flatnonzero(~sound).tolist()
            obs, rewards = np.where(sound[:, None], obs, 0), np.where(np.abs(rewards) <= LARGEST_VALUE, rewards, 0)
        reply["actions"] = self._trainer.step(obs, self._without_glitches(rewards), ended, sound).tolist()
        if time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES:
            if self._unsaved and self._resume_file.try_to_write(self._trainer.state()):
                self._saved_steps = self._trainer.steps
            self._saved_at = time.monotonic()
        return reply | self.status

    def close(self) -> None:
        """Leave an agent to serve, and save the progress. Raises Problem."""
        if not self.over:
            self.over = True
            self._trainer.finish()
            if self._unsaved:
                self._resume_file.write(self._trainer.state())

    @property
    def _unsaved(self) -> bool:
        return self._trainer.steps != self._saved_steps

    def _publish(self, policy: Policy, notes: dict[str, Any]) -> None:
        record = TrainingRecord(self._method, practice=PracticeFigures(self._trainer.steps, **notes))
        self._model_folder.publish(Pilot(self._game, policy, self._scale, obedience=BEST_ACTION, record=record))
