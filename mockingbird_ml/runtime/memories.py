"""A row of memory for each vehicle that a game has asked about."""

from collections import OrderedDict
from collections.abc import Callable, Sequence

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats

REMEMBERED = 2**14
"""Vehicles that are absent from requests keep their memory until this many others have gone absent too."""
LATELY = 1024
"""Absent vehicles that are handed on to a new model. More would hold up the request that meets it."""


class Memories:
    def __init__(self, fresh: Callable[[int], Floats]) -> None:
        """`fresh` gives the rows of so many vehicles that have just spawned."""
        self._fresh = fresh
        self.planes: Sequence[int] = range(0)  # of the last request
        self.rows = fresh(0)  # theirs
        self._absent: OrderedDict[int, bytes] = OrderedDict()  # the longest absent first

    def lately_seen(self) -> list[int]:
        """Those of the last request, and the last to have gone absent."""
        return list(dict.fromkeys([*[*self._absent][-LATELY:], *self.planes]))

    def recall(self, planes: Sequence[int], reset: Sequence[int] | None) -> Floats:
        """Row by row. Games mostly ask about the same vehicles each time, which costs nothing."""
        if not self.rows.shape[1]:
            return self._fresh(len(planes))
        if planes != self.planes:
            self._absent.update(zip(self.planes, _as_bytes(self.rows), strict=True))
            fresh = zip(planes, _as_bytes(self._fresh(len(planes))), strict=True)
            kept = bytearray().join(self._absent.pop(plane, new) for plane, new in fresh)
            while len(self._absent) > REMEMBERED:
                self._absent.popitem(last=False)
            rows = np.frombuffer(kept, FLOAT32).reshape(-1, self.rows.shape[1])
            self.planes, self.rows = planes, rows.copy("F")  # columns are what the maths runs along
        if reset:
            spawned = set(reset)
            new = [row for row, plane in enumerate(planes) if plane in spawned]
            self.rows[new] = self._fresh(len(new))
            for plane in spawned:
                self._absent.pop(plane, None)
        return self.rows


def _as_bytes(table: Floats) -> list[bytes]:
    return list(np.ascontiguousarray(table).view(f"V{4 * table.shape[1]}").ravel().tolist())
