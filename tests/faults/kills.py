"""`train` and `practice`, killed at random moments while `serve` answers from the same folder."""

import random
import subprocess
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import msgpack

from mockingbird_ml.practice import session
from mockingbird_ml.runtime.record import TrainingRecord
from mockingbird_ml.sandbox.flappy.birds import Birds
from mockingbird_ml.store import model_folder
from mockingbird_ml.store.archive import read_archive
from mockingbird_ml.store.checkpoints import publish
from mockingbird_ml.store.pilot_file import read_pilot
from tests.faults.rig import Practice, copy_of, newest_file, newest_number, traffic, wait_until
from tests.processes import PATIENCE, Child

MOMENTS = ("by the clock", "at work", "at a write")
"""Most of a short run is its start-up, so the clock alone would seldom hit the moments that matter."""


def train_kills(stock, folder, size, seed):
    """First training and retraining take turns. Each must end with the very pilot that an unbroken run makes."""
    rng, counts = random.Random(seed), Counter()
    unbroken = _policy(stock.trained)
    while counts["kills"] < size:
        model = folder / f"model-{counts['trainings finished']}"
        if counts["trainings finished"] % 2:
            publish(model, replace(read_pilot(newest_file(stock.trained)), record=TrainingRecord()))
        with traffic(model, stock.planes) as game:
            finished = False
            while not finished:
                moment = MOMENTS[(counts["kills"] + 1) % 3] if counts["kills"] < size else None
                finished = _train_once(stock, model, moment, rng, counts)
            game.wait_for(newest_number(model))
        assert _policy(model) == unbroken
        assert not list(model.glob("*.partial"))
        counts.update({"trainings finished": 1, "requests": len(game.models)})
    return dict(counts)


def _train_once(stock, model, moment, rng, counts):
    """Whether it reached its end."""
    resume, before, parts = model / "training.resume", newest_number(model), _parts(model)
    saved = read_archive(resume, model_folder.RESUME_FORMAT)["progress"]["step"] if resume.exists() else None
    events = []
    with Child("train", "--data", stock.data, "--model", model, "--stdio") as trainer:
        listener = threading.Thread(target=lambda: events.extend(iter(trainer.receive, None)))
        listener.start()

        def said(words):
            return [event["message"] for event in events if event.get("message", "").startswith(words)]

        if moment in ("at work", "at a write"):
            wait_until(lambda: said(("Resuming", "Teaching")) or not listener.is_alive())
        if moment == "at a write":
            _wait_for_a_write(model, listener.is_alive)
        else:
            listener.join(moment and rng.uniform(0, stock.training_seconds / (8 if moment == "at work" else 1)))
        trainer.process.kill()
        listener.join()
        trainer.wait()

    assert all(event["type"] != "error" for event in events), events[-1]
    assert newest_number(model) >= max([before, *(event.get("model") or 0 for event in events)])
    if saved is not None and said("Teaching"):
        assert said("Resuming") == [f"Resuming from step {saved:,}"]
        counts["runs resumed"] += 1
    if events and events[-1]["type"] == "done":
        return True
    assert moment, events
    counts.update({"kills": 1, "kills that left half a file": int(bool(_parts(model) - parts))})
    return False


def practice_kills(stock, folder, size, seed):
    """A quarter of the kills are of the network. Each run must start from the last whole save."""
    rng, counts = random.Random(seed), Counter()
    for method, kills in (("network", size // 4), ("table", size - size // 4)):
        if not kills:
            continue
        model = copy_of(getattr(stock, method), folder / method)
        with traffic(model, Birds(16, seed).observe()) as game:
            seconds, goal = _practise_once(model, method, None, 0, rng, counts), counts["kills"] + kills
            while counts["kills"] < goal:
                _practise_once(model, method, MOMENTS[(counts["kills"] + 2) % 3], seconds, rng, counts)
            _practise_once(model, method, None, 0, rng, counts)
            game.wait_for(newest_number(model))
        # Half a checkpoint lies there until the next is written over it, which may take many runs.
        assert {name for name, _ in _parts(model)} <= {f"{newest_number(model) + 1:06}.pilot.partial"}
        counts.update({"requests": len(game.models), "reloads": len(set(game.models)) - 1})
    return dict(counts)


def _practise_once(model, method, moment, seconds, rng, counts):
    """Play a little, and close stdin. Returns the seconds that it took."""
    saved, before, parts = _saved_steps(model), newest_number(model), _parts(model)
    ticks, replies, began = rng.randint(20, 300), [], time.monotonic()
    with Practice(model, method, rng.randrange(2**32)) as practice:

        def play():
            with suppress(BrokenPipeError), practice.process.stdin:
                replies.append(practice.receive())
                while replies[-1] and len(replies) <= ticks:
                    replies.append(practice.play())

        player = threading.Thread(target=play)
        player.start()
        if moment == "at work":
            tick = rng.randrange(ticks)
            wait_until(lambda: len(replies) > tick or not player.is_alive())
        elif moment == "at a write":
            wait_until(lambda: len(replies) > 1 or not player.is_alive())
            _wait_for_a_write(model, lambda: practice.process.poll() is None)
        else:
            with suppress(subprocess.TimeoutExpired):
                practice.process.wait(rng.uniform(0, seconds) if moment else PATIENCE)
        practice.process.kill()
        player.join()
        status, stderr = practice.wait()

    heard = [reply for reply in replies if reply]
    assert status in (0, -9 if moment else 0) and all(reply["type"] != "error" for reply in heard), stderr
    assert newest_number(model) >= max([before, *(reply["model"] for reply in heard)])
    assert _saved_steps(model) >= (saved if status else heard[-1]["steps"])
    if heard:
        assert (heard[0]["steps"], heard[0]["model"]) == (saved, before)
        counts["runs resumed"] += 1
    if status:
        counts.update({"kills": 1, "kills that left half a file": int(bool(_parts(model) - parts))})
    return time.monotonic() - began


def _saved_steps(model):
    (resume,) = model.glob("*.resume")
    return read_archive(resume, session.RESUME_FORMAT)["counts"][0]


def _wait_for_a_write(model, is_running):
    """On a busy machine it may be over before it is seen, and then the kill comes just after it."""
    before = _stamps(model, "*")
    wait_until(lambda: _stamps(model, "*") - before or not is_running(), pause=0.0005)


def _parts(model):
    """The files that are being written, or that a kill left so."""
    return _stamps(model, "*.partial")


def _stamps(model, pattern):
    stamps = set()
    for path in model.glob(pattern):
        with suppress(FileNotFoundError):
            stamps.add((path.name, path.stat().st_mtime_ns))
    return stamps


def _policy(model):
    return msgpack.unpackb(msgpack.unpackb(newest_file(model).read_bytes())["contents"])["policy"]
