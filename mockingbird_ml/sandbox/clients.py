"""Runs `train --stdio`, `serve` and the like as child processes, as a game would."""

import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, Self

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats
from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol.frames import FrameReader, Message, pack, unpack

_PROGRAM = [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-m", "mockingbird_ml"]
_SECONDS_TO_END = 20


class Child:
    """A Mockingbird command and its pipe. Threads start it and do all its I/O, so only `receive` and `wait` block.

    However the command ends, its last message is an `error` with the code `ended`.
    """

    def __init__(self, *arguments: str | Path) -> None:
        self._arguments = [str(argument) for argument in arguments]
        self._inbox: SimpleQueue[Message] = SimpleQueue()
        self._outbox: SimpleQueue[Message | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def send(self, message: Message) -> None:
        self._outbox.put(message)

    def poll(self) -> list[Message]:
        """The messages that have arrived."""
        messages = []
        with suppress(Empty):
            while True:
                messages.append(self._inbox.get_nowait())
        return messages

    def receive(self) -> Message:
        """Wait for the next message. An `error` is raised as a Problem."""
        message = self._inbox.get()
        if message["type"] == "error":
            if message["code"] == "ended":
                self._inbox.put(message)  # so that asking again fails again, and never hangs
            raise Problem(message["code"], message["message"])
        return message

    def close(self) -> None:
        """Close the command's stdin, which asks it to save and end."""
        self._outbox.put(None)

    def wait(self) -> None:
        self.close()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.wait()

    def _run(self) -> None:
        try:
            why = self._converse()
        except (OSError, Problem) as error:
            why = str(error)
        message = f"`mockingbird {self._arguments[0]}` has ended. {why}"
        self._inbox.put({"type": "error", "code": "ended", "message": message})

    def _converse(self) -> str:
        """Pass messages until the command ends, and return its last words."""
        command, pipe = [*_PROGRAM, *self._arguments], subprocess.PIPE
        with tempfile.TemporaryFile() as stderr:
            with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr, bufsize=0) as process:
                assert process.stdin
                assert process.stdout
                threading.Thread(target=self._write, args=(process, process.stdin), daemon=True).start()
                reader = FrameReader()
                while data := process.stdout.read(2**16):
                    reader.feed(data)
                    while (body := reader.next_body()) is not None:
                        self._inbox.put(unpack(body))
            stderr.seek(0)
            last_lines = stderr.read().decode(errors="replace").splitlines()[-1:]
        return "".join(last_lines) or f"Its exit status was {process.returncode}. Try again."

    def _write(self, process: subprocess.Popen[bytes], stdin: IO[bytes]) -> None:
        # The reader reports a command that has gone, so a failure to write needs no second report.
        with suppress(OSError, ValueError), stdin:
            for message in iter(self._outbox.get, None):
                stdin.write(pack(message))
        try:
            process.wait(_SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            process.kill()


def train(data: Path, model: Path, *options: str, on_event: Callable[[Message], None] | None = None) -> list[Message]:
    """Train to the end, and return the trainer's events, of which `done` is the last."""
    events: list[Message] = []
    with Child("train", "--data", data, "--model", model, "--stdio", *options) as trainer:
        while not events or events[-1]["type"] != "done":
            events.append(trainer.receive())
            if on_event:
                on_event(events[-1])
    return events


def act(obs: Floats, **extras: Any) -> Message:
    return {"type": "act", "obs": np.asarray(obs, FLOAT32).tobytes(), "controls": "sampled", **extras}


def controls_in(reply: Message, rows: int) -> Floats:
    return np.frombuffer(reply["controls"], FLOAT32).reshape(rows, -1)


class Service(Child):
    """`serve` as a function from observations to controls, for the judge. `extras` go into every request."""

    def __init__(self, model: Path, *options: str, **extras: Any) -> None:
        super().__init__("serve", "--model", model, *options)
        self._extras = extras
        self.ready = self.receive()

    def __call__(self, obs: Floats) -> Floats:
        self.send(act(obs, **self._extras))
        return controls_in(self.receive(), len(obs))
