"""One run of training, from a folder of recordings to a published pilot."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mockingbird_ml import __version__
from mockingbird_ml.games.flight import Scale, is_vehicle
from mockingbird_ml.games.game import Game
from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol.frames import Message
from mockingbird_ml.protocol.stdio import hushed_stderr
from mockingbird_ml.recordings import Recording, fingerprint, read_recordings, too_little
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.store.checkpoints import newest_checkpoint
from mockingbird_ml.store.model_folder import ModelFolder, open_model_folder
from mockingbird_ml.training.learner import Learner, round_ends
from mockingbird_ml.training.method import Method
from mockingbird_ml.training.plain import Plain


@dataclass
class Training:
    """`tell` hears the events of specs/pipe.md, but for the last, which `run` returns or raises."""

    data: Path
    model: Path
    game: Game | None = None
    method: str | None = None  # the best that the game allows
    seed: int = 0
    tell: Callable[[Message], None] = lambda event: None
    stop: threading.Event = field(default_factory=threading.Event)
    _model_folder: ModelFolder | None = field(default=None, init=False)

    def run(self) -> Message:
        self._progress(0.0, "Reading the recordings")
        recordings = read_recordings(self.data, self._warn, self.game)
        if problem := too_little(recordings):
            raise problem
        game = self.game or recordings[0].game
        wanted = self.method or ("recovery" if is_vehicle(game) else "plain")
        notes = {"recordings": fingerprint(recordings)}
        # The job's name changes whenever training could come out differently.
        notes["job"] = hashlib.sha256(repr((notes, __version__, wanted, self.seed, game)).encode()).hexdigest()
        with open_model_folder(self.model) as model_folder:
            self._model_folder = model_folder
            about = model_folder.published.pilot.about if model_folder.published else {}
            if about.get("job") == notes["job"] and about.get("complete"):
                self._announce(about)
                return self._done("There is nothing new to learn: the pilots already know these recordings.")
            self._progress(0.05, "Studying the recordings")
            method = self._prepare(wanted, recordings)
            scale = next((recording.scale for recording in recordings if recording.scale), None)
            with hushed_stderr():
                finished = not self.stop.is_set() and self._learn(method, game, scale, model_folder, notes)
            if not finished:
                return self.stopped()
            assert model_folder.published
            self._announce(model_folder.published.pilot.about)
            self._progress(1.0, "Done")
            return self._done(f"Learned from {_amount(recordings)}.")

    def stopped(self) -> Message:
        """The last event of a run that was asked to stop. Any thread may call it."""
        return self._done("Training stopped. It will carry on from here next time.", stopped=True)

    def _prepare(self, method: str, recordings: list[Recording]) -> Method:
        if method == "plain":
            return Plain(recordings, self.seed)
        if not is_vehicle(recordings[0].game):
            raise Problem("bad_method", "Teaching recovery needs the flight game's 25 features. Use --method plain.")
        # SciPy is slow to import, and a run with nothing new to learn should end at once.
        from mockingbird_ml.flight.motion import Unfit
        from mockingbird_ml.training.recovery import Recovery

        try:
            return Recovery(recordings, self.seed)
        except Unfit as reason:
            self._warn(
                f"The game's physics could not be fitted, because {reason}. The pilots only copy the recorded frames, "
                "and may crash. Check what the game records, or record a longer flight that uses every control."
            )
            return Plain(recordings, self.seed)

    def _learn(
        self, method: Method, game: Game, scale: Scale | None, model_folder: ModelFolder, notes: dict[str, str]
    ) -> bool:
        """Whether it got to the end."""
        job = f"{notes['job']} {method.schedule} {method.lessons.inputs.shape}"  # saved progress must fit this learner

        def publish(network: Network, **more: Any) -> None:
            about = notes | {"method": method.name, "exams": exams} | more
            pilot = Pilot(game, method.policy(network), scale, dithered=method.dithered, about=about)
            self.tell({"type": "checkpoint", "model": model_folder.publish(pilot)})

        def save_progress() -> None:
            progress = {"step": step, "state": learner.state(), "exams": exams, "best": [best.weights, best.biases]}
            model_folder.save_progress(job, progress)

        self._progress(0.15, "Starting the trainer")
        learner = Learner(game, method.lessons, method.schedule, self.seed)
        ends, full_round = round_ends(method.schedule), max(method.schedule.rounds)
        step, best = 0, learner.network()
        exams: list[list[float]] = []  # step and error
        if saved := model_folder.saved_progress(job):
            learner.restore(saved["state"])
            step, exams, best = saved["step"], saved["exams"], Network(*saved["best"])
            self._progress(_share_done(step, full_round), f"Resuming from step {step:,}")
        # Players may watch the first pilots learn, but pilots from earlier work stay until the new ones are ready.
        on_show = not model_folder.published or model_folder.published.pilot.about.get("job") == notes["job"]

        while True:
            if self.stop.is_set():
                save_progress()
                return False
            step = learner.learn(step)
            self._progress(_share_done(step, full_round), "Teaching the pilots")
            if step not in ends:
                continue
            network = learner.network()
            exam = method.examine(network)
            exams.append([step, exam.error])
            rounds_since_best = len(exams) - 1 - int(np.argmin([error for _, error in exams]))
            if rounds_since_best == 0:
                best = network
            # The short first rounds give players something to watch, and are too brief to learn the rare cases.
            if (
                (exam.good_enough and step >= full_round)
                or rounds_since_best >= method.schedule.patience
                or step == ends[-1]
            ):
                break
            save_progress()
            if on_show and rounds_since_best == 0:
                publish(best, complete=False)

        verdict = method.verdict(best)
        publish(best, complete=True, forecast=verdict.figures | {"message": verdict.message, "advice": verdict.advice})
        model_folder.discard_progress()
        return True

    def _announce(self, about: dict[str, Any]) -> None:
        for advice in about["forecast"]["advice"]:
            self._warn(advice)
        self.tell({"type": "forecast"} | about["forecast"])

    def _progress(self, fraction: float, message: str) -> None:
        self.tell({"type": "progress", "fraction": fraction, "message": message})

    def _warn(self, message: str) -> None:
        self.tell({"type": "warning", "message": message})

    def _done(self, message: str, stopped: bool = False) -> Message:
        published = self._model_folder.published if self._model_folder else newest_checkpoint(self.model)
        return {"type": "done", "model": published and published.number, "stopped": stopped, "message": message}


def _share_done(step: int, full_round: int) -> float:
    """Nobody knows beforehand how many rounds it will take, but one full round is often enough."""
    return round(0.99 - 0.69 * 0.25 ** (step / full_round), 3)


def _amount(recordings: list[Recording]) -> str:
    seconds = sum(recording.seconds for recording in recordings)
    length = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
    return f"{len(recordings):,} recording{'s' * (len(recordings) != 1)} ({length})"
