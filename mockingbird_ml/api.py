"""What the commands do, for Python programs. Trouble that the user can fix is raised as a Problem."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from mockingbird_ml import recordings
from mockingbird_ml.arrays import FLOAT32, Floats, Ints
from mockingbird_ml.export import export
from mockingbird_ml.games.files import load_game
from mockingbird_ml.games.flight import Scale
from mockingbird_ml.games.game import Game
from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol.fields import bad_request, read_mask
from mockingbird_ml.protocol.stdio import printable
from mockingbird_ml.runtime.flock import Flock
from mockingbird_ml.store import usual_model_folder
from mockingbird_ml.store.checkpoints import Checkpoint, require_checkpoint

Place = str | os.PathLike[str]


@dataclass(frozen=True)
class Trained:
    model: Path  # the folder
    number: int  # of the checkpoint
    forecast: dict[str, Any]  # the trainer's verdict and its figures


@dataclass(frozen=True)
class Actions:
    """A row for each row of observations, or just the one for a single observation."""

    actions: Ints
    controls: Floats  # the drawn actions' values, and the analogue controls'
    mean_controls: Floats  # smooth, for a mouse or a stick
    probabilities: Floats  # of every action, after obedience
    invalid: list[int]  # rows that were not finite, and got no input


def read_recordings(data: Place, *, game: Place | None = None) -> list[recordings.Recording]:
    """Every flight under a folder or in a file, as `train` sees them. Files that are skipped raise warnings."""
    heard: list[str] = []
    try:
        return recordings.read_recordings(Path(data), heard.append, _game(game))
    finally:
        _pass_on(heard)


def train(
    data: Place,
    model: Place | None = None,
    *,
    game: Place | None = None,
    method: Literal["plain", "recovery"] | None = None,
    seed: int = 0,
    name: str | None = None,
    on_event: Callable[[dict[str, Any]], object] | None = None,
) -> Trained:
    """Learn from the recordings, in this process. `on_event` hears what `train --stdio` would send."""
    from mockingbird_ml.training.trainer import Training

    if method not in (None, "plain", "recovery"):
        raise Problem("bad_method", f'There is no method {method!r}. Choose "plain" or "recovery".')
    data = Path(data)
    folder = Path(model) if model else usual_model_folder(data)
    events: list[dict[str, Any]] = []

    def tell(event: dict[str, Any]) -> None:
        events.append(event)
        if on_event:
            on_event(event)

    environment = dict(os.environ)
    try:
        tell(Training(data, folder, _game(game), method, _seed(seed), tell, name=_name(name)).run())
    finally:
        # The trainer's settings, such as hiding the GPU, must not reach this program's own children.
        for key in os.environ.keys() - environment.keys():
            del os.environ[key]
        os.environ.update(environment)
        _pass_on([event["message"] for event in events if event["type"] == "warning"])
    forecast = next(event for event in events if event["type"] == "forecast")
    return Trained(folder, events[-1]["model"], {key: value for key, value in forecast.items() if key != "type"})


def load_pilot(model: Place, *, obedience: float | None = None, seed: int | None = None) -> LoadedPilot:
    """The newest checkpoint that opens. Neither this nor acting loads TensorFlow."""
    number, pilot = _open(model)
    return LoadedPilot(Flock(pilot, np.random.default_rng(seed and _seed(seed))), number, _checked(obedience))


def export_pilot(
    model: Place, out: Place, *, obedience: float | None = None, as_recorded: bool = False, name: str | None = None
) -> None:
    """Write the newest checkpoint to a file whose name ends in .onnx, .keras or .pilot."""
    export(_open(model).pilot, Path(out), _checked(obedience), as_recorded, _name(name))


class LoadedPilot:
    """One checkpoint, at the controls of any number of planes. It is not for several threads at once."""

    def __init__(self, flock: Flock, number: int, obedience: float | None) -> None:
        self._flock, self._obedience = flock, obedience
        self.number, self.game, self.scale = number, flock.pilot.game, flock.pilot.scale
        self.name, self.course, self.lap_seconds = flock.pilot.name, flock.pilot.course, flock.pilot.lap_seconds

    def act(
        self,
        obs: ArrayLike,
        *,
        pilots: Sequence[int] | None = None,
        reset: Sequence[int] = (),
        obedience: float | None = None,
        scale: Scale | dict[str, float] | None = None,
        mask: ArrayLike | None = None,
    ) -> Actions:
        """As the `act` message: row k is plane k unless `pilots` names them, and `reset` lists those that spawned."""
        with np.errstate(all="ignore"):
            table, width = _as_table(obs), len(self.game.features)
            if table.ndim not in (1, 2) or table.shape[-1] != width:
                raise bad_request(f"`obs` has the shape {table.shape}. Give rows of this game's {width} features.")
            rows = table.reshape(-1, width)
            if pilots is not None and len(pilots) != len(rows):
                raise bad_request(f"`pilots` has {len(pilots):,} numbers for {len(rows):,} rows. Give one for each.")
            decision = self._flock.act(
                rows,
                planes=None if pilots is None else list(pilots),
                reset=list(reset),
                obedience=_checked(obedience) or self._obedience,
                scale=_as_scale(scale),
                allowed=None if mask is None else read_mask(mask, self.game, len(rows)),
                with_probabilities=True,
            )
        assert decision.probabilities is not None
        controls, mean_controls = decision.sampled_controls(self.game), decision.mean_controls(self.game)
        columns: list[Any] = [decision.actions, controls, mean_controls, decision.probabilities]
        actions, controls, mean_controls, chances = (column[0] if table.ndim == 1 else column for column in columns)
        return Actions(actions, controls, mean_controls, chances, decision.invalid)


def _open(model: Place) -> Checkpoint:
    return require_checkpoint(Path(model), lambda sentence: warnings.warn(printable(sentence), stacklevel=5))


def _game(game: Place | None) -> Game | None:
    return None if game is None else load_game(game if isinstance(game, str) else Path(game))


def _seed(seed: int) -> int:
    if not (isinstance(seed, int | np.integer) and seed >= 0):
        raise bad_request("`seed` must be a whole number, 0 or more.")
    return int(seed)


def _name(name: str | None) -> str | None:
    if not isinstance(name, str | None):
        raise bad_request("`name` must be text.")
    return name


def _as_table(obs: ArrayLike) -> Floats:
    try:
        return np.asarray(obs, FLOAT32)
    except (TypeError, ValueError):
        raise bad_request("`obs` must be rows of numbers, all of one length.") from None


def _as_scale(scale: Scale | dict[str, float] | None) -> Scale | None:
    try:
        return scale if isinstance(scale, Scale | None) else Scale.from_fields(scale)
    except ValueError as error:
        raise bad_request(f"{error}.") from None


def _checked(obedience: float | None) -> float | None:
    if obedience is not None and not (isinstance(obedience, int | float | np.number) and obedience >= 1):
        raise bad_request("`obedience` must be a number of at least 1.")
    return obedience


def _pass_on(sentences: list[str]) -> None:
    for sentence in sentences:
        warnings.warn(printable(sentence), stacklevel=3)
