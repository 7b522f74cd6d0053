"""Mutated `.pilot` files and extreme orders, given to the C# runtime on Mono."""

import random
import resource
import shutil
import subprocess
from collections import Counter

import msgpack
import numpy as np

from tests.faults.caps import FLYING
from tests.faults.orders import MESSAGES, ROUTES, WildGame, floats
from tests.faults.samples import mutant, samples
from tests.processes import PROGRAM
from tests.unity import toolchain

BATCH = 500
"""Cases for one process."""
REFUSALS = ("is damaged, or is not a pilot", "newer Mockingbird", "release 0.1")


def csharp_files(stock, folder, size, seed):
    """A tenth of the files are sound, and those must fly whatever they are told."""
    known, counts, failures, slowest = samples(folder), Counter(), {}, 0.0
    followers = [sample for sample in known.values() if sample.follows]
    for start in range(0, size, BATCH):
        (batch := folder / "cases").mkdir()
        sizes = {}
        for number in range(start, min(start + BATCH, size)):
            rng = random.Random(f"{seed} {number}")
            sample, file = mutant(known, rng) if number % 10 else ((sound := rng.choice(followers)), sound.file)
            (batch / f"{number}.case").write_bytes(msgpack.packb({"file": file} | _session(sample, rng)))
            sizes[number] = len(file)
        for name, outcome, allocated, seconds, answered, codes in _run(stock.runner, batch):
            number, slowest = int(name.removesuffix(".case")), max(slowest, float(seconds))
            promises = {
                "it takes too much memory to open": int(allocated) < 4 * sizes.pop(number) + 2**20,
                "it is too slow": float(seconds) < FLYING.seconds,
                outcome: outcome == "flew" or (number % 10 and any(words in outcome for words in REFUSALS)),
                "a sound model is called damaged": number % 10 or "no_model" not in codes,
            }
            failures |= {broken: f"case {number}: {broken}" for broken, kept in promises.items() if not kept}
            counts[f"{'mutants' if number % 10 else 'sound files'} {'flown' if outcome == 'flew' else 'refused'}"] += 1
            counts["requests answered"] += int(answered)
        assert not sizes
        shutil.rmtree(batch)
    assert not failures, "\n".join(failures.values())
    return dict(sorted(counts.items())) | {"most CPU seconds for one": round(slowest, 1)}


def _session(sample, rng):
    """First without orders, and then with them if it is a vehicle's pilot."""
    spread = np.random.default_rng(0).normal(size=sample.obs[:14].shape)
    tables, orders, seats = [sample.obs[::10], *(spread * size for size in (0, 1e6, 2e11, np.nan, 1))], [], 4
    if sample.follows:
        game = WildGame(sample, rng, models=2)
        game.routes, seats = list(range(ROUTES + 1)), game.vehicles
        orders = [make() for make in rng.choices([game.route, game.ground, game.act], [3, 1, 10], k=MESSAGES)]
    plain = [{"type": "act", "obs": floats(table[:seats])} for table in tables]
    return {"routes": ROUTES, "seats": seats, "messages": plain + orders}


def _run(runner, batch):
    """The lines of Faults.cs. A hang ends when the whole batch has had far more CPU time than it needs."""
    seconds = int(10 * FLYING.seconds)
    done = subprocess.run(
        toolchain.command(runner, "Faults.OpenAndFlyEach", PROGRAM),
        cwd=batch,
        env=toolchain.ENVIRONMENT | {"MONO_GC_PARAMS": f"max-heap-size={FLYING.memory}"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds)),
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout[-1000:] + done.stderr
    return [line.split("\t") for line in done.stdout.splitlines()]
