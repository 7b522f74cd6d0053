"""A game that dies, stops reading, or sends a byte at a time."""

import os
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil

from mockingbird_ml.protocol.frames import BYTE_ORDER_MARK
from tests.faults.rig import copy_of, newest_number, practice_arguments, wait_until
from tests.processes import PATIENCE, PROGRAM, Child, frame

DOOMED_GAME = """
import subprocess, sys, threading
child = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
requests = sys.stdin.buffer.read()
print(child.pid, flush=True)
child.stdout.read(4)
print("ready", flush=True)
threading.Thread(target=lambda: any(child.stdout.read(1000) is None for _ in range(100))).start()
child.stdin.write(requests)
child.stdin.flush()
threading.Event().wait()
"""
"""It reads some replies and then no more, so it may die while the program is starting, working, waiting or stuck."""


def parents(stock, folder, size, seed):
    """`size` rounds of every misdeed against every command."""
    rng, counts, slowest = random.Random(seed), Counter(), 0.0
    for turn in range(size):
        for misdeed in (dies, stops_reading, closes_the_replies, sends_byte_by_byte):
            for command in (_serve, _practice, _train):
                place = folder / f"{turn}-{misdeed.__name__}{command.__name__}"
                arguments, request = command(stock, place)
                slowest = max(slowest, misdeed(list(map(str, arguments)), request, rng))
                newest_number(place / "model")
                counts[misdeed.__name__.replace("_", " ")] += 1
    return dict(counts) | {"most seconds to end": round(slowest, 1)}


def _serve(stock, place):
    model = copy_of(stock.trained, place / "model")
    return ["serve", "--model", model], frame(type="act", obs=stock.planes[:4].tobytes(), probabilities=True)


def _practice(stock, place):
    step = frame(type="step", id="long" * 200, obs=bytes(16), rewards=[1], ended=[0])
    return practice_arguments(place / "model", "table"), step


def _train(stock, place):
    """The warnings about its empty logs are more than a pipe holds."""
    data = copy_of(stock.data, place)
    for number in range(400):
        (data / f"{number:0200}.flight").touch()
    return ["train", "--data", data, "--stdio"], frame(type="hello")


def dies(arguments, request, rng):
    command = [sys.executable, "-S", "-c", DOOMED_GAME, *PROGRAM, *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as game:
        game.stdin.write((request * rng.choice([3, 1000]))[: rng.choice([None, -5])])
        game.stdin.close()
        program = psutil.Process(int(game.stdout.readline()))
        if rng.random() < 0.8:
            game.stdout.readline()
        time.sleep(rng.uniform(0, 0.3))
        game.kill()
    began = time.monotonic()
    try:
        wait_until(lambda: _has_ended(program))
    finally:
        with suppress(psutil.NoSuchProcess):
            program.kill()
    return time.monotonic() - began


def stops_reading(arguments, request, rng):
    """It sends until the pipes are full, closes stdin, and waits."""
    with _unread(arguments) as program:
        os.set_blocking(program.stdin.fileno(), False)
        for _ in range(10):
            with suppress(BlockingIOError):
                for _ in range(rng.randint(100, 200)):
                    os.write(program.stdin.fileno(), request)
            time.sleep(0.1)
        return _close(program)


def closes_the_replies(arguments, request, rng):
    with _unread(arguments) as program:
        program.stdout.close()
        program.stdin.write(request * rng.randint(1, 200))
        return _close(program)


def sends_byte_by_byte(arguments, request, rng):
    is_train = arguments[0] == "train"
    with Child(*arguments) as program:
        assert program.receive()["type"] == "ready"
        for byte in BYTE_ORDER_MARK + request + (frame(type="stop") if is_train else request):
            program.write(bytes([byte]))
            time.sleep(rng.uniform(0, 0.0003))
        if is_train:
            # It ends with stdin still open. A game that is slow to take the warnings may never hear the `done`.
            assert all(event["type"] != "error" and event.get("stopped", True) for event in program.until())
        else:
            assert [program.receive()["type"] for _ in range(2)] == ["actions"] * 2
        return _close(program.process)


def _unread(arguments):
    program = subprocess.Popen([*PROGRAM, *arguments], **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE))
    assert program.stdout.read(4)
    return program


def _close(program):
    """The seconds from closing stdin to the program's end, which must be a quiet one."""
    program.stdin.close()
    began = time.monotonic()
    try:
        status = program.wait(PATIENCE)
    finally:
        program.kill()
    assert (status, program.stderr.read()) == (0, b"")
    return time.monotonic() - began


def _has_ended(program):
    try:
        return program.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
