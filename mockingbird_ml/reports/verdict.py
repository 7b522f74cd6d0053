"""The report's opening: how things stand, and the next thing to do."""

from __future__ import annotations

import os
import shlex
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mockingbird_ml.reports.places import Site
from mockingbird_ml.reports.study import Study
from mockingbird_ml.reports.trials import Trial
from mockingbird_ml.runtime.record import PracticeFigures
from mockingbird_ml.training.recovery.forecast import FLY_FAIRLY, FLY_WELL, Cause

Tone = Literal["good", "fair", "poor", "neutral"]


@dataclass(frozen=True)
class Verdict:
    tone: Tone
    headline: str
    reason: str
    steps: list[str]  # the first is the next thing to do
    command: str | None = None
    causes: list[Cause] = field(default_factory=list)  # the forecast's, which go before the steps


def reach_verdict(study: Study, trial: Trial | None, places: list[Site]) -> Verdict:
    """`trial` is the one at the model's own obedience, where there could be one."""
    has_gap = any(place.kind == "gap" for place in places)
    if obstacle := _with_the_recordings(study) or _with_the_model(study, has_gap):
        return obstacle
    if study.practised:
        return _of_practice(study)
    if "finished" in study.forecast.figures:
        return _of_recovery(study, trial, has_gap)
    return _of_plain_vehicle(study, trial) if study.of_vehicle else _of_cloning(study)


def _with_the_recordings(study: Study) -> Verdict | None:
    found = study.survey
    if found.recordings and found.game is None:
        refusals = [f"{file.name}: {file.problems[0]}" for file in found.recordings if not file.game]
        reason = " ".join(found.problems + refusals[:1])
        steps = ["Mend or move the files that are named under “The recordings”, and then train."]
        return Verdict("poor", "These recordings cannot be learned from.", reason, steps, _train(study))
    if study.data and study.checkpoint and not found.recordings and not study.practised:
        reason = f"The folder {study.data} holds none, so this page shows only what the model says of itself."
        steps = ["Give --data the folder that this model was trained on."]
        return Verdict("fair", "There are no recordings to compare the pilots with.", reason, steps)
    if study.flights and study.too_little and not study.practised:
        reason = "Only the player's own frames count" + ", and not the run-up to a crash" * study.of_vehicle + "."
        step = "Record one full lap, and then train." if study.of_vehicle else "Record more play, and then train."
        return Verdict("poor", "There is too little to learn from.", reason, [step], _train(study))
    return None


def _with_the_model(study: Study, has_gap: bool) -> Verdict | None:
    if study.checkpoint is None:
        reason = str(study.skipped[0]) if study.skipped else f"The folder {study.model} holds no checkpoint."
        reason += " This page shows the recordings alone."
        step = "Record a full lap that covers the gap on the map, and then train." if has_gap else "Train the pilots."
        return Verdict("neutral", "There is no trained pilot yet.", reason, [step], _train(study))
    if study.survey.game and study.pilot is None:
        names = study.checkpoint.pilot.game.name, study.survey.game.name
        reason = f"The model plays “{names[0]}” and the recordings are of “{names[1]}”."
        if names[0] == names[1]:
            reason = (
                f"The model and the recordings are both called “{names[0]}”, but their features or controls differ."
            )
        steps = ["Give --model the folder that belongs to these recordings, or train them into a new one."]
        command = _train(study, Path("NEW_FOLDER"))
        return Verdict("poor", "This model is for another game.", f"{reason} They cannot be compared.", steps, command)
    if study.outdated:
        reason = (
            "Recordings have been added, changed or taken away since training, or this is another folder's model. "
            "The page shows how it copes with the recordings that are here now."
        )
        steps = ["Train again, so that the pilots know these recordings."]
        return Verdict("fair", "This model was trained on other recordings.", reason, steps, _train(study))
    if not study.practised and not study.record.complete:
        reason = "This checkpoint is from part of the way through, so the pilots are not yet as good as they will be."
        steps = ["Train again. It carries on from where it stopped."]
        return Verdict("neutral", "Training has not finished.", reason, steps, _train(study))
    return None


def _of_practice(study: Study) -> Verdict:
    figures = study.record.practice or PracticeFigures(0)
    practice = f"after {figures.steps:,} steps of practice"
    if figures.reward_per_life is None:
        reason = f"It was published {practice}, only so that there is something to serve."
        return Verdict("neutral", "This agent has not passed an exam yet.", reason, ["Let it practise for longer."])
    headline = f"This agent earns {figures.reward_per_life:,.6g} a life."
    reason = f"That was its mean reward in the last exam that it passed, {practice}. Only you can say if it is enough."
    steps = ["Watch it in your game. If it falls short, let it practise on: a new agent has to pass an exam first."]
    return Verdict("neutral", headline, reason, steps)


def _of_recovery(study: Study, trial: Trial | None, has_gap: bool) -> Verdict:
    """The share that should last sets the tone, since a cause may only name input that was left out."""
    finished, causes = study.forecast.figures["finished"], _causes(study)
    share = "nearly all" if finished >= FLY_WELL else f"about {finished:.0%}"
    reason = f"Training expects {share} of them to last two minutes."
    if finished < FLY_WELL:
        if has_gap:
            reason += " They have to go where the player never went, marked as a gap on the map."
        steps = ["Train again once that is done."] if causes else ["Record another full lap, and then train again."]
        if finished < FLY_FAIRLY:
            return Verdict("poor", "The pilots may well crash.", reason, steps, _train(study), causes)
        return Verdict("fair", f"The pilots should {study.verb} fairly well.", reason, steps, _train(study), causes)
    if trial and trial.finished < FLY_FAIRLY:
        reason += f" But {len(trial.lost_at)} of {len(trial.paths)} got lost in a short trial."
        steps = ["Record another full lap, and then train again."]
        return Verdict("fair", "The pilots may lose their way.", reason, steps, _train(study), causes)
    if has_gap:
        reason += " Any that reach the gap on the map may still crash there."
    steps = ["Try them in your game. To give them more ways to go, record more laps and train again."]
    return Verdict("good", f"The pilots should {study.verb} well.", reason, steps, causes=causes)


def _causes(study: Study) -> list[Cause]:
    """A checkpoint of version 1 has only advice, which was all addressed to the player."""
    told = study.forecast
    if "causes" not in told.figures:
        return [Cause("", "player", advice) for advice in told.advice]
    return [
        Cause(cause["cause"], cause["for"], cause["message"][:1].upper() + cause["message"][1:])
        for cause in told.figures["causes"]
    ]


def _of_plain_vehicle(study: Study, trial: Trial | None) -> Verdict:
    reason = "They copy the recorded frames alone, and were never shown how to get back to the player's line."
    if study.unfit:
        reason += f" The game's physics could not be fitted, because {study.unfit}."
        steps = ["Check what the game records, or record a longer lap that uses every control. Then train again."]
        return Verdict("poor", "The pilots may well crash.", reason, steps, _train(study))
    steps = ["Train again without --method plain, so that the pilots learn to recover."]
    if trial and len(trial.lost_at):
        reason += f" In a short trial, {len(trial.lost_at)} of {len(trial.paths)} got lost."
    if trial and trial.finished < FLY_FAIRLY:
        return Verdict("poor", "The pilots will probably lose their way.", reason, steps, _train(study))
    return Verdict("fair", "The pilots were not taught to recover.", reason, steps, _train(study))


def _of_cloning(study: Study) -> Verdict:
    told = study.forecast
    reason = told.message
    if advice := told.advice:
        return Verdict("poor", "The pilots have learned little.", reason, [*advice, "Then train again."], _train(study))
    steps = ["Try them in your game. Where they go wrong, record yourself getting out of that spot, and train again."]
    return Verdict("good", "The pilots have learned from the player.", reason, steps)


def _train(study: Study, model: Path | None = None) -> str:
    game = ["--game", study.game_file] if study.game_file else []
    words = ["mockingbird", "train", "--data", study.data or "RECORDINGS", "--model", model or study.model, *game]
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(map(str, words))
