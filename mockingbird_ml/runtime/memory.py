"""What each vehicle remembers between requests: the columns of its row. All are 0 when it spawns."""

WAYPOINT, SHARE = 0, 1
"""Its waypoint plus 1, and its share of the way to the next."""
LAPS = 2
"""From its first waypoint to this one."""
TICK, LAST_PLACE = 3, slice(4, 7)
STUCK = 7
"""See `Hands.back_out`."""

# Only orders use these.
ROUTE, MODEL = 8, 9
"""Whose lines WAYPOINT is on."""
NATURE = 10
"""A draw from 0 to 1 that sets its variety."""
LANE, EASE, NEXT_PLAN = 11, 12, 13
"""How far right of its line it means to be; how far traffic holds its pace down; and seconds until it plans again."""
INTENT = slice(14, 17)
"""The way to its lane, in the game's units, for others to see."""

FIRST_CONTROL = 17
"""Then, for each control, whether it is pressed; and then each one's debt. See `Hands.hold_buttons`."""


def size(controls: int) -> int:
    return FIRST_CONTROL + 2 * controls
