"""Orders that are well formed but extreme, one after another, while the models are replaced."""

from collections import Counter
from dataclasses import asdict, replace
from types import SimpleNamespace

import numpy as np

from mockingbird_ml.games.flight import POSITION
from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol.frames import LARGEST_MESSAGE, pack
from mockingbird_ml.serving.service import Service
from mockingbird_ml.store.checkpoints import Checkpoint
from tests.faults.caps import FLYING, try_capped
from tests.faults.rig import is_sentence
from tests.faults.samples import samples

EXTREMES = (0.0, 1e-45, 1e-30, 1e-6, 1e3, 1e6, 9e11)
ROUTES = 3
MESSAGES = 30
"""In one session."""


def floats(numbers):
    return np.asarray(numbers, "<f4").tobytes()


class WildGame:
    """Makes messages that specs/pipe.md allows. `wildness` is the chance that a number is not one that a game means."""

    def __init__(self, sample, rng, models=1):
        self._rng, self._obs, self._models = rng, sample.obs, models
        self._numbers = np.random.default_rng(rng.getrandbits(32))
        self._wildness, self._unit = rng.choice([0.02, 0.1, 0.4]), sample.pilot.scale.distance
        self.vehicles = rng.choice([1, 2, 5, 14])
        self._frames = self._numbers.integers(rng.choice([1, 20, len(sample.obs)]), size=self.vehicles)
        self.routes = [0]  # that have been taken

    def route(self):
        rng, count = self._rng, self._rng.choice([2, 3, 3, 5, 12, 100])
        turns = np.arange(count) / count * 2 * np.pi
        ring = np.column_stack([np.cos(turns), 0 * turns + 0.1, np.sin(turns)])
        upright, to_and_fro = np.outer(turns, [0, 0.1, 0]), np.outer(np.arange(count) % 2, [0.3, 0, 0])
        shape = rng.choice([ring, ring, np.outer(turns, [0, 0, 0.2]), upright, to_and_fro, self._normal(count, 3) / 9])
        points = self._spoiled(shape * self._size(self._unit) + self._size(0))
        room = floats(self._sizes(0.02 * self._unit, count)) if rng.random() < 0.5 else None
        number, closed = rng.randint(1, ROUTES), count > 2 and rng.random() < 0.5
        return {"type": "route", "route": number, "points": floats(points), "closed": closed, "room": room}

    def ground(self):
        shape = [self._rng.choice([2, 3, 9, 65]) for _ in "xz"]
        heights = self._spoiled(self._normal(*shape) * self._size(0.1 * self._unit) + self._size(0))
        low, high = ([sign * self._size(self._unit) for _ in "xz"] for sign in (-1, 1))
        return {"type": "ground", "heights": floats(heights), "shape": shape, "low": low, "high": high}

    def act(self):
        rng, rows, small = self._rng, self.vehicles, 0.02 * self._unit
        self._frames += rng.choice([0, 1, 5, 5, 25])
        obs = self._obs.take(self._frames, axis=0, mode="wrap")
        places = obs[:, POSITION] * self._unit
        others = np.hstack([np.roll(places, rng.randrange(2), axis=0), self._normal(rows, 3) * self._size(small)])
        others = others.clip(-EXTREMES[-1], EXTREMES[-1])
        targets, obstacles = self._spoiled(others), self._spoiled(others)[: rng.randint(0, rows)]
        targets[self._numbers.random(rows) < 0.5] = np.nan
        orders = {
            "routes": rng.choices(self.routes, k=rows),
            "pace": self._sizes(1.0, rows),
            "variety": np.minimum(self._sizes(0.5, rows), 1).tolist(),
            "targets": floats(targets),
            "distance": self._sizes(rng.choice([0, 5 * small]), rows),
            "radius": self._sizes(small / 2, rows),
            "room": self._size(2 * small),
            "progress": True,
            "obedience": [1 + size for size in self._sizes(2.0, rows)],
            "reset": [rng.randrange(rows)],
        }
        request = {key: value for key, value in orders.items() if rng.random() < 0.6}
        if "radius" in request:
            request["obstacles"] = floats(np.column_stack([obstacles, self._sizes(small, len(obstacles))]))
        if self._models > 1:
            request["models"] = rng.choices(range(self._models), k=rows)
        obs = self._spoiled(obs, [*EXTREMES, np.nan, np.inf])
        return request | {"type": "act", "obs": floats(obs), "controls": "mean"}

    def _size(self, usual):
        return (
            self._rng.choice(EXTREMES) if self._rng.random() < self._wildness else usual * self._rng.uniform(0.5, 1.5)
        )

    def _sizes(self, usual, count):
        return [self._size(usual)] * count if self._rng.random() < 0.5 else [self._size(usual) for _ in range(count)]

    def _normal(self, *shape):
        return self._numbers.normal(size=shape)

    def _spoiled(self, table, values=EXTREMES):
        rng, table = self._rng, table.copy()
        if rng.random() < self._wildness:
            rows, columns = (rng.choice([slice(None), rng.randrange(side)]) for side in table.shape)
            table[rows, columns] = rng.choice([-1, 1]) * rng.choice(values)
        return table


def orders(stock, folder, size, seed):
    return try_capped({sessions: 1}, FLYING, stock, folder, size, seed)


def sessions(stock, folder, rng):
    """Each ends with every vehicle reset, and then they must fly as if there had been no orders."""
    known = samples(folder)

    def attempt():
        family = [known[name] for name in rng.choice([("kart",), ("kart", "plain"), ("gunship", "hovering")])]
        sample, counts = family[0], Counter()
        sources = [source_of(sample.pilot) for _ in range(rng.choice([1, 2]))]
        service, game = Service(sources, None, np.random.default_rng(0)), WildGame(sample, rng, len(sources))
        scale, ground = {"scale": asdict(sample.pilot.scale)}, None
        for make in rng.choices([game.route, game.ground, game.act, None], [3, 1, 14, 2], k=MESSAGES):
            if make is None:
                rng.choice(sources).checkpoint = Checkpoint(2, _retrained(rng.choice(family).pilot, rng))
                counts["reloads"] += 1
                continue
            request = make() | scale
            try:
                reply = answer(service, request, sample.pilot.game)
            except Problem as problem:
                assert is_sentence(str(problem)) and _may_refuse(request, problem), problem
                counts["messages refused"] += 1
                continue
            counts["messages taken"] += 1
            game.routes += [reply["route"]] if "route" in reply else []
            ground = request if reply["type"] == "ground" else ground

        sources[0].checkpoint = Checkpoint(3, sample.pilot)
        fresh = Service(sources, None, np.random.default_rng(0))
        if ground:
            fresh.answer(ground)
        request = {"type": "act", "obs": floats(sample.obs[200::50]), "controls": "mean", "reset": [*range(20)]}
        after, expected = (answer(each, request, sample.pilot.game)["controls"] for each in (service, fresh))
        assert np.allclose(np.frombuffer(after, "<f4"), np.frombuffer(expected, "<f4"), atol=1e-3)
        return counts

    return attempt


def _retrained(pilot, rng):
    """As after the game has changed its scale."""
    return replace(pilot, scale=replace(pilot.scale, distance=pilot.scale.distance * rng.choice([1, 1, 0.5, 3])))


def _may_refuse(request, problem):
    """Above all, an order must not get a sound model called damaged."""
    if problem.code == "bad_request":
        return request["type"] != "act" or "route would take" in str(problem)
    return problem.code == "cannot_follow"


def source_of(pilot):
    return SimpleNamespace(checkpoint=Checkpoint(1, pilot))


def answer(service, request, game):
    with np.errstate(all="ignore"):  # as `serve` has it
        return checked(service.answer(request), game)


def checked(reply, game):
    assert len(pack(reply)) <= 4 + LARGEST_MESSAGE
    assert all(0 <= action < game.action_count for action in reply.get("actions", []))
    for key in ("controls", "probabilities", "progress"):
        assert np.isfinite(np.frombuffer(reply.get(key, b""), "<f4")).all(), f"`{key}` is not finite"
    return reply
