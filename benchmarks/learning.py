"""How well pilots fly in the sandbox. Each study prints a table of docs/learning.md.

    python benchmarks/learning.py [amount] [parts] [forecast] [obedience] [--chart FILE]

Pilots are trained and flown in this process, by the code that `train` and `serve` run.
"""

import argparse
import os
import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import aircraft
import numpy as np
from matplotlib.figure import Figure

from mockingbird_ml.flight import atlas, bridges, fitting, hazards, passes, school, trials
from mockingbird_ml.games.flight import FLIGHT
from mockingbird_ml.games.game import Control
from mockingbird_ml.recordings import recording
from mockingbird_ml.runtime.flock import Flock
from mockingbird_ml.sandbox import courses
from mockingbird_ml.sandbox.judge import judge
from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.world import WORLDS as SANDBOX
from mockingbird_ml.sandbox.world import World
from mockingbird_ml.store.checkpoints import newest_checkpoint
from mockingbird_ml.training.trainer import Training


class TurnedRound(World):
    """Rough starts are high up and face the wrong way."""

    def spawn(self, places, rng, roughness):
        planes = super().spawn(places, rng, roughness)
        if roughness < 1:
            return planes
        about = np.array([-1.0, 1.0, -1.0])
        axes, velocity = about[:, None] * planes.axes, about * planes.velocity
        return replace(planes, position=planes.position + np.array([0, 150, 0]), velocity=velocity, axes=axes)


SCRATCH = tempfile.TemporaryDirectory()
WORLDS = SANDBOX | aircraft.WORLDS
WORLDS |= {
    "clumsier": replace(WORLDS["clumsy"], player=replace(WORLDS["clumsy"].player, freezes=3.0)),
    "laggy": World(tick=0.05, lag=0.3, stalls=True, late=2),
    "turned round": TurnedRound(),
    "10 Hz": World(tick=0.1),
    "4 Hz": World(tick=0.25, lag=0.2),
    **{f"free {k}": World(courses.free_flight(k, 1.0)) for k in range(1, 5)},
}


@cache
def recorded(name, laps, seed):
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    return folder, sum(flight.seconds for flight in record(WORLDS[name], folder, laps, seed)) / 60


def learn(name, laps=None, seed=1, method=None):
    data, _ = recorded(name, laps, seed)
    shutil.rmtree(data / "model", ignore_errors=True)
    Training(data, data / "model", method=method).run()
    return newest_checkpoint(data / "model").pilot


def fly(name, pilot, obedience=None, rough=True):
    flock, world = Flock(pilot, np.random.default_rng(0)), WORLDS[name]

    def pilots(obs):
        return FLIGHT.action_values[flock.act(obs, obedience=obedience).actions]

    return judge(world, pilots, planes=6 if world.craft else 32, seconds=120, rough=rough)


def figures(verdicts):
    """Finished and crashed, then distance from the line and briskness as multiples of the player's."""
    finished, crashed = np.mean([(v.pilots.finished, v.pilots.crashed) for v in verdicts], axis=0)
    line = [v.pilots.off_line / v.player.off_line for v in verdicts if v.player.off_line]
    briskness = np.mean([v.pilots.briskness / v.player.briskness for v in verdicts])
    return f"{finished:.0%}, {crashed:.0%}, {f'{np.mean(line):.2f}x' if line else '-'}, {briskness:.2f}x"


def amount(chart):
    """Planes finished against minutes recorded, beside plain cloning."""
    minutes, finished = [], {"recovery": [], "plain": []}
    for laps in [0.5, 1, 2, 5, 17, 66]:
        minutes.append(recorded("lap", laps, 1)[1])
        row = f"| {minutes[-1]:.1f} min |"
        for method, shares in finished.items():
            verdict = fly("lap", learn("lap", laps, method=method), rough=False)
            shares.append(100 * verdict.pilots.finished)
            row += f" {figures([verdict])} |"
        print(row, flush=True)
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.semilogx(minutes, finished["recovery"], "o-", color="#e4572e", label="Mockingbird")
    axes.semilogx(minutes, finished["plain"], "s--", color="#5b6b7b", label="Plain cloning (--method plain)")
    axes.set(xlabel="Minutes recorded (a lap takes 0.9)", ylabel="Planes finished (%)", ylim=(-4, 104))
    axes.set_xticks([0.5, 1, 2, 5, 15, 60], ["0.5", "1", "2", "5", "15", "60"])
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(chart, dpi=110)


def _rounded(self, held):
    return np.eye(len(self.values), dtype="f4")[np.abs(held[:, None] - self.values).argmin(1)]


WITHOUT = {
    "Soft labels": (["lap"], [(Control, "shares", _rounded)]),
    "Even dither": (["lap", "10 Hz"], []),
    "Smoothing the passes": (["lap"], [(passes, "SHAKE_SECONDS", 0.005)]),
    "Fitting the lag": (["laggy"], [(fitting, "LAGS", np.zeros(3))]),
    "Choosing a temper by trial": (["10 Hz", "f16"], [(school.School, "_choose_temper", lambda self: (2, 0.0))]),
    "Eased controls in trials": (["f16"], [(trials, "EASING", np.inf)]),
    "Lessons far from the line": (["turned round"], [(school, "FAR_SHARE", 0.0)]),
    "Dropping the run-up to crashes": (["clumsier"], [(recording, "RUN_UP_SECONDS", 0.0)]),
    "Avoiding close calls": (["clumsier"], [(hazards, "LURCH_HAZARD", 0.0)]),
    "Junctions": (["clumsier"], [(atlas, "JUNCTION_GAP", 1e-9)]),
    "Choosing where to leave a pass": (["free 1"], [(bridges, "DEPARTURES", np.array([0]))]),
}


def parts():
    """What is lost without each part of the method, in the worlds that it is for."""

    def trial(name, dithered=True):
        seeds = [1] if WORLDS[name].craft else [1, 2, 3]
        return figures([fly(name, replace(learn(name, seed=seed), dithered=dithered)) for seed in seeds])

    whole = cache(trial)
    for part, (names, patches) in WITHOUT.items():
        for name in names:
            with_it = whole(name)
            with ExitStack() as stack:
                for replacement in patches:
                    stack.enter_context(patch.object(*replacement))
                print(f"| {part} | {name} | {with_it} | {trial(name, part != 'Even dither')} |", flush=True)


def forecast():
    """The forecast beside the share of planes that really stayed aloft."""
    cases = [("lap", laps) for laps in (0.25, 0.5, 0.75, 0.9, 0.97, 1)] + [("eight", 0.5), ("eight", 0.8)]
    names = ["fork", "stunt", "free", "free 1", "free 2", "free 3", "free 4", "clumsy", "clumsier", "laggy", "4 Hz"]
    pairs = []
    for name, laps in cases + [(name, None) for name in [*names, "cessna", "f16"]]:
        pilot = learn(name, laps)
        pairs.append((pilot.record.forecast.figures["finished"], 1 - fly(name, pilot, rough=False).pilots.crashed))
        print(f"| {name} | {laps or ''} | {pairs[-1][0]:.0%} | {pairs[-1][1]:.0%} |", flush=True)
    told, real = np.transpose(pairs)
    print(f"Correlation {np.corrcoef(told, real)[0, 1]:.2f}, mean error {np.abs(told - real).mean():.2f}")


def obedience():
    """Over four worlds, for each obedience."""
    pilots = {name: learn(name) for name in ["lap", "eight", "stunt", "clumsy"]}
    for value in [1.5, 2, np.e, 4, 8, 100]:
        print(f"| {value:.3g} | {figures([fly(name, pilot, value) for name, pilot in pilots.items()])} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="*", default=["amount", "parts", "forecast", "obedience"])
    parser.add_argument("--chart", type=Path, default=Path(__file__).parent.parent / "docs/images/learning.png")
    args = parser.parse_args()
    studies = {"amount": lambda: amount(args.chart), "parts": parts, "forecast": forecast, "obedience": obedience}
    for name in args.studies:
        print(f"\n{name}", flush=True)
        studies[name]()


if __name__ == "__main__":
    main()
