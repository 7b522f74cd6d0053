"""Plain cloning: the recorded frames alone, for any game."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats
from mockingbird_ml.games.flight import SPIN, SPIN_RATE, VELOCITY, is_vehicle
from mockingbird_ml.recordings import Recording
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.runtime.record import Forecast
from mockingbird_ml.training.ensemble import Ensemble, Members, opinions
from mockingbird_ml.training.frames import copies_for_rarity, deal, deal_fairly, gather, go_together, with_doubt
from mockingbird_ml.training.held_out import HeldOut, advice_on, describe, product
from mockingbird_ml.training.method import Schedule, Student
from mockingbird_ml.training.outliers import clipping, pull_in, tame

MEMBERS = 4
MOST_FRAMES, MOST_NUMBERS = 150_000, 2**23
"""Longer recordings are thinned, to bound time and memory."""
MOST_EXAM_FRAMES, MOST_EXAM_NUMBERS = 20_000, 2**21
MOST_WHOLE_ACTIONS = 256
"""With more, there are too few frames for each, and every control is learned by itself."""
MOST_CLIPPED = 512
"""Features. Clipping them in the network takes two layers of that size squared."""
FEW_FRAMES = 3_000
"""With more, the weights need less decay in proportion."""
CONFIDENCES = (0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0, 1.25)
"""The held-out frames choose how far the members' opinions are to be trusted over the player's usual habits."""

LEAKY = np.r_[SPIN, SPIN_RATE, VELOCITY.start : VELOCITY.start + 2]
"""Spin and side-slip give away the last control, so a pilot that sees them learns to go on doing what it is doing."""
FLIGHT_STRETCH_SECONDS = 2.0
"""Short, since one lap passes each place once, and every member has to know the whole of it."""
FLIGHT_NOISE = 0.1


class Plain:
    name = "plain"
    dithered = False
    lap_seconds: float | None = None

    def __init__(self, recordings: list[Recording], seed: int) -> None:
        self._game = game = recordings[0].game
        self._flying = is_vehicle(game)
        few_actions = game.action_count <= MOST_WHOLE_ACTIONS
        width = max(len(game.features), game.action_count if few_actions else sum(game.branches))
        rng = np.random.default_rng(seed)
        obs, controls, episodes = gather(recordings, min(MOST_FRAMES, MOST_NUMBERS // width), rng)
        self._bounds = None  # of the features, if any was wild
        if len(game.features) > MOST_CLIPPED:
            tame(obs)
        elif ((pulled := pull_in(obs)) != obs).any():
            room = np.ptp(pulled, axis=0)
            low, high = pulled.min(0), pulled.max(0)
            self._bounds = low - room * (low == obs.min(0)), high + room * (high == obs.max(0))
            obs = pulled
        controls = game.within_reach(controls)
        shares, held = game.soft_labels(controls), controls[:, game.analogue]
        tame(held)
        if self._flying:
            obs[:, LEAKY] = 0
            copies = np.ones(len(obs), int)
            folds = deal(episodes, MEMBERS, max(FLIGHT_STRETCH_SECONDS / recordings[0].tick, 1))
        else:
            copies = copies_for_rarity(shares, game.branches)
            folds = deal_fairly(episodes, MEMBERS, shares)

        # Whole actions take more frames to learn than their parts, so they are used only where they are needed.
        whole = few_actions and not self._flying and go_together(shares, game.branches)
        labels = with_doubt(shares, game.branches)
        labels = product(labels, game.branches) if whole else labels
        usual = np.log((labels.sum(0) + len(game.branches) / max(labels.shape[1], 1)) / len(labels), dtype=FLOAT32)
        usual = np.r_[usual, held.mean(0, dtype=float)].astype(FLOAT32)
        spreads = held.std(0, dtype=float).astype(FLOAT32)
        rows = np.repeat(np.arange(len(obs)), copies)
        self.schedule, hidden = _schedule(len(obs))
        noise, least_spread = (FLIGHT_NOISE, 0.0) if self._flying else (0.0, 0.5)
        weights = copies.mean() / copies[rows]
        self._ensemble = Ensemble(MEMBERS, folds[rows], weights, usual, spreads, whole, hidden, noise, least_spread)
        self._inputs, self._labels, self._seed = obs[rows], np.hstack([labels, held])[rows], seed

        examined = rng.permutation(len(obs))[: min(MOST_EXAM_FRAMES, MOST_EXAM_NUMBERS // game.action_count)]
        self._questions, self._folds = obs[examined], folds[examined]
        controls[:, game.analogue] = held
        self._held_out = HeldOut(game, controls[examined])
        self._moved = [name for name, span in zip(game.control_names, np.ptp(controls, axis=0), strict=True) if span]

    def student(self) -> Student:
        return Members(self._game, self._ensemble, self._inputs, self._labels, self._seed)

    def policy(self, network: Network) -> Network:
        _, confidences = self._held_out_outputs(network)
        network = replace(network, weights=[*network.weights[:-1], network.weights[-1] * confidences])
        return clipping(network, *self._bounds) if self._bounds else network

    def examine(self, network: Network) -> float:
        return self._held_out.loss(self._held_out_outputs(network)[0], network.biases[-1])

    def explained(self, network: Network) -> Floats:
        """(analogue controls,): the share of each one's variance, where held out."""
        errors = [
            self._held_out.errors(outputs) for outputs in (self._held_out_outputs(network)[0], network.biases[-1])
        ]
        return 1 - (errors[0] / (errors[1] + 1e-30)) ** 2

    def loses_to(self, network: Network, served: Pilot) -> bool:
        """The served pilots may have learned the held-out frames, so no fair comparison can be made."""
        return False

    def forecast(self, network: Network) -> Forecast:
        figures = self._held_out.figures(self._held_out_outputs(network)[0], network.biases[-1])
        return Forecast(describe(figures), advice_on(figures, self._game, self._moved), figures)

    def _held_out_outputs(self, network: Network) -> tuple[Floats, Floats]:
        """Each frame's outputs from the member who never saw it, and the confidence that serves each output best."""
        usual, added = network.biases[-1], opinions(network, MEMBERS, self._questions, self._folds)
        choices = np.array([1.0] if self._flying else CONFIDENCES, FLOAT32)
        for_scores = np.argmin([self._held_out.log_loss(usual + choice * added) for choice in choices])
        for_values = np.argmin([self._held_out.errors(usual + choice * added) for choice in choices], axis=0)
        confidences = choices[np.r_[np.full(self._game.action_count, for_scores), for_values]]
        return usual + confidences * added, confidences


def _schedule(frames: int) -> tuple[Schedule, tuple[int, ...]]:
    """And the hidden layers. Rounds get longer and decay the weights less, until the held-out frames stop gaining."""
    ample = frames > 5 * FEW_FRAMES
    rounds = (25, 75, 200, 400, 800, 1500, *[3000] * ample)
    decays = np.array([0.7, 0.7, 0.7, 0.7, 0.3, 0.05, 0.02][: len(rounds)]) * min(FEW_FRAMES / frames, 1)
    hidden, batch = ((64, 64), 128) if ample else ((32, 32), 64)
    return Schedule(batch, rounds, rate=1e-2, patience=2, decays=tuple(decays.tolist())), hidden
