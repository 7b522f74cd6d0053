"""Plain cloning: the recorded frames alone, for any game."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats, Ints
from mockingbird_ml.games.flight import SPIN, SPIN_RATE, VELOCITY, is_vehicle
from mockingbird_ml.games.game import Game
from mockingbird_ml.recordings import Recording
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.runtime.record import Forecast
from mockingbird_ml.training.ensemble import Ensemble
from mockingbird_ml.training.frames import copies_for_rarity, deal, deal_fairly, gather, go_together, with_doubt
from mockingbird_ml.training.held_out import HeldOut, advice_on, describe, product
from mockingbird_ml.training.members import MEMBERS, Members, TrainingSet
from mockingbird_ml.training.method import Schedule
from mockingbird_ml.training.outliers import clip_rarest, clipping, tame

MOST_FRAMES, MOST_NUMBERS = 150_000, 2**23
"""Longer recordings are thinned, to bound time and memory."""
MOST_EXAM_FRAMES, MOST_EXAM_NUMBERS = 20_000, 2**21
MOST_WHOLE_ACTIONS = 256
"""With more, there are too few frames for each, and every control is learned by itself."""
FEW_FRAMES = 3_000
"""With more, the weights need less decay in proportion."""


@dataclass(frozen=True)
class PlainSettings:
    ignored: tuple[int, ...] = ()  # features
    stretch_seconds: float | None = None  # of the stretches that are held out; None for the longest that are fair
    most_copies: int = 8  # of a frame with a rare action
    whole_actions: bool = True  # whether controls that go together are learned so; it takes more frames
    noise: float = 0.0  # this and the next are as in `TrainingSet`
    least_spread: float = 0.5
    # The held-out frames choose how far the members' opinions are to be trusted over the player's usual habits.
    confidences: tuple[float, ...] = (0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0, 1.25)


FOR_VEHICLES = PlainSettings(
    # Spin and side-slip give away the last control, so a pilot that sees them goes on doing what it is doing.
    ignored=tuple(np.r_[SPIN, SPIN_RATE, VELOCITY.start : VELOCITY.start + 2].tolist()),
    # One lap passes each place once, and every member has to know the whole of it.
    stretch_seconds=2.0,
    most_copies=1,
    whole_actions=False,
    noise=0.1,
    least_spread=0.0,
    confidences=(1.0,),
)


class Plain:
    """A Method."""

    name = "plain"
    dithered = False
    lap_seconds: float | None = None

    def __init__(self, recordings: list[Recording], seed: int) -> None:
        self._game = game = recordings[0].game
        self._settings = settings = FOR_VEHICLES if is_vehicle(game) else PlainSettings()
        self._seed, rng = seed, np.random.default_rng(seed)
        width = max(len(game.features), game.action_count if _has_few_actions(game) else sum(game.branches))
        obs, controls, episodes = gather(recordings, min(MOST_FRAMES, MOST_NUMBERS // width), rng)
        obs, self._bounds = tame(obs)
        obs[:, list(settings.ignored)] = 0
        controls = game.within_reach(controls)
        controls[:, game.analogue] = clip_rarest(controls[:, game.analogue])
        shares = game.soft_labels(controls)
        if settings.stretch_seconds:
            folds = deal(episodes, MEMBERS, max(settings.stretch_seconds / recordings[0].tick, 1))
        else:
            folds = deal_fairly(episodes, MEMBERS, shares)
        self._lessons = self._training_set(obs, shares, controls[:, game.analogue], folds)
        self.schedule, self._hidden = _schedule(len(obs))

        examined = rng.permutation(len(obs))[: min(MOST_EXAM_FRAMES, MOST_EXAM_NUMBERS // game.action_count)]
        self._questions, self._folds = obs[examined], folds[examined]
        self._held_out = HeldOut(game, controls[examined])
        self._moved = [name for name, span in zip(game.control_names, np.ptp(controls, axis=0), strict=True) if span]

    def student(self) -> Members:
        return Members(self._game, self._lessons, self._hidden, self._seed)

    def policy(self, ensemble: Ensemble) -> Network:
        _, confidences = self._held_out_outputs(ensemble)
        network = ensemble.joined(confidences)
        return clipping(network, *self._bounds) if self._bounds else network

    def examine(self, ensemble: Ensemble) -> float:
        return self._held_out.loss(self._held_out_outputs(ensemble)[0], ensemble.usual)

    def explained(self, ensemble: Ensemble) -> Floats:
        """(analogue controls,): the share of each one's variance, where held out."""
        errors, baseline = map(self._held_out.errors, (self._held_out_outputs(ensemble)[0], ensemble.usual))
        return 1 - (errors / (baseline + 1e-30)) ** 2

    def loses_to(self, ensemble: Ensemble, served: Pilot) -> bool:
        """The served pilots may have learned the held-out frames, so no fair comparison can be made."""
        return False

    def forecast(self, ensemble: Ensemble) -> Forecast:
        figures = self._held_out.figures(self._held_out_outputs(ensemble)[0], ensemble.usual)
        return Forecast(describe(figures), advice_on(figures, self._game, self._moved), figures)

    def _training_set(self, obs: Floats, shares: Floats, held: Floats, folds: Ints) -> TrainingSet:
        """`shares` are the stepped controls' soft labels, and `held` the analogue controls' values."""
        settings, branches = self._settings, self._game.branches
        whole = settings.whole_actions and _has_few_actions(self._game) and go_together(shares, branches)
        labels = with_doubt(shares, branches)
        labels = product(labels, branches) if whole else labels
        usual = np.log((labels.sum(0) + len(branches) / max(labels.shape[1], 1)) / len(labels), dtype=FLOAT32)
        copies = copies_for_rarity(shares, branches, settings.most_copies)
        rows = np.repeat(np.arange(len(obs)), copies)
        return TrainingSet(
            inputs=obs[rows],
            labels=np.hstack([labels, held])[rows],
            weights=copies.mean() / copies[rows],
            kept_from=folds[rows],
            usual=np.r_[usual, held.mean(0, dtype=float)].astype(FLOAT32),
            spreads=held.std(0, dtype=float).astype(FLOAT32),
            whole_actions=whole,
            noise=settings.noise,
            least_spread=settings.least_spread,
        )

    def _held_out_outputs(self, ensemble: Ensemble) -> tuple[Floats, Floats]:
        """Each frame's outputs from the member who never saw it, and the confidence that serves each output best."""
        usual, added = ensemble.usual, ensemble.opinions(self._questions, self._folds)
        choices = np.array(self._settings.confidences, FLOAT32)
        for_scores = np.argmin([self._held_out.log_loss(usual + choice * added) for choice in choices])
        for_values = np.argmin([self._held_out.errors(usual + choice * added) for choice in choices], axis=0)
        confidences = choices[np.r_[np.full(self._game.action_count, for_scores), for_values]]
        return usual + confidences * added, confidences


def _has_few_actions(game: Game) -> bool:
    return game.action_count <= MOST_WHOLE_ACTIONS


def _schedule(frames: int) -> tuple[Schedule, tuple[int, ...]]:
    """And the hidden layers. Rounds get longer and decay the weights less, until the held-out frames stop gaining."""
    ample = frames > 5 * FEW_FRAMES
    rounds = (25, 75, 200, 400, 800, 1500, *[3000] * ample)
    decays = np.array([0.7, 0.7, 0.7, 0.7, 0.3, 0.05, 0.02][: len(rounds)]) * min(FEW_FRAMES / frames, 1)
    hidden, batch = ((64, 64), 128) if ample else ((32, 32), 64)
    return Schedule(batch, rounds, rate=1e-2, patience=2, decays=tuple(decays.tolist())), hidden
