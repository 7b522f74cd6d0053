"""A picture of where the player and the pilots flew, on the island's map and in profile."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LightSource
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.ndimage import zoom
from scipy.spatial import KDTree

from mockingbird_ml.arrays import Floats
from mockingbird_ml.sandbox import island
from mockingbird_ml.sandbox.judge import Comparison
from mockingbird_ml.sandbox.world import World

_NIGHT, _PAPER, _PILOT, _CRASH = "#12283d", "#f4f7fa", "#ff5a36", "#1b1b1b"


def save_picture(path: Path, world: World, comparison: Comparison, recorded: Sequence[Floats] = ()) -> None:
    """Draw the pilots' paths over the `recorded` ones (each n x 3 positions)."""
    paths, score = comparison.pilots.paths, comparison.pilots
    flown = [paths.position[aloft, plane] for plane, aloft in enumerate(paths.aloft.T)]
    crashes = np.array([way[-1] for way, aloft in zip(flown, paths.aloft[-1], strict=True) if not aloft]).reshape(-1, 3)

    figure = Figure(figsize=(10, 10), facecolor=_NIGHT)
    title = f"{round(score.finished * len(flown))} of {len(flown)} pilots finished"
    figure.text(0.03, 0.957, title, color=_PAPER, size=21, weight="bold", va="center")
    keys = {
        "Recorded flight (scripted)": Line2D([], [], color="white", linewidth=5.5),
        f"Pilots, {paths.seconds:.0f} s each from a dot": Line2D([], [], color=_PILOT, marker="o", markersize=4),
    }
    figure.legend(
        keys.values(), keys, loc="center right", bbox_to_anchor=(0.98, 0.957), frameon=False, labelcolor=_PAPER
    )

    above = figure.add_axes((0, 0.175, 1, 0.74))
    _draw_map(above, world.size)
    _draw_paths(above, [way[:, ::2] for way in flown], [way[:, ::2] for way in recorded])
    above.scatter(
        paths.position[0, :, 0],
        paths.position[0, :, 2],
        s=16,
        color=_PILOT,
        edgecolors="white",
        linewidths=0.6,
        zorder=4,
    )
    above.scatter(crashes[:, 0], crashes[:, 2], marker="X", s=90, color=_CRASH, edgecolors="white", zorder=5)
    _draw_profile(figure.add_axes((0.075, 0.05, 0.895, 0.105)), world, flown, recorded)
    with path.open("wb") as file:
        figure.savefig(file, format="png", dpi=110)


def _draw_map(axes: Axes, size: float) -> None:
    fine = 8
    height = zoom(island.heights().T, fine, order=3)
    slope = np.hypot(*np.gradient(height, island.CELL / fine))
    light = LightSource(azdeg=225, altdeg=48).hillshade(np.maximum(height, 0), vert_exag=0.45)
    rgb = island.colours(height, slope) * (0.5 + 0.5 * light / np.median(light))[..., None]
    reach = island.REACH * size
    extent = (-reach, reach, -reach, reach)
    axes.imshow(np.clip(rgb, 0, 1), origin="lower", extent=extent)
    axes.contour(height, np.arange(25, 200, 25), extent=extent, colors=_NIGHT, linewidths=0.4, alpha=0.3)
    axes.plot(np.array([-600, -400]) * size, np.array([-415, -415]) * size, color="white", linewidth=2)
    axes.text(-500 * size, -405 * size, f"{200 * size:g} m", color="white", ha="center")
    axes.set(xlim=(-reach, reach), ylim=(-450 * size, 497 * size))
    axes.set_axis_off()


def _draw_paths(axes: Axes, pilots: Sequence[Floats], player: Sequence[Floats]) -> None:
    axes.add_collection(LineCollection(player, colors="white", linewidths=5.5, alpha=0.92), autolim=False)
    axes.add_collection(LineCollection(pilots, colors=_PILOT, linewidths=0.9, alpha=0.6), autolim=False)


def _draw_profile(axes: Axes, world: World, flown: Sequence[Floats], recorded: Sequence[Floats]) -> None:
    line, spacing = world.lines.points[0], world.lines.spacing[0]
    tree = KDTree(line)

    def unrolled(way: Floats) -> Floats:
        along = tree.query(way)[1] * spacing
        points = np.stack([along, way[:, 1]], axis=1)
        # No stroke across the page where a plane begins its next lap.
        points[1:][np.abs(np.diff(along)) > 20 * spacing] = np.nan
        return points

    along = np.arange(len(line)) * spacing
    axes.fill_between(along, line[:, 1] - world.clearance(line), color="#68aa54", linewidth=0)
    _draw_paths(axes, [unrolled(way) for way in flown], [unrolled(way) for way in recorded])
    axes.set(xlim=(0, along[-1]), ylim=(0, 1.5 * line[:, 1].max()), facecolor="#1d3d5a")
    axes.set_xlabel("Metres round the course", color=_PAPER, size=9)
    axes.set_ylabel("Height (m)", color=_PAPER, size=9)
    axes.tick_params(colors=_PAPER, labelsize=8, length=0)
    for spine in axes.spines.values():
        spine.set_visible(False)
