"""How well `practice` learns the sandbox's Flappy Bird through the pipe.

python benchmarks/practice.py table network first-table first-network [--seeds 1 2 3] [--steps N] [-- SETTINGS]
python benchmarks/practice.py table network --head-start
"""

import argparse
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil

from mockingbird_ml.sandbox.clients import Child
from mockingbird_ml.sandbox.flappy import player
from mockingbird_ml.sandbox.flappy.birds import BIRD_HEIGHT, GAP, GROUND, PIPES_BEHIND, Birds, Rewards
from mockingbird_ml.sandbox.flappy.practising import pipes_and_crashes, play_games, practise
from mockingbird_ml.store.checkpoints import require_checkpoint

GAMES, CAP = 100, 10_000
FLAP = '[[controls]]\nname = "flap"\nvalues = [0, 1]\n'


class TwoDistances(Birds):
    """What FlappyBirdRL saw."""

    GAME = (
        'name = "two"\n[[features]]\nname = "across"\nlow = 0\nhigh = 288\nbins = 72\n'
        '[[features]]\nname = "up"\nlow = -200\nhigh = 300\nbins = 125\n' + FLAP
    )

    def observe(self):
        return np.ascontiguousarray(super().observe()[:, :2])


class ThreeNumbers(Birds):
    """What the ConvNetJS agent saw."""

    GAME = 'name = "three"\n' + "".join(f'[[features]]\nname = "{name}"\n' for name in ("across", "gap", "bird")) + FLAP

    def observe(self):
        heights = GROUND - self.gaps[PIPES_BEHIND] - GAP, GROUND - self.y - BIRD_HEIGHT
        return np.stack([super().observe()[:, 0], *heights], axis=1).astype("<f4")


@dataclass(frozen=True)
class Recipe:
    method: str
    birds: int
    steps: int
    settings: str = ""
    kind: type = Birds
    rewards: Rewards | None = None


RECIPES = {
    "table": Recipe("table", 1024, 30_000_000),
    "network": Recipe("network", 32, 1_000_000),
    # 7 hours of one bird at 60 ticks a second.
    "first-table": Recipe(
        "table",
        32,
        1_500_000,
        "--widths 1 --grids 1 --rate 0.7 --last-rate 0.7 --discount 1 --trace 0 --epsilon 0 --last-epsilon 0 "
        "--burn-in 0 --learn-from 0 --replay 0",
        TwoDistances,
        Rewards(tick=1, pipe=1, death=-1000),
    ),
    "first-network": Recipe(
        "network",
        32,
        1_000_000,
        "--hidden 50,50 --past 3 --knots 2 --optimizer sgd --rate 0.01 --last-rate 0.01 --batch 64 --discount 0.7 "
        "--trace 0 --epsilon 1 --last-epsilon 0.05 --hold 1 --burn-in 50000 --learn-from 1000 --focus 1 --average 0",
        ThreeNumbers,
        Rewards(tick=0, pipe=100, death=-0.5),
    ),
}


def start(recipe, folder, seed, *options):
    game = "flappy"
    if recipe.kind is not Birds:
        game = folder / "game.toml"
        game.write_text(recipe.kind.GAME)
    arguments = "--game", game, "--model", folder / "model", "--method", recipe.method, "--seed", seed
    return Child("practice", *arguments, *recipe.settings.split(), *options)


def cpu_seconds():
    """Of this process, and of the children that have ended."""
    return sum(psutil.Process().cpu_times()[:4])


def score(name, recipe, folder, seed):
    began, cpu = time.perf_counter(), cpu_seconds()
    with start(recipe, folder, seed) as practice:
        practice.receive()
        for reply in practise(practice, recipe.kind(recipe.birds, seed, recipe.rewards)):
            if reply["steps"] + 2 * recipe.birds > recipe.steps:
                break
    cost = f"{time.perf_counter() - began:.0f} s by the clock, {cpu_seconds() - cpu:.0f} s of CPU"
    pipes = play_games(require_checkpoint(folder / "model").pilot, GAMES, CAP, seed, recipe.kind)
    print(f"{name}, seed {seed}: {pipes.mean():,.1f} pipes (worst {pipes.min()}) after {recipe.steps:,} steps, {cost}")


def head_start(name, recipe, folder, seed):
    """The steps until the served agent passes 5, 20 and 100 pipes for each crash, looking every 20%."""
    lives = player.record(folder / "flights", 120, seed)
    print(f"{name}, seed {seed}: in 2 minutes the scripted player averaged {np.mean(lives):.1f} pipes")
    for label, options in (("alone", []), ("--data", ["--data", folder / "flights"])):
        goals, reached, look_at = [5, 20, 100], [], 0
        with start(recipe, folder / label, seed, *options) as practice:
            practice.receive()
            for reply in practise(practice, Birds(32, seed)):
                if reply["model"] and reply["steps"] >= look_at:
                    look_at = max(1.2 * reply["steps"], 10_000)
                    pipes, crashes = pipes_and_crashes(require_checkpoint(folder / label / "model").pilot, 100, 3000)
                    while goals and pipes >= goals[0] * crashes:
                        reached.append(f"{goals.pop(0)} after {reply['steps']:,}")
                    if not goals or reply["steps"] > recipe.steps:
                        break
        print(f"  {label}: {', '.join(reached)}")


def main():
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="+", choices=RECIPES)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--steps", type=int)
    parser.add_argument("--head-start", action="store_true", help="compare practice with and without --data")
    args = parser.parse_args(sys.argv[1:split])
    sys.stdout.reconfigure(line_buffering=True)
    for name in args.recipes:
        recipe = RECIPES[name]
        settings = " ".join([recipe.settings, *sys.argv[split + 1 :]])
        recipe = replace(recipe, steps=args.steps or recipe.steps, settings=settings)
        for seed in args.seeds:
            with tempfile.TemporaryDirectory() as folder:
                (head_start if args.head_start else score)(name, recipe, Path(folder), seed)


if __name__ == "__main__":
    main()
