"""Whisper on ONNX Runtime. One cached graph has every output, and each use takes a part of it."""

import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from phoneloop.encoders.cache import find_cached, writable_cache
from phoneloop.encoders.passes import Activations, whisper_input
from phoneloop.encoders.taps import Taps
from phoneloop.encoders.weights import Weights, read_config
from phoneloop.files import digest, file_digest, write_bytes

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or the import starts reporting to Microsoft
import onnxruntime

GRAPH = "whole.onnx"
BUILDERS = ("whisper_graph.py", "graph.py", "quantization.py", "tensors.py")


class OnnxWhisper:
    def __init__(self, weights: Weights, taps: Taps) -> None:
        self._taps = taps
        self._bins = read_config(weights.folder)["num_mel_bins"]
        self._outputs = [f"sums_{layer}" for layer in taps.pooled]
        self._outputs += [f"frames_{layer}" for layer in taps.frames]
        self._outputs += ["logits"] if taps.detector else []
        graph = cached_graph(weights)
        try:
            self._session = _open(graph, self._outputs)
        except Exception:  # it is damaged; the libraries have no common base for their errors
            self._session = _open(_build(weights, replace=True), self._outputs)
        self._inputs = [one.name for one in self._session.get_inputs()]

    def __call__(self, speech: Sequence[np.ndarray]) -> list[Activations]:
        """One at a time: a batch would share its scales, so that each changed the others."""
        return list(map(self._run, speech))

    def _run(self, speech: np.ndarray) -> Activations:
        given = whisper_input(speech, self._bins, self._taps)
        feed = {name: getattr(given, name) for name in self._inputs}
        found = iter(self._session.run(self._outputs, feed))
        return Activations(
            sums=[next(found).ravel() for _ in self._taps.pooled],
            frames=[next(found)[0, : given.spoken] for _ in self._taps.frames],
            logits=next(found, np.empty(0)).ravel(),
        )


def cached_graph(weights: Weights) -> Path:
    """The whole graph's file. It is built if this is its first use."""
    return find_cached(_name(weights)) or _build(weights)


def _name(weights: Weights) -> str:
    code = [file_digest(Path(__file__).with_name(module)) for module in BUILDERS]
    key = digest(read_config(weights.folder), code, onnxruntime.__version__)
    return f"graphs/{weights.digest}-{key}/{GRAPH}"


def _build(weights: Weights, replace: bool = False) -> Path:
    """Of the jobs that start together, one builds it and the rest wait."""
    from filelock import FileLock

    from phoneloop.encoders.whisper_graph import write_whisper

    path = writable_cache() / _name(weights)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name("lock")):
        if replace or not path.exists():
            print(f"Converting {weights.name} to 8 bits in {path.parent}, once.", file=sys.stderr)
            for stale in (*path.parent.glob("part-*"), *path.parent.glob(".partial-*")):
                stale.unlink(missing_ok=True)
            write_whisper(weights, path)
    return path


def _open(graph: Path, outputs: list[str]) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # so it starts no thread, which a fork would lose
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False  # it would keep a plan for every length of speech
    options.log_severity_level = 4  # errors are raised all the same
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(graph.parent)
    )
    return onnxruntime.InferenceSession(_part(graph, outputs), options, ["CPUExecutionProvider"])


def _part(graph: Path, outputs: list[str]) -> bytes:
    """Parts are small, as they share the file of weights. A kept one spares the import of onnx."""
    path = graph.with_name(f"part-{digest(outputs)}.onnx")
    with contextlib.suppress(OSError):
        return path.read_bytes()
    from phoneloop.encoders.graph import subgraph

    part = subgraph(graph, outputs)
    with contextlib.suppress(OSError):
        write_bytes(path, part)
    return part
