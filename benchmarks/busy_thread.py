"""Stands for a game thread that never rests: frames of 10 ms of work until stdin closes. Then it sends their times."""

import select
import sys
import time

import msgpack

WORK = 0.01

frames = []
while not select.select([sys.stdin], [], [], 0)[0]:
    start, worked = time.perf_counter(), time.process_time() + WORK
    while time.process_time() < worked:
        pass
    frames.append(time.perf_counter() - start)
body = msgpack.packb(frames)
sys.stdout.buffer.write(len(body).to_bytes(4, "little") + body)
