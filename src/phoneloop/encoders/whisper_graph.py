"""Whisper's encoder and the first step of its decoder, as an ONNX graph in 8 bits.

Its inputs are the fields of `passes.WhisperInput`. Its outputs are `sums_N` and `frames_N` for
each layer N, and `logits`.

A few dimensions of Whisper's frames are far larger than the rest, and would take up all 8 bits.
So the frames stay rotated from the first layer to the last, as in QuaRot (Ashkboos et al., 2024).
That costs nothing, as the rotation is folded into the weights, and so is each layer norm's scale.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from phoneloop.encoders.graph import MICROSOFT, WEIGHTS, Graph
from phoneloop.encoders.quantization import BLOCK, HADAMARD, rotate
from phoneloop.encoders.tensors import Tensors
from phoneloop.encoders.weights import MOST_LANGUAGES, Weights, read_config
from phoneloop.files import atomic, write_bytes

INPUTS = {
    "spectrogram": np.float32,
    "sources": np.int64,
    "positions": np.int64,
    "log_weights": np.float32,
    "is_speech": np.float32,
}


class Affine(NamedTuple):
    matrix: np.ndarray  # [input, output]
    bias: np.ndarray

    def rotated(self) -> "Affine":
        """With its output rotated."""
        return Affine(rotate(self.matrix), rotate(self.bias))


def write_whisper(weights: Weights, path: Path) -> None:
    """The graph appears last, so where it is, its weights are whole."""
    with atomic(path.with_name(WEIGHTS)) as partial, partial.open("wb") as file:
        graph = Graph(file, INPUTS)
        Whisper(graph, weights).build()
    write_bytes(path, graph.serialize())


class Whisper:
    def __init__(self, graph: Graph, weights: Weights) -> None:
        self.graph, self.op, self.weights = graph, graph.op, weights
        self.tensors, self.config = Tensors(weights.folder), read_config(weights.folder)

    def build(self) -> None:
        x = self.embed()  # [1, frame, dimension]
        count = self.op("Shape", "log_weights")
        square = self.op("Concat", np.array([1, 1]), count, count, axis=0)
        attention_bias = self.op("Expand", "log_weights", square)
        normal = self.normalize(x)
        for number in range(1, self.weights.layers + 1):
            layer = f"encoder.layers.{number - 1}"
            x = self.op("Add", x, self.self_attention(layer, normal, attention_bias))
            x, units = self.feed_forward(layer, x)
            normal = self.normalize(x)
            self.op("MatMul", "is_speech", self.op("Relu", units), name=f"sums_{number}")
            self.op("Identity", self.rotate(normal), name=f"frames_{number}")
        if self.weights.decoder_layers:
            self.detect(normal)

    def embed(self) -> str:
        first = self.convolution("encoder.conv1")
        x = self.op("MatMul", self.neighbours("spectrogram", stride=1), first.matrix)
        x = self.op("BiasGelu", x, first.bias, domain=MICROSOFT)
        x = self.op("Unsqueeze", self.neighbours(x, stride=2), np.array([0]))
        x = self.gelu(self.graph.linear_by_frame(x, *self.convolution("encoder.conv2")))
        places = self.op("Gather", self.tensors["encoder.embed_positions.weight"], "positions")
        return self.rotate(self.op("Add", self.op("Gather", x, "sources", axis=1), places))

    def self_attention(self, layer: str, normal: str, attention_bias: str) -> str:
        query, key, value = (
            self.reader(f"{layer}.self_attn.{role}_proj", f"{layer}.self_attn_layer_norm")
            for role in "qkv"
        )
        inputs = [self.graph.linear(normal, *one) for one in (query, key, value.rotated())]
        heads = self.config["encoder_attention_heads"]
        mixed = self.op(
            "MultiHeadAttention", *inputs, "", "", attention_bias, num_heads=heads, domain=MICROSOFT
        )
        matrix, bias = self.writer(f"{layer}.self_attn.out_proj")
        return self.graph.linear(mixed, rotate(matrix.T).T, bias)

    def feed_forward(self, layer: str, x: str) -> tuple[str, str]:
        """The layer's output, and its units' activations."""
        first = self.reader(f"{layer}.fc1", f"{layer}.final_layer_norm")
        units = self.gelu(self.graph.linear(self.normalize(x), *first))
        change = self.graph.linear_by_frame(units, *self.writer(f"{layer}.fc2"))
        return self.op("Add", x, change), units

    def detect(self, frames: str) -> None:
        """The decoder on its first token. The tokens of the languages follow that one."""
        start = self.config["decoder_start_token_id"]
        tokens = self.tensors["decoder.embed_tokens.weight"][start:][: 1 + MOST_LANGUAGES].copy()
        first = tokens[0] + self.tensors["decoder.embed_positions.weight"][0]
        x = self.graph.constant(rotate(first)[None, None])
        for number in range(self.weights.decoder_layers):
            layer = f"decoder.layers.{number}"
            # A lone token attends only to itself.
            value = self.reader(f"{layer}.self_attn.v_proj", f"{layer}.self_attn_layer_norm")
            out = self.writer(f"{layer}.self_attn.out_proj")
            both = value.matrix @ out.matrix, value.bias @ out.matrix + out.bias
            x = self.op("Add", x, self.graph.linear(self.normalize(x), *both))
            x = self.op("Add", x, self.cross_attention(layer, self.normalize(x), frames))
            x, _ = self.feed_forward(layer, x)
        matrix, bias = self.after_norm(Affine(tokens[1:].T, np.zeros(1)), "decoder.layer_norm")
        self.op("Add", self.op("MatMul", self.normalize(x), matrix), bias, name="logits")

    def cross_attention(self, layer: str, normal: str, frames: str) -> str:
        """For one token, it is far cheaper to project each head's query than each frame's key."""
        heads, name = self.config["decoder_attention_heads"], f"{layer}.encoder_attn"
        size = self.weights.width // heads
        own = np.kron(np.eye(heads), np.ones(size))  # [head, dimension]
        query = self.graph.linear(normal, *self.reader(f"{name}.q_proj", f"{name}_layer_norm"))
        key, value = (self.reader(f"{name}.{role}_proj", "encoder.layer_norm") for role in "kv")
        queries = self.graph.linear(self.op("Mul", query, own / np.sqrt(size)), key.matrix.T)
        scores = self.op("FusedMatMul", queries, frames, transB=1, domain=MICROSOFT)
        attention = self.op("Softmax", self.op("Add", scores, "log_weights"))
        values = self.graph.linear(self.op("MatMul", attention, frames), *value)
        mixed = self.op("ReduceSum", self.op("Mul", values, own), np.array([1]))
        return self.graph.linear(mixed, *self.writer(f"{name}.out_proj"))

    def neighbours(self, x: str, stride: int) -> str:
        """[frame, 3 * channel], which makes a convolution a product."""
        padded = self.op("Pad", x, np.array([1, 0, 1, 0]))
        shifted = [
            self.op("Slice", padded, *np.array([[start], [end], [0], [stride]]))
            for start, end in ((0, -2), (1, -1), (2, np.iinfo(np.int32).max))
        ]
        return self.op("Concat", *shifted, axis=1)

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain=MICROSOFT)

    def normalize(self, x: str) -> str:
        return self.op("LayerNormalization", x, np.ones(self.weights.width))

    def rotate(self, x: str) -> str:
        blocks = self.op("MatMul", self.op("Reshape", x, np.array([-1, BLOCK])), HADAMARD)
        return self.op("Reshape", blocks, np.array([1, -1, self.weights.width]))

    def convolution(self, name: str) -> Affine:
        kernel = self.tensors[f"{name}.weight"].T  # [offset, input, output]
        return Affine(kernel.reshape(-1, self.weights.width), self.tensors[f"{name}.bias"])

    def stored(self, name: str) -> Affine:
        """In float64, so that each machine's rounding leads to the same integers."""
        matrix = self.tensors[f"{name}.weight"].T.astype(float)
        is_key = name.endswith("k_proj")
        return Affine(matrix, np.zeros(matrix.shape[1]) if is_key else self.tensors[f"{name}.bias"])

    def writer(self, name: str) -> Affine:
        """A product that adds to the rotated frames."""
        return self.stored(name).rotated()

    def reader(self, name: str, norm: str) -> Affine:
        """A product that takes the rotated frames, normalized."""
        return self.after_norm(self.stored(name), norm)

    def after_norm(self, affine: Affine, norm: str) -> Affine:
        scale, shift = self.tensors[f"{norm}.weight"], self.tensors[f"{norm}.bias"]
        return Affine(rotate(affine.matrix.T * scale).T, shift @ affine.matrix + affine.bias)
