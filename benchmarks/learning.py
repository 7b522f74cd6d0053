"""The tables of docs/learning.md: how well one lap teaches, how well the forecast tells, and what each part is worth.

python benchmarks/learning.py [vehicles] [forecast] [parts]
"""

import argparse
import functools
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from aircraft import WORLDS as AIRCRAFT

from mockingbird_ml.dynamics.motion import Unfit
from mockingbird_ml.recordings import read_recordings
from mockingbird_ml.runtime.flock import Flock
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.sandbox import hands, loggers
from mockingbird_ml.sandbox.judge import judge
from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.world import WORLDS
from mockingbird_ml.training.learner import Learner, round_ends
from mockingbird_ml.training.plain import Plain
from mockingbird_ml.training.recovery.method import Recovery
from mockingbird_ml.training.recovery.settings import Settings

SEED = 11
VEHICLES = ["lap", "tutorial", "gunship", "kart", "boat", "drone", "helicopter", "spaceship", "cessna", "f16"]
LOGGERS = loggers.LOGGERS | {"2 a second": loggers.Logger(0.48), "3 a second": loggers.Logger(0.34, True)}
FAULTS = {
    None: lambda held: held,
    "a control not logged": lambda held: held * (np.arange(held.shape[1]) < min(2, held.shape[1] - 1)),
    "logged a second early": lambda held: np.roll(held, -50, axis=0),
    "logged a second late": lambda held: np.roll(held, 50, axis=0),
}
OTHERS = [
    *((name,) for name in ["eight", "fork", "both-ways", "stunt", "clumsy", "drone-landing"]),
    *((name, "MOUSE", "slow") for name in ["lap", "kart", "drone", "helicopter", "cessna"]),
    *((name, "KEYS", "from poses") for name in ["lap", "kart", "boat", "spaceship"]),
    *((name, "RAMPED_KEYS", "jittery") for name in ["tutorial", "boat", "drone"]),
    *(
        (name, None, logger)
        for name, logger in [("lap", "2 a second"), ("kart", "2 a second"), ("drone", "3 a second")]
    ),
    *((name, None, "exact", fault) for name in ["lap", "kart", "drone"] for fault in list(FAULTS)[1:]),
]
PARTS = {
    "Nothing": {},
    "The trim": {"trim": 0.0},
    "Doubt": {"gain_doubt": 0.0, "offset_doubt": 0.0, "lag_doubt": 0.0},
    "Likeness": {"likeness_weight": 0.0},
}


@functools.cache
def flown(name, grip=None, logger="exact", fault=None, without="Nothing"):
    """The judge's comparison, and the forecast."""
    world = (WORLDS | AIRCRAFT)[name]
    world = world.elsewhere(SEED) if name in ("kart", "boat", "drone", "helicopter", "spaceship") else world
    world = replace(world.with_player(hands=getattr(hands, grip)) if grip else world, logger=LOGGERS[logger])
    with tempfile.TemporaryDirectory() as folder:
        record(world, Path(folder), seed=SEED)
        logs = read_recordings(Path(folder), print, world.game)
    logs = [replace(log, controls=FAULTS[fault](log.controls)) for log in logs]
    method = Plain(logs, 0) if without == "Recovery" else Recovery(logs, 0, Settings(**PARTS[without]))
    learner, step = Learner(method.student(), method.schedule, 0), 0
    while step < round_ends(method.schedule)[-1]:
        step = learner.learn(step)
    network = learner.student.network()
    flock = Flock(Pilot(world.game, method.policy(network), dithered=method.dithered), np.random.default_rng(0))
    count = 6 if name in AIRCRAFT else 16
    comparison = judge(world, lambda obs: flock.act(obs).sampled_controls(world.game), planes=count, seconds=120)
    return comparison, method.forecast(network)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def figures(comparison):
    pilots, player = comparison.pilots, comparison.player
    ratios = (getattr(pilots, name) / getattr(player, name) for name in ("off_line", "pace", "briskness"))
    return f"{pilots.finished:.0%}", *(f"{ratio:.2f}" for ratio in ratios)


def vehicles():
    row("Vehicle", "Finished", "Distance", "Pace", "Briskness")
    for name in VEHICLES:
        row(name, *figures(flown(name)[0]))


def forecast():
    row("Recording", "Finished", "Forecast", "Cause")
    results = []
    for case in [*((name,) for name in VEHICLES), *OTHERS]:
        try:
            comparison, told = flown(*case)
        except Unfit as reason:  # `train` says so, and falls back to plain cloning
            row(", ".join(filter(None, case)), "", "refused", reason)
            continue
        causes = [cause["cause"] for cause in told.figures["causes"]]
        results.append((comparison.pilots.finished, told.figures["finished"], bool(causes)))
        row(", ".join(filter(None, case)), f"{results[-1][0]:.0%}", f"{results[-1][1]:.0%}", " ".join(causes))
    finished, forecast, advised = np.transpose(results)
    good, bad = finished >= 0.9, finished < 0.5
    print(f"Warned: {(good & ((forecast < 0.7) | (advised > 0))).sum()} of the {good.sum()} where 90% finished.")
    print(f"Praised: {(bad & (forecast >= 0.7)).sum()} of the {bad.sum()} where under half did.")


def parts():
    row("Without", "Vehicle", "Finished", "Distance", "Pace", "Briskness")
    row("Recovery", "lap", *figures(flown("lap", without="Recovery")[0]))
    for part in list(PARTS)[1:]:
        for name in "f16", "kart":
            row(part, name, *figures(flown(name, without=part)[0]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", default=["vehicles", "forecast", "parts"])
    for table in parser.parse_args().tables:
        {"vehicles": vehicles, "forecast": forecast, "parts": parts}[table]()
