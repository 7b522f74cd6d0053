"""Mutated messages, logs and checkpoints. Each ends in a sound answer or in a sentence, within the caps."""

import multiprocessing
import os
import random
import resource
import shutil
import signal
import traceback
import warnings
import zlib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

import msgpack
import numpy as np
import psutil

from mockingbird_ml.games import Control, Feature, Game
from mockingbird_ml.games.flappy import FLAPPY
from mockingbird_ml.practice.q_table import lay_out
from mockingbird_ml.practice.session import Session
from mockingbird_ml.practice.settings import DEFAULTS
from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol.frames import LARGEST_MESSAGE, FrameReader, pack, unpack
from mockingbird_ml.recordings import read_recordings, write_flight
from mockingbird_ml.runtime.obedience import BEST_ACTION
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.serving.service import Service
from mockingbird_ml.store.checkpoints import publish, require_checkpoint
from mockingbird_ml.store.model_folder import ModelFolder
from mockingbird_ml.training.backend import load_keras
from mockingbird_ml.training.trainer import Training
from tests.faults.mutator import ODD_FLOATS, mutated
from tests.faults.rig import is_sentence, newest_file
from tests.recordings.samples import paddle
from tests.recordings.test_fuzz import mangle
from tests.test_stored import V1

HOP = Game("hop", tuple(Feature(name, 0.0, 1.0, 4) for name in "ab"), (*FLAPPY.controls, Control("turn", (-1, 0, 1))))


class Caps(NamedTuple):
    memory: int  # bytes of address space, beyond what the child has when it starts
    seconds: float  # of CPU time for one input, so that a busy machine changes nothing


def mutations(stock, folder, size, seed):
    assert stock.trained and stock.network  # made here, beyond the caps' reach
    shares = {acts: 3, orders: 2, steps: 1, logs: 3, checkpoints: 4}
    return _in_a_child(shares, Caps(512 * 2**20, 2), stock, folder, size, seed)


def mutated_trainings(stock, folder, size, seed):
    """A log that reads well may still hold numbers that upset the physics or the network."""
    return _in_a_child({trainings: 1}, Caps(2 * 2**30, 30), stock, folder, size, seed)


def _in_a_child(*arguments):
    """So that the caps bind nothing else. Returns counts by kind and outcome."""
    one_thread = patch.dict(os.environ, OPENBLAS_NUM_THREADS="1")  # as the commands have it
    with one_thread, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        counts, failures = child.submit(_try_all, *arguments).result()
    assert not failures, "\n".join(failures.values())
    return dict(sorted(counts.items()))


def _try_all(shares, caps, stock, folder, size, seed):
    rng, counts, failures = random.Random(seed), Counter(), {}
    attempts = {kind.__name__: kind(stock, folder / kind.__name__, rng) for kind in shares}
    most = psutil.Process().memory_info().vms + caps.memory
    resource.setrlimit(resource.RLIMIT_AS, (most, most))
    signal.signal(signal.SIGPROF, _too_slow)
    warnings.simplefilter("error", RuntimeWarning)  # NumPy's would reach the player's stderr
    for number, name in enumerate(rng.choices(list(attempts), shares.values(), k=size)):
        signal.setitimer(signal.ITIMER_PROF, caps.seconds)
        try:
            attempts[name]()
            counts[f"{name} used"] += 1
        except Problem as problem:
            assert is_sentence(str(problem)), problem
            counts[f"{name} refused"] += 1
        except (Exception, TooSlow) as error:
            where = type(error), traceback.extract_tb(error.__traceback__)[-1][:2]
            failures.setdefault(where, f"{name}, input {number}: {traceback.format_exc(-3)}")
    signal.setitimer(signal.ITIMER_PROF, 0)
    return counts, failures


class TooSlow(BaseException):
    """No handler in the program can take it for bad input."""


def _too_slow(*_):
    raise TooSlow


def acts(stock, folder, rng):
    service, game = _service(stock.trained)
    plain = {"type": "act", "id": 1, "obs": stock.planes[:3].tobytes()}
    full = plain | {"pilots": [7, 8, 9], "reset": [8], "obedience": 3.0, "controls": "mean", "probabilities": True}
    scaled = full | {"scale": {"distance": 60.0, "speed": 8.0, "spin": 4.0}, "obedience": [1, None, 2.5]}
    seeds = [plain, full, scaled, plain | {"obs": stock.planes[:2].tolist(), "controls": "sampled"}]
    return lambda: _converse(service.answer, game, rng.choice(seeds), rng)


def orders(stock, folder, rng):
    """A route or a ground that is taken must be safe to fly by, so each is followed by a sound request."""
    service, game = _service(stock.trained)
    gates = np.float32([[0, 80, 0], [0, 90, 400], [400, 80, 400]])
    route = {"type": "route", "route": 1, "points": gates.tobytes(), "closed": True, "room": [4.0, 9.0, 30.0]}
    ground = {"type": "ground", "heights": gates.tobytes(), "shape": [3, 3], "low": [-500.0, -500], "high": [500, 500]}
    targets = np.float32([[0, 90, 0, 30, 0, 0], [np.nan] * 6, [np.nan] * 6]).tobytes()
    race = {"type": "act", "obs": stock.planes[:3].tobytes(), "controls": "mean", "routes": [0, 1, 0], "radius": 4.0}
    race |= {"pace": [0.9, 1.0, 1.1], "variety": 0.5, "targets": targets, "distance": 40.0, "room": 12.0, "reset": [1]}
    race |= {"obstacles": [[0.0, 80, 9, 0, 0, 30, 4]], "progress": True, "models": [0, 0, 0]}
    service.answer(route)

    def answer(request):
        reply = service.answer(request)
        return reply if reply["type"] == "actions" else service.answer(race)

    return lambda: _converse(answer, game, rng.choice([route, route | {"closed": False}, ground, race, race]), rng)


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
            _spoil(frames, rng)
        tick = rng.choice([1e-4, 1e-3, 0.5, 60]) if rng.random() < 0.15 else header["tick"]
        chunk = {"obs": frames[:, :-4].tobytes(), "controls": frames[:, -4:].tobytes()}
        path.write_bytes(b"".join(map(msgpack.packb, [header | {"tick": tick}, chunk])))
        shutil.rmtree(folder / "model", ignore_errors=True)
        done = Training(path, folder / "model").run()
        assert require_checkpoint(folder / "model").number == done["model"]

    return attempt


def _spoil(frames, rng):
    row, column = rng.randrange(len(frames)), rng.randrange(frames.shape[1])
    rows = rng.choice([slice(None), slice(row, row + 1), slice(row, row + 100), slice(row % 7, None, 7)])
    columns = rng.choice([slice(None), slice(column, column + 1), slice(column, column + 3)])
    with np.errstate(all="ignore"):
        factor = rng.choice([-1, 1e-20, 1e-6, 10, 1e6, 1e11])
        part = frames[rows, columns]
        part[:] = rng.choice([rng.choice(ODD_FLOATS), part * factor, part + factor, part[::-1], part[:1]])


def checkpoints(stock, folder, rng):
    table = lay_out(HOP, (1, 2), 2)
    table.values[:] = np.random.default_rng(0).normal(size=table.values.shape)
    publish(folder, Pilot(HOP, table, obedience=BEST_ACTION))
    path = newest_file(folder)
    files = [newest_file(model).read_bytes() for model in (stock.trained, stock.network, folder, V1 / "recovery")]
    seeds = [(file, msgpack.unpackb(msgpack.unpackb(file)["contents"])) for file in files]

    def attempt():
        file, contents = rng.choice(seeds)
        # Only a file whose checksum is right gets as far as the checks of what is in it.
        path.write_bytes(
            mangle(file, rng)
            if rng.random() < 0.1
            else with_checksum(mutated([contents], rng), msgpack.unpackb(file)["version"])
        )
        service, game = _service(folder)
        spread = np.random.default_rng(0).normal(size=(16, len(game.features))) * np.logspace(-2, 11, 16)[:, None]
        obs = stock.planes if len(game.features) == stock.planes.shape[1] else spread * 0
        for rows in (obs, spread, obs):
            with np.errstate(all="ignore"):
                request = {"type": "act", "obs": rows.astype("<f4").tobytes(), "controls": "mean"}
                _check_reply(service.answer(request), game)

    return attempt


def with_checksum(body, version=2):
    return msgpack.packb(
        {"format": "mockingbird-pilot", "version": version, "crc32": zlib.crc32(body), "contents": body}
    )


def _service(model):
    checkpoint = require_checkpoint(model)
    return Service([SimpleNamespace(checkpoint=checkpoint)], None, np.random.default_rng(0)), checkpoint.pilot.game


def _converse(answer, game, seed, rng):
    body = mutated([seed], rng)
    stream = len(body).to_bytes(4, "little") + body
    reader = FrameReader()
    reader.feed(mangle(stream, rng) if rng.random() < 0.05 else stream)
    request = unpack(reader.next_body() or b"")
    with np.errstate(all="ignore"):
        _check_reply(answer(request) | {"id": request.get("id")}, game)


def _check_reply(reply, game):
    assert len(pack(reply)) <= 4 + LARGEST_MESSAGE
    assert all(0 <= action < game.action_count for action in reply["actions"])
    numbers = b"".join(reply.get(key, b"") for key in ("controls", "probabilities", "progress"))
    assert np.isfinite(np.frombuffer(numbers, "<f4")).all()


def _entries(data):
    entries = msgpack.Unpacker()
    entries.feed(data)
    return list(entries)
