"""Practice in one go: a flock learns Flappy Bird from rewards alone, and its learning curve is drawn."""

import sys
import time
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, StrMethodFormatter
from rich.progress import BarColumn, Progress, TextColumn

from mockingbird_ml.problems import writing_to
from mockingbird_ml.protocol.stdio import say
from mockingbird_ml.sandbox.clients import Child
from mockingbird_ml.sandbox.flappy.birds import Birds
from mockingbird_ml.sandbox.flappy.practising import pipes_and_crashes, play_games, practise
from mockingbird_ml.store.checkpoints import require_checkpoint

BIRDS, PRACTICE_STEPS = 512, 5_000_000
GAMES, CAP = 100, 1000
_NIGHT, _PAPER, _GOLD, _GRID = "#12283d", "#f4f7fa", "#ffc84a", "#2c4a68"


class Mark(NamedTuple):
    steps: int
    pipes: int
    crashes: int

    @property
    def rate(self) -> float:
        return self.pipes / max(self.crashes, 1)

    def __str__(self) -> str:
        return f"{self.crashes:,} crash{'es' * (self.crashes != 1)} in {self.pipes:,} pipes"


def run(folder: Path, seed: int) -> None:
    model, picture = folder / "model", folder / "learning.png"

    print(f"1. {BIRDS} birds feed one Q table through `mockingbird practice`, from rewards alone.", flush=True)
    began = time.perf_counter()
    marks = _practise_with_a_bar(model, seed)
    print(f"   Practised {PRACTICE_STEPS:,} steps in {time.perf_counter() - began:.0f} s: {marks[-1]}.")

    print(f"2. The served agent plays {GAMES} unseen games, stopped at {CAP:,} pipes.", flush=True)
    pipes = play_games(require_checkpoint(model).pilot, GAMES, CAP, seed)
    print(f"   It passed {pipes.mean():,.0f} pipes on average, and was still flying in {(pipes == CAP).sum()} games.")
    with writing_to(picture):
        _save_curve(picture, marks)
    say("", f"See the learning curve in {picture}, or watch a flock learn with `mockingbird play`.")


def _practise_with_a_bar(model: Path, seed: int) -> list[Mark]:
    marks: list[Mark] = []
    columns = TextColumn("  "), BarColumn(), TextColumn("{task.description}", markup=False)
    with (
        Progress(*columns, transient=True, disable=not sys.stdout.isatty()) as bar,
        Child("practice", "--game", "flappy", "--model", model, "--method", "table", "--seed", str(seed)) as practice,
    ):
        task = bar.add_task("Flapping at random", total=PRACTICE_STEPS)
        practice.receive()
        next_mark = 30_000.0
        for reply in practise(practice, Birds(BIRDS, seed)):
            done = reply["steps"]
            bar.update(task, completed=done)
            if done >= min(next_mark, PRACTICE_STEPS) and reply["model"]:
                marks.append(Mark(done, *pipes_and_crashes(require_checkpoint(model).pilot)))
                bar.update(task, description=str(marks[-1]))
                next_mark = 1.6 * done
                if done >= PRACTICE_STEPS:
                    break
    return marks


def _save_curve(path: Path, marks: list[Mark]) -> None:
    figure = Figure(figsize=(9, 5.2), facecolor=_NIGHT)
    figure.text(0.03, 0.93, f"After practice: {marks[-1]}", color=_PAPER, size=19, weight="bold", va="center")
    axes = figure.add_axes((0.11, 0.12, 0.86, 0.73), facecolor=_NIGHT)
    axes.plot([mark.steps for mark in marks], [mark.rate for mark in marks], "o-", color=_GOLD, linewidth=2.5)
    for mark in marks:
        if not mark.crashes:
            axes.annotate(
                "no crash",
                (mark.steps, mark.rate),
                (0, 9),
                textcoords="offset points",
                color=_PAPER,
                size=8,
                ha="center",
            )
    axes.set_xscale("log")
    axes.set_yscale("symlog", linthresh=1, linscale=0.5)
    axes.set_ylim(0, 3 * max(max(mark.rate for mark in marks), 1))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set_xlabel(f"Steps of practice, by {BIRDS} birds together", color=_PAPER)
    axes.set_ylabel("The served agent's pipes for each crash", color=_PAPER)
    axes.tick_params(which="both", colors=_PAPER, length=0)
    axes.grid(color=_GRID)
    for spine in axes.spines.values():
        spine.set_visible(False)
    with path.open("wb") as file:
        figure.savefig(file, format="png", dpi=110)
