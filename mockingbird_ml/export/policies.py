"""Each kind of policy in ONNX. These follow runtime/ step by step, and tests hold them equal."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mockingbird_ml.export import follower
from mockingbird_ml.export.graph import Tensor
from mockingbird_ml.games.flight import POSITION
from mockingbird_ml.runtime.follower import Follower
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.table import Table
from mockingbird_ml.runtime.version_1 import FUNNEL, MOST_STEPS, POSE, SENSED, RouteFollower, Routes
from mockingbird_ml.runtime.window import Window

Thought = tuple[Tensor, Tensor]
"""The scores, and the memory for next time. A policy that keeps none hands back what it was given."""


def _network(network: Network, inputs: Tensor, memory: Tensor) -> Thought:
    return inputs.through(network), memory


def _table(table: Table, obs: Tensor, memory: Tensor) -> Thought:
    inside = obs.columns(table.columns).clip(table.low, table.high) - table.low
    places = (inside.shaped(1, len(table.columns)) * table.gains + table.shifts).then("Floor")
    cells = (places * table.strides.astype(float)).then("ReduceSum", axes=[2], keepdims=0) + table.starts.astype(float)
    values = cells.look_up(table.values).shaped(len(table.starts), table.values.shape[1])
    return values.then("ReduceSum", axes=[1], keepdims=0), memory


def _window(window: Window, obs: Tensor, memory: Tensor) -> Thought:
    if not window.past:
        return _network(window.network, obs, memory)
    begun, past = memory.columns(0), memory.columns(slice(1, window.memory_size))
    frames = obs.graph.join(obs, (begun > 0.0).choose(past, obs.graph.join(*[obs] * window.past)))
    memory = obs.graph.join(begun.clip(1.0, 1.0), frames.columns(slice(0, window.memory_size - 1)))
    return _network(window.network, frames, memory)


def _route_follower(policy: RouteFollower, obs: Tensor, memory: Tensor) -> Thought:
    routes = policy.routes
    at, lost = _follow(routes, obs, memory)
    blank = at.look_up(routes.blank_inputs)
    sensed = blank.columns(slice(0, len(SENSED))) + obs.columns(SENSED)
    offset = sensed.columns(slice(0, 3))
    offset = lost.choose(_within_reach(routes, offset, at), offset)
    pose = obs.graph.join(offset, sensed.columns(slice(3, len(POSE)))).shaped(3, 3)
    inputs = obs.graph.join(
        (pose @ at.look_up(routes.axes).shaped(3, 3)).shaped(len(POSE)),
        sensed.columns(slice(len(POSE), len(SENSED))),
        blank.columns(slice(len(SENSED), routes.blank_inputs.shape[1])),
    )
    return _network(policy.network, inputs, at + 1.0)


def _follow(routes: Routes, obs: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
    held = memory.clip(0.0, float(len(routes.position))).then("Floor")
    offset, steps = _from_mark(routes, obs, held)
    at = follower.walk(routes.ways, (held - 1).at_least(0), steps, held.random(), MOST_STEPS)
    lost = offset.dot(offset) > float(routes.reach**2)
    return lost.choose(_nearest(routes, obs), at), lost


def _nearest(routes: Routes, obs: Tensor) -> Tensor:
    run = (obs.columns(POSE) - routes.centre).then("Gemm", *routes.landmark_search).best()
    first = run.look_up(routes.landmarks)
    _, steps = _from_mark(routes, obs, first + 1.0)
    return first + (steps + 0.5).clip(0.0, run.look_up(routes.run_lengths - 1)).then("Floor")


def _from_mark(routes: Routes, obs: Tensor, held: Tensor) -> tuple[Tensor, Tensor]:
    """Each plane's offset from a waypoint, and how many steps past it that is."""
    marks = held.look_up(routes.marks)
    offset = obs.columns(POSITION) - marks.columns(slice(0, 3))
    return offset, offset.dot(marks.columns(slice(3, 6)))


def _within_reach(routes: Routes, offset: Tensor, at: Tensor) -> Tensor:
    reach = float(routes.reach)
    steps = offset.dot((at + 1.0).look_up(routes.marks).columns(slice(3, 6)))
    across = offset - at.look_up(routes.stride) * steps
    level = across * np.array([1.0, 0.0, 1.0])
    aside = level.length().at_least(reach)
    up = across - level - (aside - reach) * np.array([0.0, FUNNEL, 0.0])
    return level / aside * reach + up.clip(-reach / 2, reach / 2)


EXPORTERS: dict[type, Callable[[Any, Tensor, Tensor], Thought]] = {
    Network: _network,
    Table: _table,
    Window: _window,
    Follower: follower.outputs,
    RouteFollower: _route_follower,
}
