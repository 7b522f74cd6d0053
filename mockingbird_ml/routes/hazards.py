"""Guesses at where a plane would crash. The logs show no ground: only the air that the player flew through is free."""

import numpy as np
from scipy.spatial import KDTree

from mockingbird_ml.arrays import Floats, runs
from mockingbird_ml.games.geometry import length
from mockingbird_ml.routes.passes import Passes, smooth
from mockingbird_ml.runtime.lines import STEP

KNOWN_AIR, WILD_AIR = 1.0, 8.0
"""Margins from the player's path."""
WILD_HAZARD = 0.3
"""Crashes a second in wild air."""
LURCH_HAZARD = 0.05
"""Crashes a second in a close call."""
LONGEST_SLIP = 10.0
"""Seconds. A pass that stays away from all the others for longer is another way, not a mistake."""


def off_the_path(gap: Floats) -> Floats:
    """Crashes a second, at so many margins from where the player flew."""
    return WILD_HAZARD * ((gap - KNOWN_AIR) / (WILD_AIR - KNOWN_AIR)).clip(0, 1) ** 2


def close_calls(passes: Passes, margin: float) -> Floats:
    """Crashes a second at each waypoint, from brief lurches away from the other passes and dips below them."""

    def blur(values: Floats, seconds: float) -> Floats:
        return np.vstack([smooth(part, seconds) for part in np.split(values, passes.bounds[1:-1])])

    lurch = length(blur(passes.acceleration, 0.4) - blur(passes.acceleration, 2.0))
    unusual = (lurch / max(float(np.median(lurch)), margin / 2) - 1.4).clip(0, 2)
    stunting = blur((passes.waypoints.sky[:, 1:2] < -0.5).astype(float), 1.5)[:, 0] > 0

    places = np.hstack([passes.waypoints.position, passes.waypoints.velocity / 2]) / margin
    index = np.arange(len(places))
    gaps, near = KDTree(places[::3]).query(places, 24, distance_upper_bound=3.0)
    near = np.minimum(3 * near, index[-1])
    own = (passes.number[near] == passes.number[:, None]) & (np.abs(near - index[:, None]) < LONGEST_SLIP / STEP)
    others = ~own & np.isfinite(gaps)
    lowest_other = np.where(others, places[near, 1], np.inf).min(1)
    low = np.where(others.any(1), lowest_other - places[:, 1] - 0.6, 0).clip(0) * (unusual + 0.3)
    alone = (np.where(others, gaps, np.inf).min(1) - 1).clip(0, 1.5)
    for run in runs(alone > 1):
        if (run.stop - run.start) * STEP > LONGEST_SLIP:
            alone[max(run.start - 20, 0) : run.stop + 20] = 0
    return LURCH_HAZARD * (unusual * alone + low) * ~(stunting | passes.corrections[passes.number])
