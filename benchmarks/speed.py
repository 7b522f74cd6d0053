"""Times every command through a real process, with the peers in the same run. It prints docs/performance.md's tables.

    python benchmarks/speed.py [serving] [busy] [training] [sizes] [commands] [--frozen PROGRAM]
                               [--imitation PYTHON] [--d3rlpy PYTHON]

Each PYTHON has that peer and msgpack installed. They need different releases of Gymnasium, so they cannot share one.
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
    def __init__(self, folder, pythons, frozen):
        self.folder, self.lap_folder, self.model = folder, folder / "lap", folder / "model"
        [self.lap] = record(World(), self.lap_folder, seed=1)
        # Planes fly another lap than the one that was learned.
        [self.other_lap] = record(World(), folder / "other", seed=2)
        timed(*CLI, "train", "--data", self.lap_folder, "--model", self.model)
        self.pythons = {"keras": sys.executable} | {name: python for name, python in pythons.items() if python}
        self.programs = {"mockingbird": CLI} | ({"frozen": [frozen]} if frozen else {})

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
        commands = {name: [*program, "serve", "--model", self.model] for name, program in self.programs.items()}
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

    def trainer(self, data, model=None):
        """Into a copy of `model`, or an empty folder."""
        folder = tempfile.mkdtemp(dir=self.folder)
        if model:
            shutil.copytree(model, folder, dirs_exist_ok=True)
        return Pipe(*CLI, "train", "--data", data, "--model", folder, "--stdio")

    def training(self):
        def milestones(data=self.lap_folder, model=None):
            """Seconds to the first step of learning, to each checkpoint, and to the end."""
            pipe, steps, checkpoints = self.trainer(data, model), [], []
            while (event := pipe.receive())["type"] != "done":
                steps += [time.perf_counter() - pipe.began] * (event.get("message") == "Teaching the pilots")
                checkpoints += [time.perf_counter() - pipe.began] * (event["type"] == "checkpoint")
            pipe.close()
            return steps[0], *checkpoints, time.perf_counter() - pipe.began

        def stopping(after):
            pipe = self.trainer(self.lap_folder)
            time.sleep(after)
            start = time.perf_counter()
            pipe.close()
            return time.perf_counter() - start

        runs = [(timed(sys.executable, "-c", "import keras")[0], *milestones()) for _ in range(3)]
        keras, _, first, second, *_, end = np.median(runs, axis=0)
        print(f"import keras {keras:.1f} s; checkpoints at {first:.1f} and {second:.1f} s; done {end:.1f} s")
        print(f"Slowest of 6 stops spread over a run: {max(map(stopping, np.linspace(0, 0.9 * end, 6))):.2f} s")

        two_laps = shutil.copytree(self.lap_folder, self.folder / "two laps")
        write_flight(two_laps / "second.flight", self.other_lap)
        for name, model in [("afresh", None), ("after the first", self.model)]:
            runs = [milestones(two_laps, model) for _ in range(3)]
            learning, done = np.median([(run[-1] - run[0], run[-1]) for run in runs], axis=0)
            print(f"Two laps, {name}: done {done:.1f} s, of which {learning:.1f} s after the first steps")

        for name, work in [("alone", lambda: time.sleep(10)), ("beside `train`", milestones)]:
            game = [Pipe(sys.executable, Path(__file__).with_name("busy_thread.py")) for _ in range(os.cpu_count())]
            start = time.perf_counter()
            work()
            took = time.perf_counter() - start
            for thread in game:
                thread.process.stdin.close()
            frames = np.concatenate([thread.receive() for thread in game]) * 1e3
            mean, (high, worst) = frames.mean(), np.percentile(frames, [99, 100])
            print(f"Busy threads {name}, {took:.1f} s: frames of {mean:.1f} ms, 99% {high:.1f}, worst {worst:.1f}")

    def sizes(self):
        record(WORLDS["free"], self.folder / "free")
        hour = record(World(), self.folder / "new", laps=66)
        for number in range(5000):
            flight, part = hour[number % len(hour)], slice(number // len(hour) * 30, number // len(hour) * 30 + 400)
            write_flight(self.folder / "pieces" / f"{number}.flight", piece_of(flight, part))
        folders = [self.lap_folder, self.folder / "free", self.hours(1), self.hours(10), self.folder / "pieces"]
        for data in folders:
            row(f"train: {data.name}", *CLI, "train", "--data", data, "--model", tempfile.mkdtemp(dir=self.folder))
        for data in (self.lap_folder, self.hours(1)) if "frozen" in self.programs else ():
            model = tempfile.mkdtemp(dir=self.folder)
            row(f"frozen train: {data.name}", *self.programs["frozen"], "train", "--data", data, "--model", model)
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
    parser.add_argument("parts", nargs="*", default=["serving", "busy", "training", "sizes", "commands"])
    parser.add_argument("--frozen", type=os.path.abspath, metavar="PROGRAM")
    parser.add_argument("--imitation", type=os.path.abspath, metavar="PYTHON")
    parser.add_argument("--d3rlpy", type=os.path.abspath, metavar="PYTHON")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)  # the peers leave logs behind
        bench = Bench(Path(folder), {"imitation": args.imitation, "d3rlpy": args.d3rlpy}, args.frozen)
        for part in args.parts:
            print(f"\n{part}", flush=True)
            getattr(bench, part)()


if __name__ == "__main__":
    main()
