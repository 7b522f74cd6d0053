"""How vehicles went along a course, and how far that is from how the player went."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from mockingbird_ml.arrays import Bools, Floats
from mockingbird_ml.games.geometry import length
from mockingbird_ml.sandbox.world import World


@dataclass(frozen=True)
class Progress:
    """Each array is samples x vehicles (x 3). The course must have one way, which never crosses itself."""

    laps: Floats  # from the spawn point
    off_line: Floats
    speed: Floats
    up: Floats

    @classmethod
    def of(cls, world: World, position: Floats, velocity: Floats, up: Floats) -> Self:
        off_line, point = KDTree(world.lines.points[0]).query(position)
        phase = point / world.lines.count
        phase[0] -= phase[0] > 0.99  # a start just behind the line
        return cls(np.unwrap(phase, period=1, axis=0), off_line, length(velocity), up)

    def __getitem__(self, vehicles: int | slice) -> Self:
        return type(self)(*(array[:, vehicles] for array in (self.laps, self.off_line, self.speed, self.up)))

    def beside(self, player: Self) -> Bools:
        """The samples at places that one player's flight also passed."""
        return (self.laps >= player.laps[0]) & (self.laps <= player.laps[-1])

    def gaps(self, player: Self) -> tuple[Floats, Floats]:
        """From one player's flight at the same place: in speed, as a share of their mean, and in degrees of tilt."""
        sample = np.searchsorted(np.maximum.accumulate(player.laps), self.laps).clip(max=len(player.laps) - 1)
        tilt = np.arccos(np.vecdot(self.up, player.up[sample]).clip(-1, 1))
        return np.abs(self.speed - player.speed[sample]) / player.speed.mean(), np.degrees(tilt)
