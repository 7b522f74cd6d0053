"""Changes to msgpack data: to its bytes, to its structure, and to the numbers in its arrays."""

import copy

import msgpack
import numpy as np

from tests.recordings.test_fuzz import mangle


def array(dtype, shape, values=b""):
    return msgpack.ExtType(1, msgpack.packb([dtype, shape, values]))


RAW = "a place for bytes that no packer would write"
RAW_BYTES = [
    b"\xdd\xff\xff\xff\xff",  # a list, a map, a bin and an extension of 4 billion
    b"\xdf\xff\xff\xff\xff",
    b"\xc6\xff\xff\xff\xff",
    b"\xc9\xff\xff\xff\xff\x01",
    b"\xdd\x00\x02\x00\x00" * 1000,  # lists within lists, each of a length that is allowed
    b"\xdc\xff\xff" * 1000,
    *(b"\x91" * depth + b"\0" for depth in (400, 600, 1022, 1023, 5000)),
    b"\x81\xa1a" * 1000 + b"\0",
    b"\x81\x90\0",  # a list as a key
    b"\xa2\xff\xfe",  # not UTF-8
    b"\xd6\xff\0\0\0\0",  # a date
]
ODD_NUMBERS = [0, 1, -1, 2, 255, 2**24, 2**31 - 1, -(2**31)]
ODD_FLOATS = [0.0, -1.0, 1e-45, 1e-30, 1e12, -1e12, 1e30, 3e38, -3e38, float("inf"), float("nan")]
ODD_VALUES = [
    *(None, True, False, "", "network", "x" * 5000, b"", b"\0" * 100, [], {}, [[]], [None], [0.5], {"part": "table"}),
    *(*ODD_NUMBERS, *ODD_FLOATS, 2**64 - 1, -(2**63), 1e308, 5e-324, msgpack.ExtType(9, b"")),
    *(array("<f4", shape) for shape in ([0], [2**31], [2**20, 2**20], [0, 2**31], [2**31, 0], [2**62, 0])),
    *(array(dtype, shape, b"\1\0\0\0") for dtype in ("<f4", "<i4", "O") for shape in ([], [1], [1, 1], [-1])),
    *[RAW] * 8,
]
FAVOURED = {"policy": 20, "mind": 20, "envelope": 6}
"""The keys under which a number changes the most."""


def mutated(entries, rng):
    """msgpack values, one after another, with their bytes changed or with something else in some place."""
    if rng.random() < 0.25:
        return mangle(b"".join(map(msgpack.packb, entries)), rng)
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        entries = _with_a_change(entries, rng)
    return b"".join(map(msgpack.packb, entries)).replace(msgpack.packb(RAW), rng.choice(RAW_BYTES))


def _with_a_change(parent, rng):
    parent = copy.copy(parent)
    keys = list(parent) if isinstance(parent, dict) else range(len(parent))
    if not keys:
        return parent
    key = "policy" if "policy" in keys and rng.random() < 0.6 else rng.choice(keys)
    value, chance = parent[key], rng.random()
    if chance < 0.85 and isinstance(value, dict | list):
        parent[key] = _with_a_change(value, rng)
    elif chance < 0.7 and isinstance(value, msgpack.ExtType) and len(value.data) > 20:
        parent[key] = _changed_array(*msgpack.unpackb(value.data), rng)
    elif chance < 0.6 and isinstance(value, bytes) and value and len(value) % 4 == 0:
        parent[key] = _with_odd_numbers(np.frombuffer(value, "<f4"), rng).tobytes()
    elif chance > 0.95:
        del parent[key]
    elif chance > 0.9 and isinstance(value, list | bytes):
        parent[key] = value * rng.choice([2, 70])
    else:
        parent[key] = parent[rng.choice(keys)] if rng.random() < 0.15 else rng.choice(ODD_VALUES)
    return parent


def _changed_array(dtype, shape, values, rng):
    if len(values) < 8:
        return array(dtype, shape[::-1], values)
    old = np.frombuffer(values, dtype).reshape(shape)
    other_type = np.nan_to_num(old).clip(-1e9, 1e9).astype("<i4" if dtype == "<f4" else "<f4")
    reshaped = [old.T, old.ravel(), old[None], old[..., None], old[:1], old[:-1], old[..., :1], old[:0], other_type]
    new = _with_odd_numbers(old, rng) if rng.random() < 0.5 else rng.choice(reshaped)
    return array(new.dtype.str, new.shape, new.tobytes())


def _with_odd_numbers(old, rng):
    new = old.copy()
    places = slice(None) if rng.random() < 0.2 else rng.randrange(new.size)
    new.reshape(-1)[places] = rng.choice(ODD_FLOATS if new.dtype.kind == "f" else ODD_NUMBERS)
    return new


def with_another_number(parent, rng):
    """A map of the same structure, which is far likelier than a `mutated` one to be opened and flown."""
    parent = copy.copy(parent)
    entries = parent.items() if isinstance(parent, dict) else enumerate(parent)
    keys = [key for key, value in entries if isinstance(value, dict | list | float | msgpack.ExtType) and value != []]
    if keys:
        value = parent[key := rng.choices(keys, [FAVOURED.get(key, 1) for key in keys])[0]]
        if isinstance(value, float):
            parent[key] = rng.choice([rng.choice(ODD_FLOATS), value * 10 ** rng.uniform(-9, 9)])
        elif isinstance(value, msgpack.ExtType):
            dtype, shape, values = msgpack.unpackb(value.data)
            parent[key] = array(dtype, shape, values and _with_odd_numbers(np.frombuffer(values, dtype), rng).tobytes())
        else:
            parent[key] = with_another_number(value, rng)
    return parent


def spoil(frames, rng):
    """Some rows and columns of a recording, in place."""
    row, column = rng.randrange(len(frames)), rng.randrange(frames.shape[1])
    rows = rng.choice([slice(None), slice(row, row + 1), slice(row, row + 100), slice(row % 7, None, 7)])
    columns = rng.choice([slice(None), slice(column, column + 1), slice(column, column + 3)])
    with np.errstate(all="ignore"):
        factor = rng.choice([-1, 1e-20, 1e-6, 10, 1e6, 1e11])
        part = frames[rows, columns]
        part[:] = rng.choice([rng.choice(ODD_FLOATS), part * factor, part + factor, part[::-1], part[:1]])
