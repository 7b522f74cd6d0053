"""Frames a second of `mockingbird play` at 960x540 with 16 planes, in software rendering on a virtual screen.

    python benchmarks/window.py [--seconds N] [--model DIR]

It needs what build_scripts/install_window.sh installs.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command sets it
sys.path.insert(0, str(Path(__file__).parent.parent))

import numpy as np
import psutil
from pyray import KeyboardKey as Key

from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.window.flying import FlyScreen
from mockingbird_ml.sandbox.window.friends import share
from mockingbird_ml.sandbox.window.racing import RaceScreen
from mockingbird_ml.sandbox.window.training import TrainScreen
from mockingbird_ml.sandbox.world import World
from tests.window.stage import staged


def measure(name, stage, finished, frame=None):
    """With a `frame` of so many seconds, the game's time is independent of the machine's."""
    times, began = [time.perf_counter()], cpu_seconds()
    while not finished(len(times)):
        stage.app.frame(frame)
        times.append(time.perf_counter())
    frames = np.diff(times) * 1e3
    window, others = (cpu_seconds() - began) * 1e3 / len(frames)
    print(
        f"{name}: {1e3 / frames.mean():.0f} frames a second; 99% of frames within {np.quantile(frames, 0.99):.0f} ms; "
        f"CPU a frame: {window:.1f} ms in the window, and {others:.1f} ms in its commands and the X server"
    )


def cpu_seconds():
    return np.array([time.process_time(), sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children())])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=55, help="of each screen (default: a lap)")
    parser.add_argument("--model", type=Path, help="a model folder to use, in place of training beside the window")
    args = parser.parse_args()

    def long_enough(frames):
        return frames > 60 * args.seconds

    with tempfile.TemporaryDirectory() as folder, staged(Path(folder)) as stage:
        saves = stage.app.saves
        record(World(), saves.flights, seed=1)
        if args.model:
            shutil.copytree(args.model, saves.model)
        else:
            stage.app.show(TrainScreen)
            began = time.perf_counter()
            measure("While training", stage, lambda _: "training" not in stage.screen.title)
            print(f"Training beside the window took {time.perf_counter() - began:.0f} s")

        stage.app.show(FlyScreen)
        stage.run(6)
        measure("Fly with AI, 16 pilots", stage, long_enough, 1 / 60)
        print(f"{stage.screen.crashes} crashes and {stage.screen.collisions} midair collisions")

        stage.drop(share(saves, "Sam"), share(saves, "Kim"))
        stage.app.show(RaceScreen)
        stage.press(Key.KEY_ENTER)
        stage.script_the_player()
        stage.run(3)
        measure("A race of 16, with 2 friends", stage, long_enough, 1 / 60)


if __name__ == "__main__":
    main()
