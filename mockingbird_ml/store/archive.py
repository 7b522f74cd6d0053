"""Files of plain values and arrays, with a version and a checksum. Reading one never runs code."""

import os
import zlib
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

from mockingbird_ml.problems import Problem, writing_to

VERSION = 1
LARGEST_FILE = 2**30
ARRAY = 1  # the msgpack extension type: [dtype, shape, bytes]
DTYPES = ("<f4", "<i4")


def write_archive(path: Path, kind: str, contents: dict[str, Any]) -> None:
    """Whole or not at all: the file gets its name only when it is on the disk."""
    body = msgpack.packb(contents, default=_pack_array, unicode_errors="replace")
    data = msgpack.packb({"format": kind, "version": VERSION, "crc32": zlib.crc32(body), "contents": body})
    partial = path.with_suffix(".partial")
    with writing_to(path.parent):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def read_archive(path: Path, kind: str) -> dict[str, Any]:
    """Raises Problem: `newer_format`, `unreadable` (which may pass) or `damaged`."""
    try:
        if path.stat().st_size > LARGEST_FILE or not path.is_file():
            raise ValueError
        wrapper = _unpack(path.read_bytes())
        if wrapper["format"] != kind:
            raise ValueError
        if wrapper["version"] > VERSION:
            raise Problem("newer_format", f"{path} was written by a newer Mockingbird. Update this one.")
        if zlib.crc32(wrapper["contents"]) != wrapper["crc32"]:
            raise ValueError
        return dict(_unpack(wrapper["contents"]))
    except OSError as error:
        raise Problem("unreadable", f"{path} cannot be read ({error.strerror}). Check who may open it.") from None
    except (ValueError, TypeError, LookupError, MemoryError, msgpack.UnpackException):
        raise damaged(path) from None


def damaged(path: Path) -> Problem:
    return Problem("damaged", f"{path} is damaged. Train again to replace it.")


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
    if not np.isfinite(array).all():
        raise ValueError
    return array
