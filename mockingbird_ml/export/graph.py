"""An ONNX graph, written as arithmetic."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import GraphProto, TensorProto, helper, numpy_helper

FLOAT, INT = TensorProto.FLOAT, TensorProto.INT64
BATCH = "batch"


@dataclass(frozen=True)
class Tensor:
    """Plain numbers and arrays beside a tensor become constants: float32 or int64, as they are written."""

    graph: Graph
    name: str

    def then(self, operator: str, *others: Any, **attributes: Any) -> Tensor:
        return self.graph.node(operator, self, *others, **attributes)

    def __add__(self, other: Any) -> Tensor:
        return self.then("Add", other)

    def __sub__(self, other: Any) -> Tensor:
        return self.then("Sub", other)

    def __mul__(self, other: Any) -> Tensor:
        return self.then("Mul", other)

    def __truediv__(self, other: Any) -> Tensor:
        return self.then("Div", other)

    def __matmul__(self, other: Any) -> Tensor:
        return self.then("MatMul", other)

    def __gt__(self, other: Any) -> Tensor:
        return self.then("Greater", other)

    def choose(self, if_true: Any, if_false: Any) -> Tensor:
        """Barracuda gives Where the shape of its condition alone, so that is first widened: c or (c and x) is c."""
        condition, options = self, []
        for option in if_true, if_false:
            if isinstance(option, Tensor):
                condition = condition.then("Or", condition.then("And", option > 0.0))
            options.append(option if isinstance(option, Tensor) else np.atleast_2d(option))
        return condition.then("Where", *options)

    def clip(self, low: Any, high: Any) -> Tensor:
        return self.then("Max", low).then("Min", high)

    def columns(self, which: Any) -> Tensor:
        """(n, width) -> (n, len(which))"""
        return self.then("Gather", np.r_[which], axis=1)

    def shaped(self, *shape: int) -> Tensor:
        """Each row takes this shape."""
        return self.then("Reshape", [-1, *shape])

    def dot(self, other: Any) -> Tensor:
        """(n, width), (n, width) -> (n, 1)"""
        return (self * other).then("ReduceSum", axes=[1])

    def best(self) -> Tensor:
        """(n, width) -> (n, 1): the column of each row's greatest."""
        return self.then("ArgMax", axis=1).then("Cast", to=FLOAT)

    def look_up(self, table: Any) -> Tensor:
        """(n, 1) -> (n, the rest of the table, flat). Row numbers are floats, which count exactly up to 2^24."""
        rows = self.then("Cast", to=INT).shaped()
        return self.graph.node("Gather", np.asarray(table, np.float32).reshape(len(table), -1), rows, axis=0)

    def random(self) -> Tensor:
        """Of the same shape, uniform from 0 to 1, and never either."""
        return self.then("RandomUniformLike").clip(1e-30, 1 - 1e-6)


class Graph:
    def __init__(self) -> None:
        self.proto = GraphProto(name="pilot")
        self._constants: dict[tuple[object, ...], str] = {}

    def input(self, name: str, *shape: int) -> Tensor:
        self.proto.input.append(helper.make_tensor_value_info(name, FLOAT, [BATCH, *shape]))
        return Tensor(self, name)

    def output(self, name: str, value: Any, shape: list[int | str], kind: int = FLOAT) -> None:
        self.proto.node.append(helper.make_node("Identity", [self._name_of(value)], [name]))
        self.proto.output.append(helper.make_tensor_value_info(name, kind, shape))

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> Tensor:
        name = f"{operator}_{len(self.proto.node)}"
        self.proto.node.append(helper.make_node(operator, list(map(self._name_of, inputs)), [name], **attributes))
        return Tensor(self, name)

    def join(self, *tensors: Tensor) -> Tensor:
        """Side by side."""
        return self.node("Concat", *tensors, axis=1) if len(tensors) > 1 else tensors[0]

    def _name_of(self, value: Any) -> str:
        if isinstance(value, Tensor):
            return value.name
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        key = array.dtype, array.shape, array.tobytes()
        if key not in self._constants:
            self._constants[key] = f"constant_{len(self._constants)}"
            self.proto.initializer.append(numpy_helper.from_array(array, self._constants[key]))
        return self._constants[key]
