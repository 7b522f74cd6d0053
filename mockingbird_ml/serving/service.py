"""From `act` to `actions`."""

import math
from pathlib import Path

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.flight import FLIGHT
from mockingbird_ml.games.game import Game
from mockingbird_ml.games.sameness import difference
from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol import PROTOCOL
from mockingbird_ml.protocol.fields import bad_request, read_mask, read_obs, read_scale, read_whole_numbers
from mockingbird_ml.protocol.frames import LARGEST_ID, LARGEST_MESSAGE, Message
from mockingbird_ml.protocol.stdio import Pipe, Remarks
from mockingbird_ml.runtime.flock import Flock
from mockingbird_ml.serving.watcher import Watcher
from mockingbird_ml.store.checkpoints import Checkpoint, no_model


def serve(pipe: Pipe, model: Path, obedience: float | None, seed: int | None) -> None:
    np.seterr(all="ignore")  # odd observations must not fill stderr with warnings
    watcher = Watcher(model, Remarks().add)
    checkpoint = watcher.checkpoint
    pipe.send(ready_message(checkpoint.pilot.game, checkpoint.number) if checkpoint else ready_message(FLIGHT, None))
    pipe.answer_each(Service(watcher, obedience, np.random.default_rng(seed)).answer)


def ready_message(game: Game, model: int | None) -> Message:
    sizes = {"features": len(game.features), "actions": game.action_count, "branches": game.branches}
    named = {} if model is None else {"game": game.to_fields()}
    return {"type": "ready", "protocol": PROTOCOL, **sizes, "model": model, **named}


class Service:
    def __init__(self, watcher: Watcher, obedience: float | None, rng: np.random.Generator) -> None:
        self._watcher, self._obedience, self._rng = watcher, obedience, rng
        self._flock: Flock | None = None
        self._game = watcher.checkpoint.pilot.game if watcher.checkpoint else None  # the first that was served

    def answer(self, request: Message) -> Message:
        if request.get("type") != "act":
            raise bad_request('`serve` answers only messages whose `type` is "act".')
        checkpoint = self._watcher.checkpoint
        if checkpoint is None:
            raise no_model(self._watcher.folder, self._watcher.problems)
        if self._flock is None or self._flock.pilot is not checkpoint.pilot:
            self._game = self._game or checkpoint.pilot.game
            _refuse_other_names(checkpoint, self._game)
            # Memories mean nothing to another model, so each plane starts afresh from where it is.
            self._flock = Flock(checkpoint.pilot, self._rng)

        game = checkpoint.pilot.game
        obs = read_obs(request, len(game.features))
        controls, with_probabilities = _read_extras(request, game, len(obs))
        mask = request.get("mask")
        decision = self._flock.act(
            obs,
            planes=_read_planes(request, len(obs)),
            reset=read_whole_numbers(request, "reset"),
            obedience=_read_obedience(request, len(obs), self._obedience or checkpoint.pilot.obedience),
            scale=read_scale(request),
            allowed=None if mask is None else read_mask(mask, game, len(obs)),
            with_probabilities=with_probabilities or controls == "mean",
        )

        reply: Message = {"type": "actions", "actions": decision.actions.tolist(), "model": checkpoint.number}
        if decision.invalid:
            reply["invalid"] = decision.invalid
        chances = decision.probabilities
        # A NaN would spread through the game's physics.
        if (chances is not None and math.isnan(chances[:, 0].sum())) or (
            decision.analogue.size and math.isnan(decision.analogue.sum())
        ):
            raise Problem("no_model", f"Model {checkpoint.number} is damaged: its scores overflow. Train again.")
        if controls:
            held = decision.mean_controls(game) if controls == "mean" else decision.sampled_controls(game)
            reply["controls"] = held.tobytes()
        if with_probabilities and chances is not None:
            reply["probabilities"] = chances.tobytes()
        return reply


def _refuse_other_names(checkpoint: Checkpoint, first: Game) -> None:
    """A request is bare numbers, so a model that takes them in another order would fly on wrong inputs."""
    game = checkpoint.pilot.game
    if (game.feature_names, game.control_names) != (first.feature_names, first.control_names):
        raise Problem(
            "wrong_game",
            f"Model {checkpoint.number} is for another game than the one served so far: {difference(game, first)}. "
            "Take it away, or start `serve` again.",
        )


def _read_extras(request: Message, game: Game, rows: int) -> tuple[str | None, bool]:
    controls, with_probabilities = request.get("controls"), request.get("probabilities")
    if controls is None and len(game.analogue):
        controls = "sampled"
    if controls is None and with_probabilities is None:
        return None, False
    if controls not in (None, "sampled", "mean"):
        raise bad_request('`controls` must be "sampled" or "mean".')
    if with_probabilities not in (None, True, False):
        raise bad_request("`probabilities` must be true or false.")
    numbers = 2 + len(game.controls) * bool(controls) + game.action_count * bool(with_probabilities)
    if 4 * rows * numbers > LARGEST_MESSAGE - 2 * LARGEST_ID:
        raise bad_request(f"The reply would exceed {LARGEST_MESSAGE // 2**20} MiB. Ask about fewer planes at once.")
    return controls, bool(with_probabilities)


def _read_planes(request: Message, rows: int) -> list[int] | None:
    planes = read_whole_numbers(request, "pilots")
    if planes is not None and len(planes) != rows:
        raise bad_request(f"`pilots` has {len(planes):,} numbers for {rows:,} rows of `obs`. Send one for each row.")
    return planes


def _read_obedience(request: Message, rows: int, usual: float) -> float | Floats:
    def read(value: object) -> float:
        if value is None:
            return usual
        if isinstance(value, int | float) and not isinstance(value, bool) and value >= 1:
            return value
        raise bad_request("`obedience` must be a number of at least 1, or a list with one for each row.")

    given = request.get("obedience")
    return np.array([*map(read, given)], float) if isinstance(given, list) and len(given) == rows else read(given)
