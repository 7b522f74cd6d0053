"""A very long session of `serve`."""

import numpy as np
import psutil

from mockingbird_ml.store.checkpoints import publish
from mockingbird_ml.store.pilot_file import read_pilot
from tests.faults.rig import copy_of, newest_file, wait_until
from tests.processes import Child

PLANES = 500
"""In each request."""
PLANES_PER_RELOAD = 10_000
MOST_GROWTH = 20 * 2**20
"""Planes that are rightly remembered take 5 MiB. Never forgetting would take 60 MiB for 200,000."""


def soak(stock, folder, size, seed):
    """`size` planes, each asked about once.

    A reload makes `serve` forget its planes, which would hide a leak of them. So the second half has no reloads.
    """
    rng, model = np.random.default_rng(seed), copy_of(stock.trained, folder / "model")
    pilot, reloads = read_pilot(newest_file(model)), size // PLANES_PER_RELOAD
    requests = size // PLANES
    reload_at = set(np.linspace(0.1 * requests, 0.5 * requests, reloads).astype(int).tolist())
    with Child("serve", "--model", model, "--seed", seed) as service:
        models, memory, process = {service.receive()["model"]}, [], psutil.Process(service.process.pid)
        for request in range(requests):
            if request in reload_at:
                models.add(publish(model, pilot))
                wait_until(lambda: service.act([])["model"] == max(models))  # so that none is passed over
            planes = range(request * PLANES, (request + 1) * PLANES)
            reply = service.act(rng.choice(stock.lap.obs, PLANES), pilots=list(planes))
            assert (len(reply["actions"]), reply["model"]) == (PLANES, max(models))
            memory.append(process.memory_info().rss)
        assert service.close()[0] == 0

    first, last = max(memory[: len(memory) // 10]), max(memory[-len(memory) // 10 :])
    assert max(memory) - first < MOST_GROWTH, (first, max(memory))
    return {
        "planes": requests * PLANES,
        "reloads": len(models) - 1,
        "MiB, most in the first tenth": round(first / 2**20, 1),
        "MiB, most in the last tenth": round(last / 2**20, 1),
        "MiB, most ever": round(max(memory) / 2**20, 1),
    }
