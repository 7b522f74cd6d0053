"""Small games that are nothing like Flappy Bird, and a way to play them through the pipe."""

import numpy as np

from tests.processes import Child


class Seeker:
    """Walk to a prize with two controls. Positions are far from 0, and the rewards are in the hundreds."""

    FILE = """
        name = "seeker"
        features = [
            {name = "east", low = 995.0, high = 1005.0, bins = 10},
            {name = "north", low = -0.005, high = 0.005, bins = 10},
            {name = "constant"},
        ]
        controls = [{name = "across", values = [-1, 0, 1]}, {name = "along", values = [-1, 0, 1]}]
    """
    LIFE = 12

    def __init__(self, agents=32, seed=0, prize=500.0):
        self.rng, self.prize = np.random.default_rng(seed), prize
        self.place, self.age = self._anywhere(agents), np.zeros(agents, int)

    def _anywhere(self, count):
        return self.rng.choice([-4, -3, -2, 2, 3, 4], (count, 2))

    def observe(self):
        return np.c_[1000.5 + self.place[:, 0], (0.5 + self.place[:, 1]) / 1000, np.full(len(self.age), 7)]

    def best_actions(self):
        return (1 - np.sign(self.place)) @ [3, 1]

    def step(self, actions):
        self.place = np.clip(self.place + np.c_[np.divmod(actions, 3)] - 1, -5, 4)
        self.age += 1
        won = ~self.place.any(1)
        ended = np.where(won, 1, 2 * (self.age >= self.LIFE))
        self.place[ended > 0], self.age[ended > 0] = self._anywhere(np.count_nonzero(ended)), 0
        return self.prize * won, ended


class Drifter:
    """Say which way a dot last moved. One frame cannot tell, the rewards are tiny, and no life ever ends."""

    FILE = 'name = "drifter"\nfeatures = [{name = "dot"}]\ncontrols = [{name = "guess", values = [-1, 1]}]'

    def __init__(self, agents=32, seed=0):
        self.rng = np.random.default_rng(seed)
        self.dot, self.rose = self.rng.random(agents), np.zeros(agents, bool)

    def observe(self):
        return self.dot[:, None]

    def step(self, actions):
        rewards = 1e-4 * (actions == self.rose)
        self.rose = self.rng.random(len(self.dot)) < 0.5
        self.dot = (self.dot + np.where(self.rose, 0.01, -0.01)) % 1
        return rewards, np.zeros(len(self.dot), int)


def start(folder, kind, method, *options):
    (folder / "game.toml").write_text(kind.FILE)
    return Child("practice", "--game", folder / "game.toml", "--model", folder / "model", "--method", method, *options)


def step(practice, obs, rewards=None, ended=None, **more):
    zeros = [0] * len(obs)
    rewards, ended = (zeros if given is None else np.asarray(given).tolist() for given in (rewards, ended))
    practice.send(type="step", obs=np.asarray(obs, "<f4").tobytes(), rewards=rewards, ended=ended, **more)
    return practice.receive()


def practise(practice, game, ticks):
    """Returns the replies, up to the first error."""
    replies, outcome = [], ()
    for _ in range(ticks):
        replies.append(step(practice, game.observe(), *outcome))
        if replies[-1]["type"] == "error":
            break
        outcome = game.step(np.array(replies[-1]["actions"]))
    return replies


def served_pace(folder, game, ticks=120):
    """The reward for each step that `serve` earns."""
    with Child("serve", "--model", folder / "model") as service:
        service.receive()
        return np.mean([game.step(np.array(service.act(game.observe())["actions"]))[0] for _ in range(ticks)])
