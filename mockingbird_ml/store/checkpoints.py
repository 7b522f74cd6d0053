"""The checkpoints of a model, which are all that training and serving share.

A model is a folder of numbered checkpoints, a folder with one `.pilot` file of another name, or a file by itself.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mockingbird_ml.problems import Problem
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.store import usual_model_folder
from mockingbird_ml.store.pilot_file import SUFFIX, read_pilot, write_pilot

SPARES = 2
"""Finished pilots that are kept behind the newest checkpoint."""


class Checkpoint(NamedTuple):
    number: int
    pilot: Pilot


def numbered_files(folder: Path) -> list[tuple[int, Path]]:
    """Newest first. A folder that is missing has none."""
    return sorted(((number, path) for path in _pilot_files(folder) if (number := _number(path))), reverse=True)


def named_files(folder: Path) -> list[Path]:
    """Pilots that somebody has put there. They are never deleted."""
    return sorted(path for path in _pilot_files(folder) if not _number(path))


def checkpoint_files(model: Path) -> list[tuple[int, Path]]:
    """Those that may be served, newest first. A file without a number counts as the first."""
    if os.path.isfile(model):  # noqa: PTH113 - this one never raises
        return [(_number(model) or 1, model)]
    if numbered := numbered_files(model):
        return numbered
    named = named_files(model)
    return [(1, named[0])] if len(named) == 1 else []


def newest_checkpoint(model: Path, skipped: Callable[[Problem], None] = lambda problem: None) -> Checkpoint | None:
    """The newest that opens. `skipped` hears of each newer one that does not."""
    for number, path in checkpoint_files(model):
        try:
            return Checkpoint(number, read_pilot(path))
        except Problem as problem:
            skipped(problem)
    return None


def require_checkpoint(model: Path, warn: Callable[[str], object] = lambda sentence: None) -> Checkpoint:
    problems: list[Problem] = []
    checkpoint = newest_checkpoint(model, problems.append)
    if checkpoint is None:
        raise no_model(model, problems)
    for sentence in passed_over(model, checkpoint, problems):
        warn(sentence)
    return checkpoint


def passed_over(model: Path, chosen: Checkpoint | None, problems: list[Problem]) -> list[str]:
    """Sentences on the files that one might expect to be used in place of the chosen one."""
    sentences = [f"Skipped a checkpoint. {problem}" for problem in problems]
    if problems and chosen:
        unfinished = "" if chosen.pilot.record.complete else ", whose training had not finished, so it may fly badly"
        sentences.insert(0, f"Fell back to model {chosen.number}{unfinished}.")
    if numbered_files(model):
        advice = "as the folder has numbered checkpoints. To use it, give the file itself as the model."
        sentences += [f"Passed over {path}, {advice}" for path in named_files(model)]
    return sentences


def no_model(model: Path, problems: list[Problem]) -> Problem:
    if problems:
        reason = str(problems[0])
    elif len(named := named_files(model)) > 1:
        return Problem("no_model", f"{model} holds {len(named):,} pilots. Give one as the model, such as {named[0]}.")
    elif checkpoint_files(inside := usual_model_folder(model)):
        reason = f"There is one in {inside}. Give that as the model."
    elif model.suffix.lower() == SUFFIX:
        reason = "There is no such file. Check its name."
    else:
        reason = "Train on a recorded flight first."
    return Problem("no_model", f"There is no trained pilot in {model}. {reason}")


def publish(folder: Path, pilot: Pilot) -> int:
    """Add a checkpoint under a new name, since Windows cannot replace a file that is being read."""
    number = max((number for number, _ in checkpoint_files(folder)), default=0) + 1
    older = [path for _, path in numbered_files(folder)]
    write_pilot(folder / f"{number:06}{SUFFIX}", pilot)
    for path in set(older) - _worth_keeping(older):
        with suppress(OSError):  # held by a reader or a virus scanner; it goes next time
            path.unlink()
    return number


def _worth_keeping(older: list[Path]) -> set[Path]:
    """The last finished pilots, or failing those the last unfinished one. A file that may open later stays too."""
    finished, unfinished, unknown = list[Path](), list[Path](), list[Path]()
    for path in older:
        if len(finished) < SPARES:
            try:
                (finished if read_pilot(path).record.complete else unfinished).append(path)
            except Problem as problem:
                if problem.code != "damaged":
                    unknown.append(path)
    return {*(finished or unfinished[:1]), *unknown}


def _pilot_files(folder: Path) -> list[Path]:
    try:
        return [path for path in folder.iterdir() if path.suffix.lower() == SUFFIX and not path.name.startswith(".")]
    except OSError:
        return []


def _number(path: Path) -> int | None:
    return int(path.stem) if re.fullmatch(r"[0-9]{1,15}\.pilot", path.name) else None
