"""Writing an ONNX graph whose weights lie in a file beside it, and taking a part of one."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import helper, numpy_helper

from phoneloop.encoders.quantization import quantize

WEIGHTS = "weights.bin"
MICROSOFT = "com.microsoft"  # the domain of ONNX Runtime's own operators
OPSETS = {"": 18, MICROSOFT: 1}
IR_VERSION = 9
PAGE = 4096  # bytes: a tensor that starts on a page can be mapped into memory
GELU_LEAST, GELU_ZERO = -0.17, 24  # its least value, and the level of 256 that stands for 0


class Graph:
    """Values are known by their names. Weights go straight to the file, and are not kept."""

    def __init__(self, weights: BinaryIO, inputs: Mapping[str, type]) -> None:
        self._weights = weights
        self._graph = onnx.GraphProto(name="encoder")
        for name, kind in inputs.items():
            element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
            self._graph.input.append(helper.make_tensor_value_info(name, element, None))

    def op(self, kind: str, *inputs: str | np.ndarray, name: str = "", **attributes: Any) -> str:
        """Add a node, and return the name of its output."""
        names = [one if isinstance(one, str) else self.constant(one) for one in inputs]
        name = name or f"{kind}_{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(kind, names, [name], name, **attributes))
        return name

    def linear(self, x: str, matrix: np.ndarray, bias: np.ndarray | None = None) -> str:
        """`x @ matrix + bias` in 8 bits. Each call finds one scale for all of `x`."""
        rest = () if bias is None else ("", bias)
        return self.op("DynamicQuantizeMatMul", x, *quantize(matrix), *rest, domain=MICROSOFT)

    def linear_by_frame(self, x: str, matrix: np.ndarray, bias: np.ndarray) -> str:
        """The same for GELU's output [1, frame, unit], whose frames differ tenfold in their peaks.

        So each frame has a scale of its own.
        """
        peaks = self.op("ReduceMax", x, np.array([0, 2]), keepdims=0)
        steps = self.op("Div", peaks, np.array(255.0 - GELU_ZERO))
        steps = self.op("Max", steps, np.array(-GELU_LEAST / GELU_ZERO))
        zero = np.array(GELU_ZERO, np.uint8)
        zeros = self.op("Expand", zero, self.op("Shape", steps))
        levels = self.op("QuantizeLinear", x, steps, zeros, axis=1)
        integers, scales = quantize(matrix)
        product = self.op(
            "MatMulIntegerToFloat", levels, integers, np.array(1.0), scales, zero, domain=MICROSOFT
        )
        scaled = self.op("Mul", product, self.op("Unsqueeze", steps, np.array([1])))
        return self.op("Add", scaled, bias)

    def constant(self, array: np.ndarray) -> str:
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        name = f"constant_{len(self._graph.initializer)}"
        if array.nbytes < PAGE:
            self._graph.initializer.append(numpy_helper.from_array(array, name))
            return name
        offset = self._weights.seek(-self._weights.tell() % PAGE, 1)
        length = self._weights.write(array.tobytes())
        tensor = self._graph.initializer.add(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=onnx.TensorProto.EXTERNAL,
        )
        for key, value in {"location": WEIGHTS, "offset": offset, "length": length}.items():
            tensor.external_data.add(key=key, value=str(value))
        return name

    def serialize(self) -> bytes:
        return _serialize(self._graph)


def subgraph(path: Path, outputs: Sequence[str]) -> bytes:
    """The model of just what these values need."""
    whole = onnx.load(path, load_external_data=False).graph
    needed, nodes = set(outputs), []
    for node in reversed(whole.node):
        if node.output[0] in needed:
            needed.update(node.input)
            nodes.append(node)
    part = helper.make_graph(
        nodes[::-1],
        whole.name,
        [one for one in whole.input if one.name in needed],
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
        [one for one in whole.initializer if one.name in needed],
    )
    return _serialize(part)


def _serialize(graph: onnx.GraphProto) -> bytes:
    opsets = [helper.make_opsetid(*opset) for opset in OPSETS.items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION).SerializeToString()
