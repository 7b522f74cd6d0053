"""Files of plain values and arrays, with a version and a checksum. Reading one never runs code."""

import math
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

from mockingbird_ml.problems import Problem
from mockingbird_ml.store.atomic import write_whole

Contents = dict[str, Any]

LARGEST_FILE = 2**30
ARRAY = 1  # the msgpack extension type: [dtype, shape, bytes]
DTYPES = ("<f4", "<i4")
LARGEST_EMPTY = 2**16
"""An empty array takes no room in a file, however long its other sides are."""


def write_archive(path: Path, kind: str, contents: Contents, version: int = 1) -> None:
    body = msgpack.packb(contents, default=_pack_array, unicode_errors="replace")
    write_whole(path, msgpack.packb({"format": kind, "version": version, "crc32": zlib.crc32(body), "contents": body}))


def read_archive(path: Path, kind: str, migrations: Sequence[Callable[[Contents], Contents]] = ()) -> Contents:
    """The first migration turns version 1 into 2. Raises Problem: `newer_format`, `unreadable`, `damaged`."""
    try:
        if path.stat().st_size > LARGEST_FILE or not path.is_file():
            raise ValueError
        wrapper = _unpack(path.read_bytes())
        if wrapper["format"] != kind or wrapper["version"] < 1:
            raise ValueError
        if wrapper["version"] > len(migrations) + 1:
            raise Problem("newer_format", f"{path} was written by a newer Mockingbird. Update this one.")
        if zlib.crc32(wrapper["contents"]) != wrapper["crc32"]:
            raise ValueError
        contents = dict(_unpack(wrapper["contents"]))
        for migrate in migrations[wrapper["version"] - 1 :]:
            contents = migrate(contents)
        return contents
    except OSError as error:
        raise Problem("unreadable", f"{path} cannot be read ({error.strerror}). Check who may open it.") from None
    except MemoryError:
        raise Problem("unreadable", f"There is too little memory to open {path}. Close other programs.") from None
    except (ValueError, TypeError, LookupError, msgpack.UnpackException):
        raise damaged(path) from None


def damaged(path: Path) -> Problem:
    return Problem("damaged", f"{path} is damaged, or is not a pilot. Copy it afresh, or train again.")


def _unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, ext_hook=_unpack_array, max_array_len=2**16)


def _pack_array(array: np.ndarray[Any, Any]) -> msgpack.ExtType:
    dtype = DTYPES[array.dtype.kind != "f"]
    return msgpack.ExtType(ARRAY, msgpack.packb([dtype, array.shape, np.asarray(array, dtype).tobytes()]))


def _unpack_array(code: int, data: bytes) -> np.ndarray[Any, Any]:
    dtype, shape, values = msgpack.unpackb(data, max_array_len=8)
    if code != ARRAY or dtype not in DTYPES:
        raise ValueError
    array = np.frombuffer(values, dtype).reshape(shape)  # a view, so a declared size reserves nothing
    if not np.isfinite(array).all() or (not array.size and math.prod(filter(None, array.shape)) > LARGEST_EMPTY):
        raise ValueError
    return array
