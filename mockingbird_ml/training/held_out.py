"""How near a cloned pilot comes to the player, on frames that it was not taught."""

from typing import Any

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats
from mockingbird_ml.games.game import Game, by_control
from mockingbird_ml.recordings.recording import some

RARE = 0.05
"""Values that fill less than this share of the frames are reported on, since accuracy hides them."""
LITTLE, MODEST = 0.1, 0.3
"""Shares of the baseline's error that the pilots remove."""


class HeldOut:
    """The player's answers. `outputs` are a policy's for the same frames, and `usual` those that ignore the frame."""

    def __init__(self, game: Game, controls: Floats) -> None:
        self._game = game
        self._answers = whole_labels(game, controls)
        self._held = controls[:, game.analogue]

    def log_loss(self, outputs: Floats) -> float:
        return abs(float(np.vecdot(self._answers, self._log_chances(outputs)).mean(dtype=float)))

    def errors(self, outputs: Floats) -> Floats:
        """(analogue controls,): the root mean square of each one's error."""
        game = self._game
        values = outputs[..., game.action_count :].clip(*game.limits[:, game.analogue])
        return np.sqrt(np.square(values - self._held, dtype=float).mean(0))

    def loss(self, outputs: Floats, usual: Floats) -> float:
        """All controls in one number, weighed as in training."""
        return self.log_loss(outputs) + float(np.square(self._relative_errors(outputs, usual)).sum()) / 2

    def figures(self, outputs: Floats, usual: Floats) -> dict[str, Any]:
        """Those of docs/cloning.md."""
        game = self._game
        figures: dict[str, Any] = {"held_out_frames": len(outputs)}
        if game.branches:
            actions = self._answers.argmax(1)
            figures |= {
                "log_loss": self.log_loss(outputs),
                "accuracy": float((outputs[:, : game.action_count].argmax(1) == actions).mean()),
                "baseline_log_loss": self.log_loss(usual),
                "baseline_accuracy": float(np.bincount(actions).max() / len(actions)),
                "rare_actions": self._rare_actions(outputs),
            }
        if len(game.analogue):
            figures["analogue"] = [
                {"control": game.control_names[column], "error": float(error), "baseline_error": float(baseline)}
                for column, error, baseline in zip(game.analogue, self.errors(outputs), self.errors(usual), strict=True)
            ]
            relative = self._relative_errors(outputs, usual)
            figures["relative_error"] = float(np.sqrt(np.square(relative).mean())) if len(relative) else 1.0
        return figures

    def _relative_errors(self, outputs: Floats, usual: Floats) -> Floats:
        """Of the analogue controls that moved, as shares of the baseline's."""
        moved = np.ptp(self._held, axis=0) > 0
        return self.errors(outputs)[moved] / np.maximum(self.errors(usual)[moved], 1e-30)

    def _log_chances(self, outputs: Floats) -> Floats:
        scores = outputs[..., : self._game.action_count]
        behind = scores - scores.max(-1, keepdims=True)
        return behind - np.log(np.exp(behind).sum(-1, keepdims=True))

    def _rare_actions(self, outputs: Floats) -> list[dict[str, Any]]:
        """For each value that a control seldom has: the chance that pilots give it when the player chose it."""
        parts = self._game.action_parts.T
        chosen, given = self._answers @ parts, np.exp(self._log_chances(outputs)) @ parts
        names = [(control.name, value) for control in self._game.controls for value in control.values]
        return [
            {"control": name, "value": value, "share": float(share), "chance": float(wanted @ got / wanted.sum())}
            for (name, value), share, wanted, got in zip(names, chosen.mean(0), chosen.T, given.T, strict=True)
            if 0 < share < RARE
        ][:20]


def describe(figures: dict[str, Any]) -> str:
    sentences = []
    if "log_loss" in figures:
        sentences.append(
            "On held-out frames the pilots' log-loss is {log_loss:.3f} and their accuracy {accuracy:.1%}; "
            "always doing the same gets {baseline_log_loss:.3f} and {baseline_accuracy:.1%}."
        )
    if "relative_error" in figures:
        sentences.append(
            "On held-out frames the error of the analogue controls is {relative_error:.0%} of that of always doing "
            "the same."
        )
    return " ".join(sentences).format(**figures)


def advice_on(figures: dict[str, Any], game: Game, moved: list[str]) -> list[str]:
    """A sentence if the pilots barely beat the baseline, with the stepped controls, the analogue ones, or both."""
    if not moved:
        return ["The player never changed any control, so the pilots won't. Check what the game records."]
    weak = set()
    if "log_loss" in figures:
        loss, baseline = figures["log_loss"], figures["baseline_log_loss"]
        no_more_accurate = 1 - figures["accuracy"] >= (1 - LITTLE) * (1 - figures["baseline_accuracy"])
        # A tap that could fall on any of a few frames is never the likeliest action, however well it is learned.
        if loss > (1 - (MODEST if no_more_accurate else LITTLE)) * baseline:
            weak |= {control.name for control in game.stepped_controls}
    if figures.get("relative_error", 0) > 1 - LITTLE:
        weak |= {game.control_names[column] for column in game.analogue}
    if not (named := [name for name in moved if name in weak]):
        return []
    return [
        f"The pilots do little better than always doing the same{f' with {some(named)}' * (named != moved)}. "
        "Record more, and check that the features show what the player reacts to."
    ]


def whole_labels(game: Game, controls: Floats) -> Floats:
    """(n, controls) -> (n, actions)"""
    return product(game.soft_labels(controls), game.branches)


def product(shares: Floats, branches: tuple[int, ...]) -> Floats:
    """(n, sum of branches) -> (n, actions): the chance of each, if the controls are drawn apart."""
    labels: Floats = np.ones((len(shares), 1), FLOAT32)
    for part in by_control(shares, branches):
        labels = (labels[:, :, None] * part[:, None]).reshape(len(shares), -1)
    return labels
