"""Ends a long job's process promptly, with one last event, whatever the job and the parent are doing."""

import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol.frames import Message, unpack
from mockingbird_ml.protocol.stdio import Pipe, complain, error_message

SECONDS_TO_SAVE = 0.5
"""After a stop. Files are written whole or not at all, so ending in the middle of anything is safe."""
NAPS, NAP_SECONDS = 10, 0.02
"""Then it leaves, even if the last event cannot be sent because the parent has stopped reading."""


class Supervisor:
    """`stop` is set by Ctrl-C, by SIGTERM and by the pipe. The job should then save and return."""

    def __init__(self, show: Callable[[Message], None]) -> None:
        self.stop = threading.Event()
        self._show, self._speaking = show, threading.Lock()
        self._failure: Problem | None = None
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: self.stop.set())

    def tell(self, event: Message) -> None:
        with self._speaking:
            self._show(event)

    def run(self, job: Callable[[], Message], stopped: Callable[[], Message], pipe: Pipe | None) -> NoReturn:
        """The last event is the job's, or that of `stopped` if the job is slow to heed a stop."""
        threading.Thread(target=self._enforce_stop, args=[stopped], daemon=True).start()
        if pipe:
            threading.Thread(target=self._listen, args=[pipe], daemon=True).start()
        self._end(job())

    def fail(self, problem: Problem) -> NoReturn:
        self._failure = problem
        self._end(error_message(problem))

    def _listen(self, pipe: Pipe) -> None:
        try:
            for body in pipe.bodies():
                with suppress(Problem):
                    if unpack(body).get("type") == "stop":
                        break
        except Problem as problem:
            self._failure = problem
        self.stop.set()

    def _enforce_stop(self, stopped: Callable[[], Message]) -> None:
        self.stop.wait()
        time.sleep(SECONDS_TO_SAVE)
        threading.Thread(target=lambda: self._end(stopped()), daemon=True).start()
        # Loading a library holds up every thread, which could use up one long sleep before the event had its turn.
        for _ in range(NAPS):
            time.sleep(NAP_SECONDS)
        self._leave()

    def _end(self, last: Message) -> NoReturn:
        with self._speaking:
            self._show(error_message(self._failure) if self._failure else last)
            if self._failure:
                complain(str(self._failure))
            self._leave()

    def _leave(self) -> NoReturn:
        """At once: TensorFlow is slow to wind down, and another thread may be deep inside it."""
        os._exit(1 if self._failure else 0)
