"""What one lap is, so that a vehicle's progress can be counted in laps."""

import numpy as np
from scipy.spatial import KDTree

from mockingbird_ml.arrays import Floats, Ints
from mockingbird_ml.dynamics.states import States
from mockingbird_ml.games.geometry import length, unit
from mockingbird_ml.runtime.envelope import Envelope

SHORTEST_LAP = 50
"""In waypoints."""
SAME_PLACE = 3.0
"""In margins, counting a second's worth of any difference in heading."""
MOST_LAPS = 4
"""That go other ways altogether, such as the same course backwards."""


def measure_laps(waypoints: States, following: Ints, start: int, envelope: Envelope) -> tuple[Floats, Ints | None]:
    """Each waypoint's phase, from 0 to 1, and the waypoints of the lap that `start` leads into, if any."""
    places = np.hstack([waypoints.position, unit(waypoints.velocity) * envelope.cruise]) / envelope.margin
    phase, gap, laps = np.zeros(len(places)), np.full(len(places), np.inf), []
    for _ in range(MOST_LAPS):
        way, closed = _lap_from(start, places, following)
        laps.append(way if closed else None)
        gone = length(waypoints.position[following[way]] - waypoints.position[way]).cumsum()
        gaps, nearest = KDTree(places[way]).query(places)
        nearer = (gaps < gap) & (gap > 4 * SAME_PLACE)
        shares = gone / max(gone[-1], 1e-30) * (1 if closed else 0.999)
        if (shared := gap[way] < SAME_PLACE).any():  # the other side of a fork keeps in step where the two are one
            shifts = np.exp(2j * np.pi * (phase[way] - shares)[shared])
            shares = (shares + np.angle(np.interp(shares, shares[shared], shifts, period=1)) / (2 * np.pi)) % 1
        phase[nearer], gap[nearer] = shares[nearest[nearer]], gaps[nearer]
        if gap.max() < 4 * SAME_PLACE:
            break
        start = int(gap.argmax())
    return phase, laps[0]


def _lap_from(start: int, places: Floats, following: Ints) -> tuple[Ints, bool]:
    """One circuit of the cycle that `start` leads into, or else the whole way to where it comes to rest."""
    order: dict[int, int] = {}
    at, ahead = start, following.tolist()
    while at not in order:
        order[at], at = len(order), ahead[at]
    way = np.array(list(order))
    cycle = way[order[at] :]
    if len(cycle) < SHORTEST_LAP:
        return way, False
    # The cycle may go round several times. A lap ends where it is back, and goes on as it did before.
    gaps = length(places[cycle] - places[cycle[0]])
    later = length(places[np.roll(cycle, -SHORTEST_LAP)] - places[cycle[SHORTEST_LAP % len(cycle)]])
    left = int(np.argmax(gaps > 2 * SAME_PLACE))
    back = np.flatnonzero((gaps < SAME_PLACE) & (later < 4 * SAME_PLACE))
    back = back[(back > max(left, SHORTEST_LAP)) & (back < len(cycle) - SHORTEST_LAP)]
    if not len(back):
        return cycle, True
    return cycle[: back[0] + gaps[back[0] : back[0] + SHORTEST_LAP].argmin()], True
