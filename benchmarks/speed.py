"""Times every command through a real process, with the peers in the same run. It prints docs/performance.md's tables.

    python benchmarks/speed.py [serving] [busy] [training] [commands] [--peers PYTHON]

PYTHON has imitation, d3rlpy and msgpack installed; without it those two peers are left out.
"""

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import msgpack
import numpy as np
import peers
import psutil

from mockingbird_ml.games.flight import FLIGHT
from mockingbird_ml.recordings import write_flight
from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.world import WORLDS, World

CLI = [sys.executable, Path(__file__).resolve().parent.parent / "cli.py"]
FLOCKS = {1: 2000, 16: 2000, 256: 300, 4096: 40}  # planes: requests in each turn
TURNS = 5


class Pipe:
    def __init__(self, *command):
        self.began = time.perf_counter()
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )

    def receive(self):
        return msgpack.unpackb(self.process.stdout.read(int.from_bytes(self.process.stdout.read(4), "little")))

    def round_trip(self, obs):
        start = time.perf_counter()
        body = msgpack.packb({"type": "act", "obs": obs.tobytes()})
        self.process.stdin.write(len(body).to_bytes(4, "little") + body)
        self.process.stdin.flush()
        self.reply = self.receive()
        took = time.perf_counter() - start
        assert len(self.reply["actions"]) == len(obs)
        return took

    def close(self):
        self.process.stdin.close()
        self.process.wait()


def timed(*command):
    """Seconds, and peak megabytes. It reads the peak from Linux's /proc."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak, status = 0, Path(f"/proc/{process.pid}/status")
    while process.poll() is None:
        lines = [line for line in status.read_text().splitlines() if line.startswith("VmHWM")]
        peak = int(lines[0].split()[1]) * 1024 / 1e6 if lines else peak
        time.sleep(0.005)
    assert process.returncode in (0, 2), command
    return time.perf_counter() - start, peak


def piece_of(flight, part):
    return replace(flight, obs=flight.obs[part], controls=flight.controls[part], human=flight.human[part])


class Bench:
    def __init__(self, folder, other_python):
        self.folder, self.lap_folder, self.model = folder, folder / "lap", folder / "model"
        [self.lap] = record(World(), self.lap_folder, seed=1)
        # Planes fly another lap than the one that was learned.
        [self.other_lap] = record(World(), folder / "other", seed=2)
        timed(*CLI, "train", "--data", self.lap_folder, "--model", self.model)
        self.pythons = {"keras": sys.executable} | dict.fromkeys(
            ["imitation", "d3rlpy"] * bool(other_python), other_python
        )

    def flock(self, planes):
        """A tick's observations after another, for planes spread round the lap."""
        obs = self.other_lap.obs
        first = np.arange(planes) * len(obs) // planes
        return (obs[(first + tick) % len(obs)] for tick in itertools.count())

    def hours(self, count):
        folder = self.folder / f"{count} hours"
        if not folder.exists():
            for flight, copy in itertools.product(record(World(), self.folder / "new", laps=66), range(count)):
                # Each is cut differently, or they would be used once, as copies.
                write_flight(folder / f"{copy}-{flight.name}", piece_of(flight, slice(copy, None)))
        return folder

    def serving(self):
        peers.write_onnx(self.folder)
        commands = {"mockingbird": [*CLI, "serve", "--model", self.model]}
        for name, python in ({"floor": sys.executable, "onnxruntime": sys.executable} | self.pythons).items():
            commands[name] = [python, peers.__file__, "serve", name, self.folder]
        pipes, rows = {}, {}
        for name, command in commands.items():
            launches = []
            for _ in range(1 if name in self.pythons else 11):
                if name in pipes:
                    pipes[name].close()
                pipe = pipes[name] = Pipe(*command)
                pipe.receive()
                pipe.round_trip(self.lap.obs[:16])
                launches.append(time.perf_counter() - pipe.began)
            memory = psutil.Process(pipe.process.pid).memory_info().rss / 1e6
            rows[name] = f"| {name} | {median(launches):.2f} s | {memory:.0f} MB |"
        for planes, requests in FLOCKS.items():
            times, flocks = {name: [] for name in pipes}, {name: self.flock(planes) for name in pipes}
            for _, name in itertools.product(range(TURNS), pipes):  # in turns, so that all meet the same noise
                times[name] += map(pipes[name].round_trip, itertools.islice(flocks[name], requests))
            for name in pipes:
                rows[name] += f" {1e6 * median(times[name]):,.0f} |"
        for name, pipe in pipes.items():
            pipe.close()
            print(rows[name])

    def busy(self):
        """16 planes at 50 Hz, while `train` runs again and again."""
        model, finished = shutil.copytree(self.model, self.folder / "busy"), threading.Event()

        def retrain():
            for seed in range(1, 7):
                subprocess.run(
                    [*CLI, "train", "--data", self.lap_folder, "--model", model, "--seed", str(seed)],
                    stdout=subprocess.DEVNULL,
                    check=True,
                )
            finished.set()

        serve = Pipe(*CLI, "serve", "--model", model)
        serve.receive()
        threading.Thread(target=retrain).start()
        times, models = [], set()
        for obs in itertools.takewhile(lambda _: not finished.wait(0.02), self.flock(16)):
            times.append(1e3 * serve.round_trip(obs))
            models.add(serve.reply["model"])
        serve.close()
        middle, high, worst = np.percentile(times, [50, 99, 100])
        print(
            f"{len(times):,} requests, {len(models) - 1} reloads: "
            f"median {middle:.2f} ms, 99th percentile {high:.2f}, worst {worst:.1f}"
        )

    def training(self):
        def milestones():
            pipe = Pipe(
                *CLI, "train", "--data", self.lap_folder, "--model", tempfile.mkdtemp(dir=self.folder), "--stdio"
            )
            checkpoints = []
            while (kind := pipe.receive()["type"]) != "done":
                checkpoints += [time.perf_counter() - pipe.began] * (kind == "checkpoint")
            pipe.close()
            return *checkpoints[:2], time.perf_counter() - pipe.began

        def stopping(after):
            pipe = Pipe(
                *CLI, "train", "--data", self.lap_folder, "--model", tempfile.mkdtemp(dir=self.folder), "--stdio"
            )
            time.sleep(after)
            start = time.perf_counter()
            pipe.close()
            return time.perf_counter() - start

        runs = [(timed(sys.executable, "-c", "import keras")[0], *milestones()) for _ in range(3)]
        keras, first, second, end = np.median(runs, axis=0)
        print(f"import keras {keras:.1f} s; checkpoints at {first:.1f} and {second:.1f} s; done {end:.1f} s")
        print(f"Slowest of 8 stops spread over a run: {max(map(stopping, np.linspace(0, end, 8))):.2f} s")
        spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count())]
        print(f"Beside a busy process on each core: done {milestones()[-1]:.1f} s")
        for spinner in spinners:
            spinner.kill()

        record(WORLDS["free"], self.folder / "free")
        hour = record(World(), self.folder / "new", laps=66)
        for number in range(5000):
            flight, part = hour[number % len(hour)], slice(number // len(hour) * 30, number // len(hour) * 30 + 400)
            write_flight(self.folder / "pieces" / f"{number}.flight", piece_of(flight, part))
        folders = [self.lap_folder, self.folder / "free", self.hours(1), self.hours(10), self.folder / "pieces"]
        for data in folders:
            row(f"train: {data.name}", *CLI, "train", "--data", data)
        np.savez(self.folder / "lap.npz", obs=self.lap.obs, actions=FLIGHT.nearest_actions(self.lap.controls))
        for name, python in self.pythons.items():
            row(f"{name}: lap", python, peers.__file__, "train", name, self.folder / "lap.npz")

    def commands(self):
        frames = np.hstack([self.lap.obs, self.lap.controls])
        for name, copies in [("lap.csv", 1), ("hour.csv", 66)]:
            header = ",".join(FLIGHT.feature_names + FLIGHT.control_names)
            np.savetxt(self.folder / name, np.tile(frames, (copies, 1)), "%.7g", ",", header=header, comments="")
        row("--help", *CLI, "--help", repeats=7)
        row("a usage error", *CLI, "train", repeats=7)
        row("train: nothing new", *CLI, "train", "--data", self.lap_folder, "--model", self.model, repeats=7)
        for data in [self.lap_folder, self.hours(1), self.folder / "lap.csv", self.folder / "hour.csv"]:
            row(f"inspect: {data.name}", *CLI, "inspect", "--data", data, repeats=3)
        for data in [self.lap_folder, self.hours(1)]:
            model = self.folder / f"for {data.name}"
            timed(*CLI, "train", "--data", data, "--model", model)
            row(f"export ONNX: {data.name}", *CLI, "export", "--model", model, "--out", f"{model}.onnx")
        row("demo", *CLI, "demo", "--out", self.folder / "demo")


def row(name, *command, repeats=1):
    seconds, megabytes = np.median([timed(*command) for _ in range(repeats)], axis=0)
    print(f"| {name} | {seconds:.2f} s | {megabytes:,.0f} MB |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=["serving", "busy", "training", "commands"])
    parser.add_argument("--peers", metavar="PYTHON")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)  # the peers leave logs behind
        bench = Bench(Path(folder), args.peers)
        for part in args.parts:
            print(f"\n{part}", flush=True)
            getattr(bench, part)()


if __name__ == "__main__":
    main()
