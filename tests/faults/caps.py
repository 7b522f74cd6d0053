"""Tries many inputs in a child process, whose memory and CPU time are capped."""

import multiprocessing
import os
import random
import resource
import signal
import traceback
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple
from unittest.mock import patch

import psutil

from mockingbird_ml.problems import Problem
from tests.faults.rig import is_sentence


class Caps(NamedTuple):
    """They are far above what any input takes, so that only a hang or a runaway meets them, on any machine."""

    memory: int  # bytes of address space, beyond what the child has when it starts
    seconds: float  # of CPU time for one input


FLYING, TRAINING = Caps(512 * 2**20, 20), Caps(2 * 2**30, 120)


def try_capped(shares, caps, stock, folder, size, seed):
    """Counts by kind and outcome. `shares` says how often each kind of input comes.

    A kind takes the stock, a folder and a generator, and gives a function that tries one input. That may raise a
    Problem, or return counts of its own.
    """
    one_thread = patch.dict(os.environ, OPENBLAS_NUM_THREADS="1")  # as the commands have it
    with one_thread, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        counts, failures = child.submit(_try_all, shares, caps, stock, folder, size, seed).result()
    assert not failures, "\n".join(failures.values())
    return dict(sorted(counts.items()))


def _try_all(shares, caps, stock, folder, size, seed):
    rng, counts, failures = random.Random(seed), Counter(), {}
    attempts = {kind.__name__: kind(stock, folder / kind.__name__, rng) for kind in shares}
    most = psutil.Process().memory_info().vms + caps.memory
    resource.setrlimit(resource.RLIMIT_AS, (most, most))
    signal.signal(signal.SIGPROF, _too_slow)
    warnings.simplefilter("error", RuntimeWarning)  # NumPy's would reach the player's stderr
    for number, name in enumerate(rng.choices(list(attempts), shares.values(), k=size)):
        rng.seed(f"{seed} {number}")  # so that no input depends on what became of those before it
        signal.setitimer(signal.ITIMER_PROF, caps.seconds)
        try:
            counts.update(attempts[name]() or [f"{name} used"])
        except Problem as problem:
            assert is_sentence(str(problem)), problem
            counts[f"{name} refused"] += 1
        except (Exception, TooSlow) as error:
            where = type(error), traceback.extract_tb(error.__traceback__)[-1][:2]
            failures.setdefault(where, f"{name}, input {number}: {traceback.format_exc(-3)}")
        left, _ = signal.setitimer(signal.ITIMER_PROF, 0)
        counts["most CPU seconds for one"] = max(counts["most CPU seconds for one"], round(caps.seconds - left, 1))
    return counts, failures


class TooSlow(BaseException):
    """No handler in the program can take it for bad input."""


def _too_slow(*_):
    raise TooSlow
