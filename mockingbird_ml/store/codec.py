"""Between a pilot's parts and the maps of a file, as layout.py says. Whatever does not fit it raises ValueError."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from mockingbird_ml.games.flight import Scale
from mockingbird_ml.games.game import Game, is_number
from mockingbird_ml.store.layout import PARTS, POLICIES

LIST = "list of "
ARRAYS = {"float32": "f", "int32": "iub"}
"""NumPy's kinds of number that each may be made from."""
PLAIN: dict[str, Callable[[Any], bool]] = {
    "boolean": lambda value: type(value) is bool,
    "integer": lambda value: type(value) is int,
    "number": is_number,
    "float64": lambda value: isinstance(value, float) or type(value) is int,  # it may be infinite
    "text": lambda value: isinstance(value, str),
    "map": lambda value: isinstance(value, dict),
}


def encode(part: Any) -> dict[str, Any]:
    name = next(name for name, (kind, _) in PARTS.items() if type(part) is kind)
    fields: dict[str, Any] = {"part": name}
    sizes: dict[str, int] = {}
    for key in PARTS[name][1]:
        value = getattr(part, key.attribute or key.name)
        try:
            fields[key.name] = None if key.optional and value is None else _encode(value, key.type, key.shape, sizes)
        except ValueError:
            raise ValueError(f"the {name}'s {key} does not fit {value!r}") from None
    return fields


def decode(fields: dict[str, Any], name: str) -> Any:
    """Keys that the layout does not have are ignored."""
    kind, keys = PARTS[name]
    sizes: dict[str, int] = {}
    given = [key for key in keys if not (key.optional and fields.get(key.name) is None)]
    return kind(**{key.attribute or key.name: _decode(fields[key.name], key.type, key.shape, sizes) for key in given})


def _encode(value: Any, kind: str, shape: str, sizes: dict[str, int]) -> Any:
    if kind.startswith(LIST):
        return [_encode(item, kind.removeprefix(LIST), shape, sizes) for item in value]
    if kind == "game":
        return value.to_fields()
    if kind == "scale":
        return asdict(value)
    if kind == "policy" or kind in PARTS:
        return encode(value)
    return _checked(value.item() if isinstance(value, np.generic) else value, kind, shape, sizes)


def _decode(value: Any, kind: str, shape: str, sizes: dict[str, int]) -> Any:
    if kind.startswith(LIST) and isinstance(value, list):
        return [_decode(item, kind.removeprefix(LIST), shape, sizes) for item in value]
    if kind == "game":
        return Game.from_fields(value)
    if kind == "scale":
        return Scale.from_fields(value)
    if kind == "policy" and value["part"] in POLICIES:
        return decode(value, value["part"])
    if kind in PARTS:
        return decode(value, kind)
    return _checked(value, kind, shape, sizes)


def _checked(value: Any, kind: str, shape: str, sizes: dict[str, int]) -> Any:
    """`sizes` gathers what each name in the part's shapes stands for."""
    if kind in PLAIN and PLAIN[kind](value):
        return value
    if not (kind in ARRAYS and isinstance(value, np.ndarray) and value.dtype.kind in ARRAYS[kind]):
        raise ValueError
    for side, size in zip(shape.split(", "), value.shape, strict=True):
        if side != "*" and size != (int(side) if side.isdecimal() else sizes.setdefault(side, size)):
            raise ValueError
    return value
