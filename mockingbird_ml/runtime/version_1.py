"""A pilot that keeps its place on the player's routes, and shows the network how it stands to them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats, Ints
from mockingbird_ml.games.flight import FORWARD, POSITION, SPIN, UP, VELOCITY
from mockingbird_ml.runtime.network import Network

MOST_STEPS = 4
"""Waypoints that a plane may pass between two requests."""
HEADING_WEIGHT, BANK_WEIGHT = 0.75, 0.25
"""When finding the nearest waypoint: a unit of difference in `forward` and in `up`, as a share of the reach."""
FUNNEL = 0.7
"""The ground beside a route is unknown, so a lost plane keeps this much higher for each length that it is aside."""
POSE = np.r_[POSITION, FORWARD, UP]
SENSED = np.r_[POSE, VELOCITY, SPIN]


@dataclass(frozen=True, eq=False)
class Routes:
    """Waypoints a tenth of a second apart, in the features' own units. Every one of them leads on to another."""

    position: Floats  # (waypoints, 3)
    stride: Floats  # (waypoints, 3), the distance covered in a tenth of a second
    axes: Floats  # (waypoints, 3, 3)
    motion: Floats  # (waypoints, 6), local velocity and spin
    controls: Floats  # (waypoints, controls), what the player held
    ways: Ints  # (waypoints, sides of a die), the waypoint that comes next for each throw
    landmarks: Ints  # the first waypoint of each short unbroken run, rising
    shunned: Floats  # (landmarks,), how much further away each should seem, as a share of the reach
    reach: float  # a plane further than this from its waypoint is lost, and looks for the nearest

    def __post_init__(self) -> None:
        count = len(self.position)
        shapes = [array.shape for array in (self.position, self.stride, self.axes, self.motion)]
        if (
            shapes != [(count, 3), (count, 3), (count, 3, 3), (count, 6)]
            or not (len(self.ways) == count and self.ways.shape[1] <= 16)
            or not (self.ways.min() >= 0 and self.ways.max() < count)
            or not (0 < len(self.landmarks) <= 2**14 and self.landmarks[0] == 0 and self.run_lengths.min() > 0)
            or not (self.shunned.shape == self.landmarks.shape and self.reach > 0)
        ):
            raise ValueError("the routes' arrays do not fit each other")

    def follow(self, obs: Floats, memory: Floats, rng: np.random.Generator) -> tuple[Ints, Ints | None]:
        """Each plane's waypoint, and the rows that were lost. `memory` is the waypoint plus 1, or 0 for none yet."""
        held = memory[:, 0].astype(int)
        marks = self.marks.take(held, axis=0)
        offset = obs[:, POSITION] - marks[:, :3]
        steps = np.vecdot(offset, marks[:, 3:])
        turning = self.turnings.take(np.rint(steps, out=steps).astype(int), mode="clip")
        turning += (rng.random(len(obs)) * self.ways.shape[1]).astype(int)
        at = self.ahead[held, turning]
        lost = (np.vecdot(offset, offset) > self.reach**2).nonzero()[0]
        if len(lost):
            at[lost] = self.nearest(obs.take(lost, axis=0))
        memory[:, 0] = at + 1
        return at, lost if len(lost) else None

    def nearest(self, obs: Floats) -> Ints:
        """The waypoint that is most like each plane in place, heading and bank."""
        directions, bias = self.landmark_search
        likeness = (obs.take(POSE, axis=1) - self.centre).dot(directions)
        likeness += bias
        run = likeness.argmax(1)
        first = self.landmarks[run]
        marks = self.marks.take(first + 1, axis=0)
        steps = np.rint(np.vecdot(obs[:, POSITION] - marks[:, :3], marks[:, 3:])).astype(int)
        return first + np.minimum(np.maximum(steps, 0), self.run_lengths[run] - 1)

    def inputs(self, obs: Floats, at: Ints, lost: Ints | None = None) -> Floats:
        """For the network: the plane's pose in its waypoint's axes, its motion less the player's, and the context."""
        inputs = self.blank_inputs.take(at, axis=0)
        inputs[:, : len(SENSED)] += obs.take(SENSED, axis=1)
        if lost is not None:
            inputs[lost, :3] = self.within_reach(inputs[lost, :3], at[lost])
        pose = inputs[:, : len(POSE)].reshape(-1, 3, 3)
        pose[:] = pose @ self.axes.take(at, axis=0)
        return inputs

    def within_reach(self, offset: Floats, at: Ints) -> Floats:
        """The network has met no plane beyond the reach, and all that a far one needs to know is which way to go."""
        steps = np.vecdot(offset, self.marks.take(at + 1, axis=0)[:, 3:])
        across = offset - self.stride.take(at, axis=0) * steps[:, None]
        right, up, forward = across.T
        aside = np.maximum(np.sqrt(right * right + forward * forward), self.reach)
        up -= FUNNEL * (aside - self.reach)
        across *= self.reach / np.maximum([aside, 2 * np.abs(up), aside], self.reach).T
        return across

    @cached_property
    def marks(self) -> Floats:
        """By memory: a position, and what turns an offset from it into steps. Row 0 is out of any plane's reach."""
        per_step = self.stride / np.maximum(np.vecdot(self.stride, self.stride), 1e-30)[:, None]
        return np.vstack([[1e15, 0, 0, 0, 0, 0], np.hstack([self.position, per_step])]).astype(FLOAT32)

    @cached_property
    def turnings(self) -> Ints:
        """By steps: where their columns of `ahead` begin."""
        return np.arange(MOST_STEPS + 1) * self.ways.shape[1]

    @cached_property
    def ahead(self) -> Ints:
        """By memory, then by steps and throw: the waypoint reached."""
        reached: list[Ints] = [np.indices(self.ways.shape, np.int32)[0]]
        for _ in range(MOST_STEPS):
            reached.append(np.take_along_axis(self.ways, reached[-1], axis=0))
        return np.pad(np.hstack(reached), [(1, 0), (0, 0)])

    @cached_property
    def blank_inputs(self) -> Floats:
        """The inputs before the plane's own numbers are added."""
        sky, untouched = self.axes[:, 1], np.zeros_like(self.motion)
        return np.hstack([-self.position, untouched, -self.motion, sky, self.motion, self.controls]).astype(FLOAT32)

    @cached_property
    def run_lengths(self) -> Ints:
        return np.diff(self.landmarks, append=len(self.position))

    @cached_property
    def centre(self) -> Floats:
        """Of the poses. Searching relative to it keeps float32 exact enough on a course far from the origin."""
        return np.r_[self.position.mean(0), np.zeros(6)].astype(FLOAT32)

    @cached_property
    def landmark_search(self) -> tuple[Floats, Floats]:
        """The landmark nearest to a pose has the greatest `pose @ directions + bias`."""
        middle = self.landmarks + self.run_lengths // 2
        poses = np.hstack([self.position[middle], self.axes[middle, :, 2], self.axes[middle, :, 1]]) - self.centre
        directions = poses * np.repeat([1 / self.reach, HEADING_WEIGHT, BANK_WEIGHT], 3) ** 2
        bias = -(np.vecdot(poses, directions) + self.shunned**2) / 2
        return np.ascontiguousarray(directions.T, FLOAT32), bias.astype(FLOAT32)


@dataclass(frozen=True, eq=False)
class RouteFollower:
    routes: Routes
    network: Network

    memory_size: ClassVar[int] = 1

    def outputs(self, obs: Floats, memory: Floats, rng: np.random.Generator) -> Floats:
        return self.network(self.routes.inputs(obs, *self.routes.follow(obs, memory, rng)))
