"""Getting this process ready to learn beside a running game."""

import ctypes
import functools
import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from mockingbird_ml.problems import Problem
from mockingbird_ml.training.memory import require_memory

BELOW_NORMAL_PRIORITY_CLASS = 0x4000
XSTATE_MASK_AVX = 4
UNUSED_BY_US = ("matplotlib", "pandas", "scipy.signal", "sklearn")


def lower_priority() -> None:
    """Call it before starting threads: on Linux they take their priority from the one that starts them."""
    if sys.platform == "win32":
        this_process = ctypes.c_void_p(-1)
        ctypes.windll.kernel32.SetPriorityClass(this_process, BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(5)  # a quarter of a core that a busy thread wants too


@functools.cache
def load_keras() -> tuple[Any, Any]:
    """Keras and TensorFlow, on one CPU thread whatever the player's own settings. It takes seconds, and is noisy."""
    require_memory()
    if _lacks_avx():
        raise Problem(
            "no_avx", "Training needs a processor with AVX, and this one has none. Train on a newer computer."
        )
    os.environ.update(
        KERAS_BACKEND="tensorflow",
        KERAS_HOME=os.devnull,  # so that no keras.json is read or written
        CUDA_VISIBLE_DEVICES="-1",
        TF_CPP_MIN_LOG_LEVEL="3",
        TF_ENABLE_ONEDNN_OPTS="0",
        # One thread is the fastest for networks this small, repeats exactly, and leaves the other cores to the game.
        TF_NUM_INTRAOP_THREADS="1",
        TF_NUM_INTEROP_THREADS="1",
    )
    try:
        with _in_haste():
            import keras
            import tensorflow
    except (ImportError, OSError) as error:
        raise Problem(
            "no_tensorflow",
            f"The trainer could not load TensorFlow ({str(error).strip().splitlines()[0][:200]}). Reinstall the game, "
            "or verify its files, and check that a virus scanner has not removed any.",
        ) from None
    return keras, tensorflow


def _lacks_avx() -> bool:
    """TensorFlow for x86 dies without it, as it loads."""
    if platform.machine() not in ("x86_64", "AMD64"):
        return False
    if sys.platform == "win32":
        return not ctypes.windll.kernel32.GetEnabledXStateFeatures() & XSTATE_MASK_AVX
    with suppress(OSError):
        return b"avx" not in Path("/proc/cpuinfo").read_bytes().split()
    return False


@contextmanager
def _in_haste() -> Iterator[None]:
    """Hide what Keras would load only because it is installed, and collect no garbage meanwhile.

    Hiding saves 1.0 s of CPU time and 60 MB, and not collecting 0.4 s, which leaves 2.8 s for the import (medians of
    four alternating runs, with matplotlib and SciPy installed, and without pandas and scikit-learn).
    """
    hidden = [name for name in UNUSED_BY_US if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        for name in hidden:
            del sys.modules[name]
