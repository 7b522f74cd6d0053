"""Everything that is drawn in 3D, made of flat-coloured triangles in Unity's axes."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.geometry import length, unit
from mockingbird_ml.sandbox import island
from mockingbird_ml.sandbox.bodies import Bodies

SUN = unit(np.array([-0.45, 0.62, -0.64]))  # towards it


@dataclass(frozen=True)
class Triangles:
    corners: Floats  # n x 3 x 3
    colours: Floats  # red, green, blue and opacity in 0..1, broadcast to n x 3 x 4


@dataclass(frozen=True)
class Solid:
    """Triangles that are yet to be placed and lit."""

    corners: Floats  # n x 3 x 3
    normals: Floats  # n x 3
    paint: Floats  # n x 3; NaN takes each copy's own colour

    def __add__(self, other: "Solid") -> "Solid":
        return Solid(*(np.concatenate(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True)))

    def placed(self, position: Floats, axes: Floats, colour: ArrayLike = 1.0, shade: float = 1.0) -> Triangles:
        """A copy at each position. The axes may stretch as well as turn."""
        turn = axes.transpose(0, 2, 1)
        corners = self.corners.reshape(-1, 3) @ turn + position[:, None]
        paint = np.where(np.isnan(self.paint), np.broadcast_to(colour, position.shape)[:, None], self.paint)
        sunshine = 1 - shade * (1 - unit(self.normals @ turn) @ SUN)
        return Triangles(corners.reshape(-1, 3, 3), _lit(paint.reshape(-1, 3), sunshine.ravel()))


_OWN = (np.nan,) * 3
_CREAM, _SLATE = (0.98, 0.97, 0.93), (0.13, 0.2, 0.3)


def _lit(paint: Floats, sunshine: Floats) -> Floats:
    """Warm where the sun falls, and blue from the sky where it doesn't."""
    light = np.array([0.58, 0.63, 0.76]) + np.array([0.6, 0.51, 0.3]) * np.maximum(sunshine, 0)[:, None]
    return np.insert(np.minimum(paint * light, 1), 3, 1, axis=1)[:, None]


def _hull(points: ArrayLike, paint: ArrayLike = _OWN) -> Solid:
    hull = ConvexHull(points)
    return Solid(hull.points[hull.simplices], hull.equations[:, :3], np.tile(paint, (len(hull.simplices), 1)))


def _circle(sides: int, radius: float, centre: ArrayLike, across: tuple[int, int] = (0, 1)) -> Floats:
    points, angles = np.tile(np.asarray(centre, float), (sides, 1)), np.arange(sides) * 2 * np.pi / sides
    points[:, across] += radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return points


def _column(sides: int, bottom: tuple[float, float], top: tuple[float, float], paint: ArrayLike = _OWN) -> Solid:
    """Each end is a height and a radius."""
    return _hull(np.vstack([_circle(sides, radius, (0, y, 0), (0, 2)) for y, radius in (bottom, top)]), paint)


def _stretched(sizes: Floats) -> Floats:
    return np.eye(3) * sizes.reshape(len(sizes), 1, -1)


def joined(*parts: Triangles) -> Triangles:
    colours = [np.broadcast_to(part.colours, (len(part.corners), 3, 4)) for part in parts]
    return Triangles(np.concatenate([part.corners for part in parts]), np.concatenate(colours))


@cache
def aeroplane() -> Solid:
    body = _hull(
        np.vstack([_circle(6, 0.55, (0, 0, 3.2)), _circle(6, 0.8, (0, 0, 1.3)), _circle(3, 0.2, (0, 0.25, -4.2))])
    )
    body += _hull([*_circle(6, 0.42, (0, 0, 3.2)), (0, 0, 4.1)], _SLATE)
    body += _hull([(0, 0.6, 1.9), (0.5, 0.5, 0.6), (-0.5, 0.5, 0.6), (0, 1.3, 0.6), (0, 0.5, -1.5)], _SLATE)
    body += _hull([(0, 0.3, -2.6), (0.14, 0.3, -4.2), (-0.14, 0.3, -4.2), (0, 2.0, -3.9), (0, 2.0, -4.6)])
    root, rib = [(0, -0.3, 2.0), (0, -0.02, 1.3), (0, -0.3, -0.7)], [(3.9, 0.1, 1.5), (3.9, 0.28, 1), (3.9, 0.1, -0.3)]
    tip = [(5.2, 0.3, 1.0), (5.3, 0.3, 0.1)]
    tail = [(0, 0.3, -2.9), (0, 0.45, -3.7), (0, 0.3, -4.3), (2.0, 0.35, -3.8), (2.0, 0.35, -4.5)]
    for side in np.array([(1, 1, 1), (-1, 1, 1)]):
        body += _hull(side * (root + rib), _CREAM) + _hull(side * (rib + tip)) + _hull(side * tail, _CREAM)
    return body


@cache
def shard() -> Solid:
    return _hull(np.vstack([np.eye(3), -np.eye(3)]))


def shadows(planes: Bodies) -> Triangles:
    """Straight below each plane, where they say most about its height."""
    outline = [[(-5.5, 0.3), (0, 2.4), (0, -1)], [(5.5, 0.3), (0, 2.4), (0, -1)], [(0, 4.4), (0.9, 1.9), (-0.9, 1.9)]]
    outline += [[(0.8, -0.8), (0, -4), (-0.8, -0.8)], [(0, -3), (2.3, -4.6), (-2.3, -4.6)]]
    flat = np.insert(np.reshape(outline, (-1, 2)), 1, 0, axis=1) * 1.3
    corners = (flat @ planes.axes.transpose(0, 2, 1) + planes.position[:, None]).reshape(-1, 3, 3)
    corners[..., 1] = island.ground(corners[..., 0], corners[..., 2]) + 0.9
    return Triangles(corners, np.array([0.03, 0.1, 0.2, 0.42]))


def ribbons(paths: Floats, eye: Floats, width: ArrayLike, colours: Floats) -> Triangles:
    """Strips along paths (n x points x 3) that face the eye. `colours` broadcasts to n x points x 4."""
    across = unit(np.cross(np.gradient(paths, axis=1), paths - eye)) * np.asarray(width)[..., None] / 2
    colours = np.broadcast_to(colours, (*paths.shape[:2], 4)).copy()
    # Close up, a strip would be a sheet over the whole view.
    colours[..., 3] *= np.clip(length(paths - eye) / 22 - 0.45, 0, 1)

    def strip(left: Floats, right: Floats) -> Floats:
        corners = [left[:, :-1], right[:, :-1], left[:, 1:], right[:, :-1], right[:, 1:], left[:, 1:]]
        return np.stack(corners, axis=2).reshape(-1, 3, left.shape[-1])

    return Triangles(strip(paths - across, paths + across), strip(colours, colours))


@cache
def hoop(radius: float) -> Solid:
    sides = 18
    rims = np.stack([_circle(sides, radius + out, (0, 0, z)) for out, z in ((0, 0), (1.7, 0.8), (1.7, -0.8))], axis=1)
    first, *others = (_hull(np.vstack([rims[k - 1], rims[k]])) for k in range(sides))
    return sum(others, first)


def scenery() -> Triangles:
    rng = np.random.default_rng(3)
    return joined(_land(rng), _trees(rng), _lighthouse(), _clouds(rng))


def _land(rng: np.random.Generator) -> Triangles:
    x, z = np.meshgrid(island.GRID, island.GRID, indexing="ij")
    grid = np.stack([x, island.heights(), z], axis=-1)
    halves = [np.stack([grid[:-1, :-1], side, grid[1:, 1:]], axis=2) for side in (grid[1:, :-1], grid[:-1, 1:])]
    corners = np.concatenate(halves).reshape(-1, 3, 3)
    corners = corners[corners[..., 1].max(axis=1) > -14]  # the sea hides what is deeper
    normals = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    normals *= np.sign(normals[:, 1:2])
    centres = corners.mean(axis=1)
    height = np.maximum(centres[:, 1] * rng.uniform(0.93, 1.07, len(centres)), 0)
    paint = island.colours(height, length(normals[:, ::2]) / normals[:, 1]) * rng.uniform(0.96, 1.03, (len(centres), 1))
    return Triangles(corners, _lit(paint, normals @ SUN * _in_the_sun(centres)))


def _in_the_sun(points: Floats) -> Floats:
    rays = points[:, None] + np.arange(14, 260, 8)[:, None] * SUN
    return np.clip((rays[..., 1] - island.ground(rays[..., 0], rays[..., 2])).min(axis=1) / 8 + 0.6, 0.1, 1)


def _trees(rng: np.random.Generator) -> Triangles:
    woods = rng.uniform(-470, 470, (70, 1, 2))
    x, z = (woods + rng.normal(0, 24, (70, 14, 2))).reshape(-1, 2).T
    spots = np.stack([x, island.ground(x, z), z], axis=1)
    spots = spots[(spots[:, 1] > 8) & (spots[:, 1] < 72)]
    tree = _hull([*_circle(5, 0.36, (0, -0.06, 0), (0, 2)), (0, 1, 0)])
    sides = tree.normals[:, 1] > -0.9
    tree = Solid(tree.corners[sides], tree.normals[sides], tree.paint[sides])
    greens = np.array([0.17, 0.47, 0.29]) + rng.uniform(0, 1, (len(spots), 1)) * (0.2, 0.15, 0.0)
    greens *= 0.7 + 0.3 * _in_the_sun(spots)[:, None]
    return tree.placed(spots, _stretched(rng.uniform(7, 13, len(spots))), greens)


def _lighthouse() -> Triangles:
    red = (0.9, 0.25, 0.2)
    tower = _column(8, (30, 2.6), (34, 2.6), (1.0, 0.85, 0.4)) + _column(8, (34, 4), (38, 0.1), red)
    for k in range(5):
        tower += _column(8, (6 * k, 5.5 - 0.45 * k), (6 * k + 6, 5.05 - 0.45 * k), red if k % 2 else _CREAM)
    x, z = np.array([455.0]), np.array([20.0])
    return tower.placed(np.stack([x, island.ground(x, z) - 2, z], axis=1), np.eye(3)[None])


def _clouds(rng: np.random.Generator) -> Triangles:
    count, puffs = 26, 4
    bearing, distance = np.arange(count) * 2.4, np.linspace(450, 2300, count)
    centres = np.stack([distance * np.cos(bearing), rng.uniform(380, 520, count), distance * np.sin(bearing)], axis=1)
    spots = (centres[:, None] + rng.normal(0, 1, (count, puffs, 3)) * (42, 3, 30)).reshape(-1, 3)
    rings = [
        _circle(6, 0.8, (0, -0.35, 0), (0, 2)),
        _circle(7, 1, (0, 0.1, 0), (0, 2)),
        _circle(4, 0.55, (0, 0.8, 0), (0, 2)),
    ]
    sizes = rng.uniform(28, 62, (len(spots), 1)) * (1.15, 0.55, 1)
    return _hull(np.vstack(rings)).placed(spots, _stretched(sizes), shade=0.2)
