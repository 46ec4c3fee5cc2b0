"""Seeded, realistic inputs for an ONNX model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnx

Array: TypeAlias = np.ndarray[Any, Any]

# Operators whose first result holds values of their first operand.
VALUE_PRESERVING = {"Cast", "Expand", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"}


def smallest_table(graph: onnx.GraphProto, name: str) -> int | None:
    """The fewest rows of any weight table that the value `name` indexes, such as a vocabulary."""
    shapes = {tensor.name: tensor.dims for tensor in graph.initializer}
    aliases = {name}
    sizes: list[int] = []
    for node in graph.node:
        if node.op_type in VALUE_PRESERVING and node.input[0] in aliases:
            aliases.add(node.output[0])
        elif node.op_type == "Gather" and node.input[1] in aliases and node.input[0] in shapes:
            axis = next((field.i for field in node.attribute if field.name == "axis"), 0)
            sizes.append(shapes[node.input[0]][axis])
    return min(sizes, default=None)


def padded_mask(shape: list[int], random: np.random.Generator) -> Array:
    """Each row is true for at least its first half, and then ends in padding."""
    length = shape[-1]
    half = (length + 1) // 2
    return np.arange(length) < random.integers(half, max(length, half + 1), (*shape[:-1], 1))


def symbolic_dimensions(graph: onnx.GraphProto) -> set[str]:
    shapes = (value.type.tensor_type.shape for value in graph.input)
    return {axis.dim_param for shape in shapes for axis in shape.dim} - {""}


def make_inputs(model: Path, dimensions: Mapping[str, int], seed: int = 0) -> dict[str, Array]:
    """Values for the inputs that have no default. Symbolic sizes not in `dimensions` are 1.

    An input with "mask" in its name gets padded rows. Other floats are standard normal, indices
    range over their table, and the remaining integers are 0 or 1.
    """
    graph = onnx.load(model, load_external_data=False).graph
    symbols = symbolic_dimensions(graph)
    if unknown := dimensions.keys() - symbols:
        known = ", ".join(sorted(symbols)) or "none"
        raise ValueError(f"no dimension is named {min(unknown)}; the model has: {known}")

    defaults = {tensor.name for tensor in graph.initializer}
    random = np.random.default_rng(seed)
    inputs = {}
    for value in graph.input:
        if value.name in defaults:
            continue
        dtype = onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        shape = [
            axis.dim_value if axis.HasField("dim_value") else dimensions.get(axis.dim_param, 1)
            for axis in value.type.tensor_type.shape.dim
        ]
        if "mask" in value.name.lower() and shape:
            values = padded_mask(shape, random)
        elif dtype.kind == "f":
            values = random.standard_normal(shape)
        else:
            values = random.integers(smallest_table(graph, value.name) or 2, size=shape)
        inputs[value.name] = np.asarray(values, dtype)
    return inputs
