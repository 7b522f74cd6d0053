"""Plain cloning: the recorded frames alone, for any game."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats
from mockingbird_ml.games.flight import SPIN, SPIN_RATE, VELOCITY, is_vehicle
from mockingbird_ml.games.game import Game, by_control
from mockingbird_ml.recordings import Recording
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.pilot import Policy
from mockingbird_ml.training.committee import opinions
from mockingbird_ml.training.frames import copies_for_rarity, deal, deal_fairly, gather, go_together, tame, with_doubt
from mockingbird_ml.training.method import Committee, Exam, Lessons, Schedule, Verdict

MEMBERS = 4
MOST_FRAMES, MOST_NUMBERS = 150_000, 2**23
"""Longer recordings are thinned, to bound time and memory."""
MOST_EXAM_FRAMES, MOST_EXAM_NUMBERS = 20_000, 2**21
MOST_WHOLE_ACTIONS = 256
"""With more, there are too few frames for each, and every control is learned by itself."""
FEW_FRAMES = 3_000
"""With more, the weights need less decay in proportion."""
CONFIDENCES = (0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0, 1.25)
"""The held-out frames choose how far the members' opinions are to be trusted over the player's usual habits."""
RARE = 0.05
"""Values that fill less than this share of the frames are reported on, since accuracy hides them."""
LEAST_GAIN = 0.05
"""A log-loss within this share of the baseline's means that next to nothing was learned."""

LEAKY = np.r_[SPIN, SPIN_RATE, VELOCITY.start : VELOCITY.start + 2]
"""Spin and side-slip give away the last control, so a pilot that sees them learns to go on doing what it is doing."""
FLIGHT_STRETCH_SECONDS = 2.0
"""Short, since one lap passes each place once, and every member has to know the whole of it."""
FLIGHT_NOISE = 0.1


class Plain:
    name = "plain"
    dithered = False

    def __init__(self, recordings: list[Recording], seed: int) -> None:
        self._game = game = recordings[0].game
        self._flying = is_vehicle(game)
        few_actions = game.action_count <= MOST_WHOLE_ACTIONS
        width = max(len(game.features), game.action_count if few_actions else sum(game.branches))
        rng = np.random.default_rng(seed)
        obs, controls, episodes = gather(recordings, min(MOST_FRAMES, MOST_NUMBERS // width), rng)
        tame(obs)
        shares = game.soft_labels(controls)
        if self._flying:
            obs[:, LEAKY] = 0
            self.schedule = replace(_schedule(len(obs)), noise=FLIGHT_NOISE, least_spread=0.0)
            copies = np.ones(len(obs), int)
            folds = deal(episodes, MEMBERS, max(FLIGHT_STRETCH_SECONDS / recordings[0].tick, 1))
        else:
            self.schedule, copies = _schedule(len(obs)), copies_for_rarity(shares, game.branches)
            folds = deal_fairly(episodes, MEMBERS, shares)

        # Whole actions take more frames to learn than their parts, so they are used only where they are needed.
        whole = few_actions and not self._flying and go_together(shares, game.branches)
        labels = with_doubt(shares, game.branches)
        labels = _product(labels, game.branches) if whole else labels
        usual = np.log((labels.sum(0) + len(game.controls) / labels.shape[1]) / len(labels), dtype=FLOAT32)
        rows = np.repeat(np.arange(len(obs)), copies)
        weights = (copies.mean() / copies[rows, None]).astype(FLOAT32)
        self.lessons = Lessons(obs[rows], labels[rows] * weights, Committee(MEMBERS, folds[rows], usual, whole))

        examined = rng.permutation(len(obs))[: min(MOST_EXAM_FRAMES, MOST_EXAM_NUMBERS // game.action_count)]
        self._questions, self._folds = obs[examined], folds[examined]
        self._answers = whole_labels(game, controls[examined])
        self._never_moved = not np.ptp(controls, axis=0).any()

    def policy(self, network: Network) -> Policy:
        _, confidence = self._held_out_scores(network)
        return replace(network, weights=[*network.weights[:-1], network.weights[-1] * confidence])

    def examine(self, network: Network) -> Exam:
        return Exam(self._log_loss(self._held_out_scores(network)[0]))

    def verdict(self, network: Network) -> Verdict:
        scores, _ = self._held_out_scores(network)
        usual = np.broadcast_to(network.biases[-1], scores.shape)
        actions = self._answers.argmax(1)
        figures: dict[str, Any] = {
            "held_out_frames": len(scores),
            "log_loss": self._log_loss(scores),
            "accuracy": float((scores.argmax(1) == actions).mean()),
            "baseline_log_loss": self._log_loss(usual),
            "baseline_accuracy": float(np.bincount(actions).max() / len(actions)),
            "rare_actions": self._rare_actions(scores),
        }
        message = (
            "On held-out frames the pilots' log-loss is {log_loss:.3f} and their accuracy {accuracy:.1%}; "
            "always doing the same gets {baseline_log_loss:.3f} and {baseline_accuracy:.1%}."
        ).format(**figures)
        advice = []
        if self._never_moved:
            advice.append("The player never changed any control, so the pilots won't. Check what the game records.")
        elif figures["log_loss"] > (1 - LEAST_GAIN) * figures["baseline_log_loss"] and not self._flying:
            advice.append(
                "The pilots do little better than always doing the same. Record more, and check that the features "
                "show what the player reacts to."
            )
        return Verdict(message, advice, figures)

    def _held_out_scores(self, network: Network) -> tuple[Floats, float]:
        """Each frame's scores from the member who never saw it, at the confidence that serves best."""
        usual, added = network.biases[-1], opinions(network, MEMBERS, self._questions, self._folds)
        confidence = 1.0 if self._flying else min(CONFIDENCES, key=lambda c: self._log_loss(usual + c * added))
        return usual + confidence * added, confidence

    def _log_loss(self, scores: Floats) -> float:
        return abs(float(np.vecdot(self._answers, log_chances(scores)).mean(dtype=float)))

    def _rare_actions(self, scores: Floats) -> list[dict[str, Any]]:
        """For each value that a control seldom has: the chance that pilots give it when the player chose it."""
        parts = self._game.action_parts.T
        chosen, given = self._answers @ parts, np.exp(log_chances(scores)) @ parts
        names = [(control.name, value) for control in self._game.controls for value in control.values]
        return [
            {"control": name, "value": value, "share": float(share), "chance": float(wanted @ got / wanted.sum())}
            for (name, value), share, wanted, got in zip(names, chosen.mean(0), chosen.T, given.T, strict=True)
            if 0 < share < RARE
        ][:20]


def whole_labels(game: Game, controls: Floats) -> Floats:
    """(n, controls) -> (n, actions): the product of the controls' shares."""
    return _product(game.soft_labels(controls), game.branches)


def _product(shares: Floats, branches: tuple[int, ...]) -> Floats:
    labels: Floats = np.ones((len(shares), 1), FLOAT32)
    for part in by_control(shares, branches):
        labels = (labels[:, :, None] * part[:, None]).reshape(len(shares), -1)
    return labels


def log_chances(scores: Floats) -> Floats:
    behind = scores - scores.max(1, keepdims=True)
    return behind - np.log(np.exp(behind).sum(1, keepdims=True))


def _schedule(frames: int) -> Schedule:
    """Each round is longer and decays the weights less, until the held-out frames stop gaining from it."""
    ample = frames > 5 * FEW_FRAMES
    rounds = (25, 75, 200, 400, 800, 1500, *[3000] * ample)
    decays = np.array([0.7, 0.7, 0.7, 0.7, 0.3, 0.05, 0.02][: len(rounds)]) * min(FEW_FRAMES / frames, 1)
    hidden, batch = ((64, 64), 128) if ample else ((32, 32), 64)
    return Schedule(hidden, batch, rounds, rate=1e-2, patience=2, decays=tuple(decays.tolist()), least_spread=0.5)
