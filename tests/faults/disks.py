"""Folders that fill up, refuse, vanish or change under the program's hands."""

import io
import os
import random
import resource
import shutil
import subprocess
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from unittest.mock import patch

import msgpack
import numpy as np

from mockingbird_ml.recordings import read_recordings
from mockingbird_ml.store.checkpoints import publish
from mockingbird_ml.store.pilot_file import read_pilot
from tests import processes
from tests.faults.rig import Practice, copy_of, is_sentence, newest_file, newest_number, traffic
from tests.processes import run


def full_disks(stock, folder, size, seed):
    """Retraining and practice take turns with too little room. When there is room again, they carry on."""
    rng, counts = random.Random(seed), Counter()
    for turn in range(size):
        sound, work, obs = [(stock.trained, _retrain, stock.planes), (stock.table, _practise, np.zeros((4, 4)))][
            turn % 2
        ]
        with _disk(folder / f"disk-{turn}") as disk:
            model = copy_of(sound, disk / "model")
            before, room = _contents(model), rng.randrange(newest_file(model).stat().st_size // 3)
            with traffic(model, obs) as game:
                with _leaving(room, disk) as options:
                    _refused(work(stock, model, **options), "is full", model)
                assert _contents(model) == before
                assert work(stock, model) == (0, "")
                game.wait_for(newest_number(model))
            counts["on a real full disk" if disk.is_mount() else "under a limit on file size"] += 1
    return dict(counts)


def read_only_folders(stock, folder, size, seed):
    """A model folder that cannot be written is refused and still served. Logs that cannot be read are named."""
    rng, counts = random.Random(seed), Counter()
    for turn in range(size):
        model, data = copy_of(stock.trained, folder / f"model-{turn}"), copy_of(stock.data, folder / f"data-{turn}")
        if rng.random() < 0.5:
            (model / "training.lock").unlink()
        before = _contents(model)
        with _permissions_binding():
            with _mode(0o555, model, *model.iterdir()), traffic(model, stock.planes) as game:
                _refused(_retrain(stock, model), "Cannot write", model)
                _refused(_retrain(stock, model / "new"), "Cannot write", model)
                _refused(_practise(stock, model / "new"), "Cannot write", model)
                game.wait_for(newest_number(model))
            for hidden, mode, given in [
                (data / stock.log.name, 0, data),
                (data, 0o444, data),  # its files can be listed, but not opened
                (data, 0, data / stock.log.name),
                (data, 0, data),
            ]:
                with _mode(mode, hidden):
                    done = run("train", "--data", given)
                _refused((done.returncode, done.stderr), "cannot be read", data)
        assert _contents(model) == before
        counts.update({"refusals to write": 3, "refusals to read": 4})
    return dict(counts)


def changing_models(stock, folder, size, seed):
    """The model folder is deleted, swapped or spoiled while `serve` answers. Each time, the next pilot is found."""
    rng, counts = random.Random(seed), Counter()
    model, pilot = copy_of(stock.trained, folder / "model"), read_pilot(newest_file(stock.trained))
    whole = newest_file(model).read_bytes()

    def deleted():
        shutil.rmtree(model)

    def swapped():
        (folder / "next").mkdir()
        (folder / "next" / f"{rng.randrange(10, 10**6)}.pilot").write_bytes(whole)
        model.rename(folder / "last")
        (folder / "next").rename(model)
        shutil.rmtree(folder / "last")
        game.wait_for(newest_number(model))

    def replaced_by_a_file():
        deleted()
        model.touch()
        time.sleep(0.15)
        model.unlink()

    def copied_in_slowly():
        number, cut = newest_number(model) + 1, rng.randrange(len(whole))
        with (model / f"{number}.pilot").open("wb", buffering=0) as file:
            file.write(whole[:cut])
            time.sleep(0.15)
            file.write(whole[cut:])
        game.wait_for(number)

    changes = [deleted, swapped, replaced_by_a_file, copied_in_slowly]
    with traffic(model, stock.planes) as game:
        for turn in range(size):
            change = changes[turn % len(changes)]
            change()
            time.sleep(rng.uniform(0, 0.2))
            game.wait_for(publish(model, pilot))
            counts[change.__name__.replace("_", " ")] += 1
    return dict(counts) | {"requests": len(game.models)}


def growing_logs(stock, folder, size, seed):
    """A log is written in pieces that end anywhere, while others come and go. Every reading gets its true start."""
    rng, counts, whole = random.Random(seed), Counter(), stock.log.read_bytes()
    entries = msgpack.Unpacker(io.BytesIO(whole))
    ends = [entries.tell() for _ in entries]
    for turn in range(size):
        (data := folder / f"data-{turn}").mkdir()
        log, chunk = data / stock.log.name, rng.randrange(len(ends) // 2, len(ends) - 2)
        log.write_bytes(whole[: rng.randrange(len(whole) // 5, ends[chunk] // 2)])
        with _growing(log, whole[: ends[chunk]], 100, rng):
            for _ in range(200):
                recording = read_recordings(data, lambda sentence: None)[0]
                assert np.array_equal(recording.obs, stock.lap.obs[: len(recording.obs)])
                counts["readings"] += 1
        # This chunk is never finished, so what is learned does not depend on how soon training reads it.
        with _growing(log, written := whole[: ends[chunk + 1] - 1], 1, rng):
            run("train", "--data", data).check_returncode()
        assert log.read_bytes() == written
        assert newest_number(data / "model")
        counts["trainings"] += 1
    return dict(counts)


@contextmanager
def _growing(log, whole, most_at_once, rng):
    rest, over = whole[log.stat().st_size :], threading.Event()
    recorder = threading.Thread(target=_keep_writing, args=[log, rest, most_at_once, random.Random(rng.random()), over])
    recorder.start()
    try:
        yield
    finally:
        over.set()
        recorder.join()


def _keep_writing(log, rest, most_at_once, rng, over):
    unkept = log.with_name("unkept.flight")  # as when a game discards a flight that was too short
    with log.open("ab", buffering=0) as file:
        while not over.wait(0.001):
            size = rng.randint(1, most_at_once)
            file.write(rest[:size])
            rest = rest[size:]
            (unkept.unlink if unkept.exists() else unkept.touch)()
        file.write(rest)


def _retrain(stock, model, **options):
    done = run("train", "--data", stock.data, "--model", model, "--seed", 1, **options)
    return done.returncode, done.stderr


def _practise(stock, model, **options):
    with Practice(model, "table", **options) as practice:
        if practice.receive()["type"] == "ready":
            practice.play(5)
        return practice.close()


def _refused(ending, cause, place):
    status, stderr = ending
    assert status == 1 and is_sentence(stderr) and cause in stderr and str(place) in stderr, ending


def _contents(model):
    return {path.name: path.read_bytes() for path in model.iterdir() if path.suffix != ".lock"}


@contextmanager
def _disk(place):
    """A small disk of its own where this user may mount one, or else a plain folder."""
    place.mkdir()
    with suppress(FileNotFoundError):
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", place], capture_output=True)
    try:
        yield place
    finally:
        if place.is_mount():
            subprocess.run(["umount", place], check=True)


@contextmanager
def _leaving(room, disk):
    """Gives the options for a process that finds only so many bytes free."""
    if disk.is_mount():
        with (disk / "ballast").open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(disk).free - room)
        yield {}
        (disk / "ballast").unlink()
    else:
        yield {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))}


@contextmanager
def _mode(mode, *paths):
    before = [path.stat().st_mode for path in paths]
    for path in paths:
        path.chmod(mode)
    try:
        yield
    finally:
        for path, old in zip(paths, before, strict=True):
            path.chmod(old)


def _permissions_binding():
    """Root ignores permission bits, unless its children give up that power."""
    humble = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    return patch.object(processes, "PROGRAM", [*humble, *processes.PROGRAM])
