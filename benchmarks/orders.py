"""Times orders through the real pipe: racing planes, long routes, and requests without orders.

    python benchmarks/orders.py [races] [routes] [plain] [--beside CHECKOUT]

CHECKOUT is another version of the project, which trains its own pilot and takes turns at the requests without orders.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgpack
import numpy as np
from speed import CLI, FLOCKS, TURNS, Pipe

import mockingbird_ml
from mockingbird_ml.sandbox.player import Places
from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.world import World

WORLD = World()
RACERS, TICKS = (32, 64, 128, 256, 512, 1024), 500


def ask(pipe, **request):
    """The reply, and the milliseconds that it took."""
    start = time.perf_counter()
    body = msgpack.packb(request)
    pipe.process.stdin.write(len(body).to_bytes(4, "little") + body)
    pipe.process.stdin.flush()
    reply = pipe.receive()
    took = 1e3 * (time.perf_counter() - start)
    assert reply["type"] != "error", reply
    return reply, took


def serving(model, program=CLI):
    pipe = Pipe(*program, "serve", "--model", model)
    pipe.receive()
    return pipe


def race_orders(planes):
    return {"radius": 4.0, "pace": np.linspace(0.9, 1.1, planes, dtype="<f4").tobytes(), "progress": True}


def flown(model, planes, **orders):
    """Each tick's observations of planes that start spread round the lap. They are flown first, and timed later."""
    pilot, rng = mockingbird_ml.load_pilot(model, seed=0), np.random.default_rng(0)
    start = WORLD.spawn(Places(np.zeros(planes, bool), np.arange(planes) / planes), rng, roughness=0.5)
    flight = WORLD.fly(start, lambda bodies: pilot.act(WORLD.observe(bodies), **orders).controls)
    return [WORLD.observe(bodies) for bodies, _, _ in itertools.islice(flight, TICKS)]


def races(model):
    print("| Planes | Mean, ms | Median | 99th percentile | Mean for each plane, µs |\n|---|---|---|---|---|")
    for planes in RACERS:
        orders = race_orders(planes)
        ticks, pipe = flown(model, planes, **orders), serving(model)
        times = [ask(pipe, type="act", obs=obs.tobytes(), **orders)[1] for obs in ticks][10:]
        pipe.close()
        mean, (median, high) = np.mean(times), np.percentile(times, [50, 99])
        print(f"| {planes:,} | {mean:.2f} | {median:.2f} | {high:.2f} | {1e3 * mean / planes:.1f} |", flush=True)


def winding(gates, apart):
    """A closed route with bends both ways."""
    bearing = np.arange(gates) * 2 * np.pi / gates
    radius = apart * (gates / (2 * np.pi) + 3 * np.sin(25 * bearing))
    return np.column_stack([radius * np.cos(bearing), 80 + 0 * bearing, radius * np.sin(bearing)]).astype("<f4")


def routes(model):
    print("| 1,000 gates | `route`, ms | First `act` | Both |\n|---|---|---|---|")
    obs, pipe = flown(model, 8)[0].tobytes(), serving(model)
    for apart in 10, 300:
        route = {"type": "route", "route": 1, "points": winding(1000, apart).tobytes(), "closed": True}
        act = {"type": "act", "obs": obs, "routes": [1] * 8, "reset": list(range(8))} | race_orders(8)
        built, first = np.median([(ask(pipe, **route)[1], ask(pipe, **act)[1]) for _ in range(11)], axis=0)
        print(f"| {apart} m apart | {built:.1f} | {first:.1f} | {built + first:.1f} |", flush=True)
    pipe.close()


def plain(model, laps, beside):
    pipes = {"this version": serving(model)}
    if beside:
        program, theirs = [sys.executable, beside / "cli.py"], model.with_name("their model")
        subprocess.run([*program, "train", "--data", laps, "--model", theirs], stdout=subprocess.DEVNULL, check=True)
        pipes[beside.name] = serving(theirs, program)
    [lap] = record(WORLD, model.with_name("another lap"), seed=2)
    print("| Planes |", " | ".join(f"{name}, median µs" for name in pipes), "|\n|---|" + "---|" * len(pipes))
    for planes, requests in FLOCKS.items():
        first, times = np.arange(planes) * len(lap.obs) // planes, {name: [] for name in pipes}
        for turn, name in itertools.product(range(TURNS), pipes):  # in turns, so that all meet the same noise
            for tick in range(turn * requests, (turn + 1) * requests):
                times[name].append(pipes[name].round_trip(lap.obs[(first + tick) % len(lap.obs)]))
        print(f"| {planes:,} |", " | ".join(f"{1e6 * np.median(own):,.0f}" for own in times.values()), "|", flush=True)
    for pipe in pipes.values():
        pipe.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=["races", "routes", "plain"])
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        laps, model = Path(folder, "lap"), Path(folder, "model")
        record(WORLD, laps, seed=1)
        subprocess.run([*CLI, "train", "--data", laps, "--model", model], stdout=subprocess.DEVNULL, check=True)
        parts = {"races": races, "routes": routes, "plain": lambda model: plain(model, laps, args.beside)}
        for part in args.parts:
            print(f"\n{part}", flush=True)
            parts[part](model)


if __name__ == "__main__":
    main()
