"""Mutated messages, logs and checkpoints. Each ends in a sound answer or in a sentence, within the caps."""

import shutil
from dataclasses import replace

import msgpack
import numpy as np

from mockingbird_ml.games import Control, Feature, Game
from mockingbird_ml.games.flappy import FLAPPY
from mockingbird_ml.practice.session import Session
from mockingbird_ml.practice.settings import DEFAULTS
from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol.frames import FrameReader, unpack
from mockingbird_ml.recordings import read_recordings, write_flight
from mockingbird_ml.serving.service import Service
from mockingbird_ml.store.checkpoints import require_checkpoint
from mockingbird_ml.store.model_folder import ModelFolder
from mockingbird_ml.training.backend import load_keras
from mockingbird_ml.training.trainer import Training
from tests.faults.caps import FLYING, TRAINING, try_capped
from tests.faults.mutator import mutated, spoil
from tests.faults.orders import WildGame, answer, checked, floats, source_of
from tests.faults.rig import is_sentence
from tests.faults.samples import mutant, samples
from tests.recordings.samples import paddle
from tests.recordings.test_fuzz import mangle

HOP = Game("hop", tuple(Feature(name, 0.0, 1.0, 4) for name in "ab"), (*FLAPPY.controls, Control("turn", (-1, 0, 1))))


def mutations(stock, folder, size, seed):
    return try_capped({acts: 3, orders: 2, steps: 1, logs: 3, checkpoints: 4}, FLYING, stock, folder, size, seed)


def mutated_trainings(stock, folder, size, seed):
    """A log that reads well may still hold numbers that upset the physics or the network."""
    return try_capped({trainings: 1}, TRAINING, stock, folder, size, seed)


def acts(stock, folder, rng):
    known = [(sample, _service(sample.pilot)) for sample in samples(folder).values()]

    def attempt():
        sample, service = rng.choice(known)
        plain = {"type": "act", "id": 1, "obs": floats(sample.obs[:3])}
        full = plain | {"pilots": [7, 8, 9], "reset": [8], "obedience": 3.0, "controls": "mean", "probabilities": True}
        scaled = full | {"scale": {"distance": 60.0, "speed": 8.0, "spin": 4.0}, "obedience": [1, None, 2.5]}
        masked = full | {"mask": floats(np.ones((3, sum(sample.pilot.game.branches))))}
        seeds = [plain, full, scaled, masked, plain | {"obs": sample.obs[:2].tolist(), "controls": "sampled"}]
        _converse(service.answer, sample.pilot.game, rng.choice(seeds), rng)

    return attempt


def orders(stock, folder, rng):
    """A route or a ground that is taken must be safe to fly by, so each is followed by a sound request."""
    gates = np.float32([[0, 80, 0], [0, 90, 400], [400, 80, 400]])
    route = {"type": "route", "route": 1, "points": gates.tobytes(), "closed": True, "room": [4.0, 9.0, 30.0]}
    ground = {"type": "ground", "heights": gates.tobytes(), "shape": [3, 3], "low": [-500.0, -500], "high": [500, 500]}
    targets = floats([[0, 90, 0, 30, 0, 0], [np.nan] * 6, [np.nan] * 6])
    given = {"type": "act", "controls": "mean", "routes": [0, 1, 0], "radius": 4.0, "pace": [0.9, 1.0, 1.1]}
    given |= {"variety": 0.5, "targets": targets, "distance": 40.0, "room": 12.0, "reset": [1]}
    given |= {"obstacles": [[0.0, 80, 9, 0, 0, 30, 4]], "progress": True, "models": [0, 1, 0]}
    known = [(sample, _service(sample.pilot, 2)) for sample in samples(folder).values() if sample.follows]
    for _, service in known:
        service.answer(route)

    def attempt():
        sample, service = rng.choice(known)
        race = given | {"obs": floats(sample.obs[200::50][:3])}

        def then_race(request):
            reply = service.answer(request)
            return reply if reply["type"] == "actions" else service.answer(race)

        _converse(then_race, sample.pilot.game, rng.choice([route, route | {"closed": False}, ground, race, race]), rng)

    return attempt


def steps(stock, folder, rng):
    settings = replace(DEFAULTS["table"], learn_from=0, burn_in=0, memory=10_000)
    session = Session(HOP, "table", settings, ModelFolder(folder, None, print), 0, print)
    seed = {"type": "step", "id": 1, "obs": np.float32([0.1, 0.7, 0.4, 0.2]).tobytes()}
    seeds = [seed | {"rewards": [1.0, -5], "ended": ended} for ended in ([0, 0], [2, 1])]
    return lambda: _converse(lambda request: session.step(*session.read(request)), HOP, rng.choice(seeds), rng)


def logs(stock, folder, rng):
    lap = replace(stock.lap, obs=stock.lap.obs[:60], controls=stock.lap.controls[:60], human=np.arange(60) > 3)
    seeds = []
    for flight in (lap, paddle(60, ending="crash")):
        write_flight(path := folder / f"{flight.game.name}.flight", flight)
        seeds.append(_entries(path.read_bytes()))

    def attempt():
        path.write_bytes(mutated(rng.choice(seeds), rng))
        heard = []
        for recording in read_recordings(path, heard.append):
            assert np.isfinite(recording.obs[recording.exemplary]).all()
        assert all(map(is_sentence, heard)), heard

    return attempt


def trainings(stock, folder, rng):
    load_keras()
    path = folder / "lap.flight"
    folder.mkdir()
    header = _entries(stock.log.read_bytes())[0]

    def attempt():
        frames = np.hstack([stock.lap.obs, stock.lap.controls])[: rng.choice([300, 1000])]
        for _ in range(rng.randint(1, 3)):
            spoil(frames, rng)
        tick = rng.choice([1e-4, 1e-3, 0.5, 60]) if rng.random() < 0.15 else header["tick"]
        chunk = {"obs": frames[:, :-4].tobytes(), "controls": frames[:, -4:].tobytes()}
        path.write_bytes(b"".join(map(msgpack.packb, [header | {"tick": tick}, chunk])))
        shutil.rmtree(folder / "model", ignore_errors=True)
        done = Training(path, folder / "model").run()
        assert require_checkpoint(folder / "model").number == done["model"]

    return attempt


def checkpoints(stock, folder, rng):
    """One that opens is flown without orders, and then with them if it is a vehicle's."""
    known, path = samples(folder), folder / "friend.pilot"

    def attempt():
        sample, file = mutant(known, rng)
        path.write_bytes(file)
        pilot = require_checkpoint(path).pilot
        service, counts = _service(pilot), ["checkpoints opened"]
        spread = np.random.default_rng(0).normal(size=(16, len(pilot.game.features))) * np.logspace(-2, 11, 16)[:, None]
        obs = sample.obs[::25][:16] if spread.shape[1] == sample.obs.shape[1] else spread * 0
        requests = [{"type": "act", "obs": floats(rows), "controls": "mean"} for rows in (obs, spread, obs)]
        if sample.follows:
            game = WildGame(sample, rng)
            game.routes.append(1)
            requests += [game.route() | {"route": 1}, game.act(), game.ground(), game.act(), game.act()]
        for request in requests:
            try:
                answer(service, request, pilot.game)
                counts.append("checkpoints' messages taken")
            except Problem as problem:
                assert is_sentence(str(problem)), problem
                counts.append("checkpoints' messages refused")
        return counts

    return attempt


def _service(pilot, models=1):
    return Service([source_of(pilot)] * models, None, np.random.default_rng(0))


def _converse(reply_to, game, seed, rng):
    body = mutated([seed], rng)
    stream = len(body).to_bytes(4, "little") + body
    reader = FrameReader()
    reader.feed(mangle(stream, rng) if rng.random() < 0.05 else stream)
    request = unpack(reader.next_body() or b"")
    with np.errstate(all="ignore"):
        checked(reply_to(request) | {"id": request.get("id")}, game)


def _entries(data):
    entries = msgpack.Unpacker()
    entries.feed(data)
    return list(entries)
