"""What the faults share: sound files to spoil, and a game that keeps asking while they do."""

import shutil
import threading
import time
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from mockingbird_ml.sandbox.flappy.birds import Birds
from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.world import WORLDS
from mockingbird_ml.store.checkpoints import checkpoint_files
from mockingbird_ml.store.pilot_file import read_pilot
from tests.processes import PATIENCE, Child, run
from tests.unity import toolchain


class Stock:
    """A scripted lap, and models made by the real commands. Each is made when first wanted; spoil only copies."""

    training_seconds = 12.0
    """Roughly, until one has been timed. It says only when kills land."""

    def __init__(self, folder, trained=None):
        """`trained` is that lap's model, if there is one already."""
        self.folder, self.data = folder, folder / "lap"
        if trained:
            self.trained = trained
        self.lap = record(WORLDS["lap"], self.data, seed=1)[0]
        self.log = self.data / self.lap.name
        self.planes = self.lap.obs[::150][:16]

    @cached_property
    def trained(self):
        began = time.monotonic()
        run("train", "--data", self.data, "--model", self.folder / "trained").check_returncode()
        self.training_seconds = time.monotonic() - began
        return self.folder / "trained"

    @cached_property
    def table(self):
        return self._practised("table")

    @cached_property
    def network(self):
        return self._practised("network")

    @cached_property
    def runner(self):
        """The C# tests' executable."""
        (self.folder / "csharp").mkdir()
        return toolchain.build(self.folder / "csharp")

    def _practised(self, method):
        with Practice(self.folder / method, method) as practice:
            practice.receive()
            practice.play(60)
            assert practice.close()[0] == 0
        return self.folder / method


class Practice(Child):
    """`practice`, with Flappy Bird to play."""

    BIRDS = 128

    def __init__(self, model, method, seed=0, **options):
        super().__init__(*practice_arguments(model, method), **options)
        self._birds = Birds(self.BIRDS, seed)
        self._rewards, self._died = np.zeros(self.BIRDS), np.zeros(self.BIRDS, bool)

    def play(self, ticks=1):
        """The last reply. It stops at any that is not `actions`."""
        for _ in range(ticks):
            obs, ended = self._birds.observe().tobytes(), self._died.astype(int).tolist()
            self.send(type="step", obs=obs, rewards=self._rewards.tolist(), ended=ended)
            reply = self.receive()
            if reply is None or reply["type"] != "actions":
                break
            self._rewards, self._died = self._birds.step(np.array(reply["actions"]))
            self._birds.hatch(self._died)
        return reply


def practice_arguments(model, method):
    """A coarse table sits short exams, so it publishes within seconds."""
    coarse = ["--widths", "3,6"] if method == "table" else []
    return ["practice", "--game", "flappy", "--model", model, "--method", method, *coarse]


class Traffic:
    """What a game has heard from `serve`."""

    def __init__(self):
        self.models, self.failures = [], []  # the number in each good reply, and every other reply

    def wait_for(self, model):
        """Until a request sent from now on is answered by that model."""
        heard = len(self.models) + 1
        wait_until(lambda: self.failures or (len(self.models) > heard and self.models[-1] == model))
        assert not self.failures, self.failures[0]


@contextmanager
def traffic(model, obs):
    """Ask `serve` about `obs` 50 times a second. Once there is a model, no request may fail."""
    heard, over = Traffic(), threading.Event()

    def keep_asking():
        while not over.wait(0.02) and not heard.failures:
            reply = service.act(obs, id=len(heard.models))
            if reply and reply.get("code") == "no_model" and not (first_model or heard.models):
                continue
            if reply and reply["id"] == len(heard.models) and len(reply.get("actions", ())) == len(obs):
                heard.models.append(reply["model"])
            else:
                heard.failures.append(reply)

    with Child("serve", "--model", model) as service:
        first_model = service.receive()["model"]
        game = threading.Thread(target=keep_asking)
        game.start()
        try:
            yield heard
        finally:
            over.set()
            game.join()
        assert not heard.failures, heard.failures[0]
        assert service.close()[0] == 0


def wait_until(condition, pause=0.01):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it hangs"
        time.sleep(pause)


def copy_of(folder, place):
    return shutil.copytree(folder, place)


def newest_file(model):
    return checkpoint_files(model)[0][1]


def newest_number(model):
    """Having checked that every checkpoint in the folder opens."""
    files = checkpoint_files(model)
    assert all(read_pilot(path) for _, path in files)
    return files[0][0] if files else 0


def is_sentence(text):
    return isinstance(text, str) and text.strip().endswith(".") and len(text) < 2000 and "Traceback" not in text
