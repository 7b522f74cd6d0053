"""A very long session of `serve`."""

import struct
import subprocess

import msgpack
import numpy as np
import psutil

from mockingbird_ml.store.checkpoints import publish
from mockingbird_ml.store.pilot_file import read_pilot
from tests.faults.rig import copy_of, newest_file, wait_until
from tests.processes import PROGRAM, frame

BATCH = 250
"""Requests sent before their replies are read. They fit in a pipe."""
REQUESTS_PER_RELOAD = 10_000
SETTLED_PLANES = 50_000
"""By now `serve` has begun to forget planes as fast as it meets them."""
MOST_GROWTH = 8 * 2**20


def soak(stock, folder, size, seed):
    """`size` requests, each about a plane never seen before.

    A reload makes `serve` forget its planes, which would hide a leak of them. So the reloads are all in the middle.
    """
    rng, model = np.random.default_rng(seed), copy_of(stock.trained, folder / "model")
    pilot, reloads = read_pilot(newest_file(model)), size // REQUESTS_PER_RELOAD
    batches = size // BATCH
    reload_at = set(np.linspace(0.4 * batches, 0.7 * batches, reloads).astype(int).tolist())
    rows = [row.tobytes() for row in stock.lap.obs]
    command = [*PROGRAM, "serve", "--model", model, "--seed", str(seed)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as service:

        def ask(requests):
            service.stdin.write(b"".join(requests))
            service.stdin.flush()
            return [receive() for _ in requests]

        def receive():
            return msgpack.unpackb(service.stdout.read(*struct.unpack("<I", service.stdout.read(4))))

        models, memory, process = {receive()["model"]}, [], psutil.Process(service.pid)
        for batch in range(batches):
            if batch in reload_at:
                # One reload at a time, so that none is passed over. Requests go on while it loads.
                wait_until(lambda: ask([frame(type="act", obs=b"")])[0]["model"] == max(models))
                models.add(publish(model, pilot))
            planes = range(batch * BATCH, (batch + 1) * BATCH)
            picks = rng.integers(len(rows), size=BATCH).tolist()
            replies = ask([frame(type="act", obs=rows[k], pilots=[p]) for k, p in zip(picks, planes, strict=True)])
            assert all(len(reply["actions"]) == 1 for reply in replies)
            if planes.stop >= SETTLED_PLANES:
                memory.append(process.memory_info().rss)
        assert replies[-1]["model"] == max(models)
    assert service.returncode == 0

    first, last = max(memory[: len(memory) // 10]), max(memory[-len(memory) // 10 :])
    assert max(memory) - first < MOST_GROWTH, (first, max(memory))
    return {
        "requests": batches * BATCH,
        "reloads": len(models) - 1,
        "MiB, most in the first tenth": round(first / 2**20, 1),
        "MiB, most in the last tenth": round(last / 2**20, 1),
        "MiB, most ever": round(max(memory) / 2**20, 1),
    }
