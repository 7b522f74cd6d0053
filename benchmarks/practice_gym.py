"""`practice` and `serve`, with default settings, in other people's games and with those games' own rewards.

pip install flappy-bird-gymnasium
python benchmarks/practice_gym.py flappy cart-pole mountain-car acrobot [--methods table network] [--seeds 1 2 3]
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import flappy_bird_gymnasium  # noqa: F401  (registers its game)
import gymnasium
import numpy as np

from mockingbird_ml.sandbox.clients import Child

AGENTS = 32
PIPE_CAP = 1000


def four_features(obs):
    """From the game's observation, in which a pipe beyond the screen has its gap's floor at 512."""
    *pipes, y, fall, _ = obs.tolist()
    first = 0 if pipes[0] + 52 > 57 else 3
    return pipes[first] - 57, pipes[first + 2] - y - 24, fall, pipes[first + 2] - pipes[first + 5]


class Outside(NamedTuple):
    name: str
    ranges: list  # low, high and bins of each feature
    steps: dict  # by method
    options: dict
    features: Callable = tuple


GAMES = {
    "flappy": Outside(
        "FlappyBird-v0",
        [(-60, 240, 30), (-150, 250, 40), (-10, 10, 20), (-80, 80, 8)],
        {"table": 5_000_000, "network": 1_000_000},
        {"use_lidar": False, "normalize_obs": False, "score_limit": PIPE_CAP},
        four_features,
    ),
    "cart-pole": Outside(
        "CartPole-v1",
        [(-2.4, 2.4, 12), (-3, 3, 12), (-0.21, 0.21, 12), (-3, 3, 12)],
        {"table": 300_000, "network": 150_000},
        {},
    ),
    "mountain-car": Outside(
        "MountainCar-v0", [(-1.2, 0.6, 30), (-0.07, 0.07, 30)], {"table": 500_000, "network": 300_000}, {}
    ),
    "acrobot": Outside(
        "Acrobot-v1", [(-1, 1, 4)] * 4 + [(-13, 13, 12), (-29, 29, 12)], {"table": 500_000, "network": 200_000}, {}
    ),
}


class Worlds:
    def __init__(self, game, seed):
        self.game = game
        self.worlds = [gymnasium.make(game.name, disable_env_checker=True, **game.options) for _ in range(AGENTS)]
        self.rows = [game.features(world.reset(seed=1000 * seed + k)[0]) for k, world in enumerate(self.worlds)]

    @property
    def obs(self):
        return np.array(self.rows, "<f4").tobytes()

    def step(self, k, action):
        """The reward, how the life ended if it did, and the game's notes."""
        obs, reward, died, cut_off, notes = self.worlds[k].step(action)
        self.rows[k] = self.game.features(self.worlds[k].reset()[0] if died or cut_off else obs)
        return float(reward), 1 if died else 2 * cut_off, notes


def practise(game, method, folder, seed, steps):
    worlds = Worlds(game, seed)
    lines = [f'name = "{game.name}"']
    for k, (low, high, bins) in enumerate(game.ranges):
        lines += ["[[features]]", f'name = "f{k}"', f"low = {low}", f"high = {high}", f"bins = {bins}"]
    lines += ["[[controls]]", 'name = "move"', f"values = {list(range(worlds.worlds[0].action_space.n))}"]
    (folder / "game.toml").write_text("\n".join(lines))

    rewards = ended = [0] * AGENTS
    with Child(
        "practice", "--game", folder / "game.toml", "--model", folder, "--method", method, "--seed", seed
    ) as practice:
        practice.receive()
        for _ in range(steps // AGENTS):
            practice.send({"type": "step", "obs": worlds.obs, "rewards": rewards, "ended": ended})
            rewards, ended, _ = zip(*map(worlds.step, range(AGENTS), practice.receive()["actions"]), strict=True)


def examine(game, folder, seed):
    """One unseen life for each agent: its pipes, or else its rewards."""
    worlds, totals, playing = Worlds(game, 1000 + seed), np.zeros(AGENTS), set(range(AGENTS))
    with Child("serve", "--model", folder) as service:
        service.receive()
        while playing:
            service.send({"type": "act", "obs": worlds.obs})
            actions = service.receive()["actions"]
            for k in list(playing):
                reward, ended, notes = worlds.step(k, actions[k])
                totals[k] = notes.get("score", totals[k] + reward)
                if ended:
                    playing.remove(k)
    return totals


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="+", choices=GAMES)
    parser.add_argument("--methods", nargs="+", default=["table", "network"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    args = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    for name in args.games:
        for method in args.methods:
            for seed in args.seeds:
                game = GAMES[name]
                with tempfile.TemporaryDirectory() as folder:
                    practise(game, method, Path(folder), seed, game.steps[method])
                    totals = examine(game, Path(folder), seed)
                outcome = f"mean {totals.mean():.1f}, worst {totals.min():.0f}"
                print(f"{name}, {method}, seed {seed}: {outcome} after {game.steps[method]:,} steps")


if __name__ == "__main__":
    main()
