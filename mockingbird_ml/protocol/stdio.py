"""The only module that touches the standard streams' descriptors."""

import io
import os
import re
import select
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol.frames import FrameReader, Message, pack, unpack

STDERR_ALLOWANCE = 2000
"""Bytes of remarks. A Windows pipe that nobody reads takes 4,096 before it blocks, and a last sentence may follow."""
LONGEST_SENTENCE = 1500
PIPE_SIZE = 2**20
"""A request for thousands of planes then crosses in one piece."""
SECONDS_UNREAD = 3.0
"""Once stdin has closed, a parent that takes no reply for this long is no longer listening."""
CONTROL_CODES = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
"""What a terminal obeys: escapes, line breaks and changes of the writing direction."""


class Pipe:
    """The messages to and from the parent, on descriptors that nothing else knows of."""

    def __init__(self) -> None:
        self._in, self._out = os.dup(0), os.dup(1)
        if sys.platform == "win32":
            import msvcrt

            msvcrt.setmode(self._in, os.O_BINARY)
            msvcrt.setmode(self._out, os.O_BINARY)
        elif stat.S_ISFIFO(os.fstat(self._out).st_mode):
            os.set_blocking(self._out, False)  # a write that blocks would never see stdin close
        if sys.platform == "linux":
            import fcntl

            with suppress(OSError):  # not a pipe
                fcntl.fcntl(self._in, fcntl.F_SETPIPE_SZ, PIPE_SIZE)
        # Libraries print to descriptor 1. On Windows they also probe descriptor 0 as they load,
        # which hangs while another thread is reading the pipe behind it.
        _point_at_nothing(0)
        _point_at_nothing(1)

    def bodies(self) -> Iterator[bytes]:
        """Until stdin closes. Raises Problem at a length over the limit."""
        reader, source, space = FrameReader(), io.FileIO(self._in, closefd=False), memoryview(bytearray(PIPE_SIZE))
        while count := source.readinto(space):
            reader.feed(space[:count])
            while (body := reader.next_body()) is not None:
                yield body

    def send(self, message: Message) -> None:
        """A parent that has gone is no error: its end of stdin closes too, and that ends the program."""
        data = pack(message)
        try:
            while data:
                try:
                    data = data[os.write(self._out, data) :]
                except BlockingIOError:
                    self._wait_for_room()
        except OSError:
            pass

    def hang_up(self) -> None:
        """From now on stdin seems closed, and replies go nowhere. A read or write that a signal broke into ends too."""
        for descriptor in (self._in, self._out):
            os.dup(descriptor)  # kept open, so that the parent sees the pipes close only when the process has ended
            _point_at_nothing(descriptor)

    def _wait_for_room(self) -> None:
        """For as long as stdin is open. After that, replies that nobody takes are dropped, so that we can end."""
        if sys.platform != "win32":
            events = select.poll()
            events.register(self._in, select.POLLHUP)
            events.register(self._out, select.POLLOUT)
            events.poll()
            if not select.select([], [self._out], [], SECONDS_UNREAD)[1]:
                _point_at_nothing(self._out)

    def answer_each(self, answer: Callable[[Message], Message], until: Callable[[], bool] | None = None) -> None:
        """Give each request one reply, until stdin closes or `until` holds. A Problem becomes an `error` reply."""
        try:
            for body in self.bodies():
                request: Message = {}
                try:
                    request = unpack(body)
                    reply = answer(request)
                except Problem as problem:
                    reply = error_message(problem)
                if "id" in request:
                    reply["id"] = request["id"]
                self.send(reply)
                if until and until():
                    return
        except Problem as problem:
            self.send(error_message(problem))
            raise


class Remarks:
    """Writes to stderr, but never so much that a parent which doesn't read it would block us."""

    def __init__(self) -> None:
        self._allowance = STDERR_ALLOWANCE

    def add(self, sentence: str) -> bool:
        """Whether there was room for it."""
        self._allowance -= len(sentence.encode(errors="backslashreplace")) + 2
        if self._allowance >= 0:
            complain(sentence)
        return self._allowance >= 0


def error_message(problem: Problem) -> Message:
    return {"type": "error", "code": problem.code, "message": str(problem)}


def printable(line: str) -> str:
    """Names come from other people's files, and must not steer the terminal."""
    return CONTROL_CODES.sub("?", line)


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), flush=True)


def complain(sentence: str) -> None:
    short = printable(sentence).encode(errors="backslashreplace")[:LONGEST_SENTENCE].decode(errors="ignore")
    with suppress(OSError):
        print(short, file=sys.stderr, flush=True)


def use_utf8() -> None:
    """Windows would otherwise write a pipe in its legacy code page."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]


@contextmanager
def hushed_stderr() -> Iterator[None]:
    """Drop what native libraries write to stderr, which no setting of theirs fully stops."""
    real = os.dup(2)
    _point_at_nothing(2)
    try:
        yield
    finally:
        os.dup2(real, 2)
        os.close(real)


def _point_at_nothing(descriptor: int) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, descriptor)
    os.close(nothing)
