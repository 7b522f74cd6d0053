"""The ground: two mountains with a pass between them, a lone spire, low hills and the sea.

Lengths are metres in Unity's axes, with the sea at y = 0. The ground is made of flat triangles, so what the window
draws is exactly what a plane hits.
"""

from functools import cache

import numpy as np

from mockingbird_ml.arrays import Floats

HALF_WIDTH = 640.0  # from the centre to the edge of the grid; beyond it there is only sea
CELL = 16.0
GRID = np.arange(-HALF_WIDTH, HALF_WIDTH + CELL / 2, CELL)

# x, z, height, width
_PEAKS = (
    (-185.0, 5.0, 175.0, 82.0),
    (-130.0, -70.0, 45.0, 50.0),
    (190.0, -5.0, 128.0, 74.0),
    (0.0, 320.0, 165.0, 33.0),
    (-330.0, -300.0, 42.0, 70.0),
    (330.0, 300.0, 30.0, 60.0),
    (530.0, -345.0, 62.0, 42.0),
    (-540.0, 370.0, 52.0, 36.0),
)


@cache
def heights() -> Floats:
    """The ground's height at each corner of the grid, indexed [x, z]. It is negative under the sea."""
    x, z = np.meshgrid(GRID, GRID, indexing="ij")
    bearing = np.arctan2(z, x)
    coast = 1 + 0.11 * np.sin(3 * bearing + 2.9) + 0.07 * np.sin(5 * bearing + 0.4) + 0.04 * np.sin(9 * bearing)
    inland = 1 - np.hypot(x / 475, (z - 20) / 375) / coast
    ground = 20 * np.tanh(4 * inland)

    rng = np.random.default_rng(7)
    ripples = np.zeros_like(x)
    for wavelength in np.geomspace(260, 45, 14):
        heading, shift = rng.uniform(0, 2 * np.pi, 2)
        along = x * np.cos(heading) + z * np.sin(heading)
        ripples += (wavelength / 260) ** 0.6 * np.sin(2 * np.pi * along / wavelength + shift)

    for peak_x, peak_z, height, width in _PEAKS:
        around, twist = np.arctan2(z - peak_z, x - peak_x), rng.uniform(0, 2 * np.pi, 2)
        ridges = 1.52 - 0.3 * np.abs(np.sin(2.5 * around + twist[0])) - 0.14 * np.abs(np.sin(4 * around + twist[1]))
        ground += height * np.exp(-((np.hypot(x - peak_x, z - peak_z) / (ridges * width)) ** 1.6))
    return ground + ripples * (1.2 + 0.032 * np.clip(ground, 0, 130))


def ground(x: Floats, z: Floats) -> Floats:
    """The height of what a plane would hit at these places: the land, or the surface of the sea."""
    last = len(GRID) - 1 - 1e-9
    u, v = np.clip((x + HALF_WIDTH) / CELL, 0, last), np.clip((z + HALF_WIDTH) / CELL, 0, last)
    i, j = u.astype(int), v.astype(int)
    u, v = u - i, v - j
    h = heights()
    # Each cell is cut from (0, 0) to (1, 1); `side` is the third corner of the half that holds the point.
    side = np.where(u > v, h[i + 1, j], h[i, j + 1])
    far, near = np.maximum(u, v), np.minimum(u, v)
    return np.maximum(h[i, j] * (1 - far) + side * (far - near) + h[i + 1, j + 1] * near, 0)


def colours(height: Floats, slope: Floats) -> Floats:
    """Red, green and blue in 0..1 for ground of this height and slope, on the map and in the window alike."""
    bands = {
        -20: (38, 122, 178),
        -9: (58, 166, 196),
        -1: (128, 214, 208),
        0: (238, 222, 170),
        4: (232, 214, 156),
        8: (146, 196, 98),
        30: (104, 170, 84),
        70: (72, 136, 80),
        105: (134, 128, 116),
        138: (150, 144, 140),
        152: (246, 248, 252),
    }
    rgb = np.stack([np.interp(height, list(bands), channel) for channel in zip(*bands.values(), strict=True)], axis=-1)
    bare = (np.clip((slope - 0.9) / 0.7, 0, 0.85) * (height > 8) * (height < 145))[..., None]
    return (rgb * (1 - bare) + np.array([140, 130, 122]) * bare) / 255
