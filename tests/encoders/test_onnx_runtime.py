"""An answer depends on the speech alone, and the cache of graphs survives what befalls caches."""

import multiprocessing
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from phoneloop.encoders import onnx_runtime
from phoneloop.encoders.encoder import load_encoder
from phoneloop.encoders.graph import subgraph
from phoneloop.encoders.quantization import quantize
from phoneloop.encoders.taps import Taps
from phoneloop.errors import PhoneloopError

TAPS = Taps(pooled=(2, 3), frames=(3,), detector=True)
load_afresh = load_encoder.__wrapped__
JOB = """
import sys
sys.modules["torch"] = sys.modules["transformers"] = None
import numpy as np
from phoneloop.encoders.encoder import load_encoder
from phoneloop.encoders.taps import Taps
from phoneloop.encoders.weights import find_weights
encoder = load_encoder(find_weights("openai/whisper-tiny"), Taps(pooled=(2,)))
print(encoder([np.sin(np.arange(9000) ** 1.5)])[0].pooled.tolist())
"""
PRODUCT = """
import os
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy as np, onnxruntime
session = onnxruntime.InferenceSession("product.onnx")
print(session.run(None, {"x": np.full((8, 64), 255, np.uint8)})[0][0].tolist())
"""


def test_other_files_threads_and_forks_change_nothing(tiny, clips):
    encoder = load_encoder(tiny, TAPS)
    alone = [encoder([clip])[0] for clip in clips]
    np.testing.assert_equal(encoder(clips[::-1])[::-1], alone)
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_equal(list(pool.map(lambda c: encoder([c])[0], clips * 2)), alone * 2)
    context = multiprocessing.get_context("fork")
    queue = context.Queue()
    child = context.Process(target=lambda: queue.put(encoder(clips)), daemon=True)
    child.start()
    np.testing.assert_equal(queue.get(timeout=120), alone)
    child.join()


def test_other_taps_change_nothing_and_later_layers_do_not_run(tiny, clips):
    (among,), (alone,) = (load_encoder(tiny, t)(clips[:1]) for t in (TAPS, Taps(pooled=(2,))))
    np.testing.assert_array_equal(alone.pooled, among.pooled[: tiny.units])
    assert alone.detector.size == alone.frames.size == 0
    nodes = onnx.load_from_string(subgraph(onnx_runtime.cached_graph(tiny), ["sums_2"])).graph.node
    kinds = [node.op_type for node in nodes]
    assert kinds.count("MultiHeadAttention") == 2
    assert kinds.count("MatMulIntegerToFloat") == 2  # a convolution's, and the first layer's


@pytest.mark.parametrize("samples", [1, 700, 472000, 472001, 44 * 16000])
def test_any_length(tiny, clips, samples):
    (found,) = load_encoder(tiny, Taps((1,), (1,), spacing="ends"))([np.resize(clips[0], samples)])
    assert found.frames.shape[1] == pytest.approx(samples / 320, abs=2)
    assert np.linalg.norm(found.pooled) == pytest.approx(1, abs=1e-4)


def test_a_layer_that_is_not_there(tiny):
    with pytest.raises(PhoneloopError, match=r"no layer 5\. Choose from 1 to 4"):
        load_encoder(tiny, Taps(pooled=(5,)))


@given(arrays(float, (8, 3), elements=st.floats(-4, 4)))
def test_no_pair_of_products_overflows_16_bits(matrix):
    integers, scales = quantize(matrix)
    assert (np.abs(integers * scales - matrix) <= scales * 0.5001).all()
    pairs = 255 * integers.astype(int).reshape(4, 2, 3)
    assert pairs.clip(min=0).sum(axis=1).max() < 2**15
    assert pairs.clip(max=0).sum(axis=1).min() >= -(2**15)


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-user"
)
def test_products_are_exact_on_a_processor_without_vnni(tmp_path):
    """The last column has a full 8 bits, to show that this processor does saturate."""
    integers, _ = quantize(np.random.default_rng(0).standard_normal((64, 31)))
    integers = np.hstack([integers, np.full((64, 1), 127, np.int8)])
    model = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["": 18]>'
        "product (uint8[8, 64] x) => (int32[8, 32] y) { y = MatMulInteger(x, w) }"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(integers, "w"))
    onnx.save(model, tmp_path / "product.onnx")
    command = ["qemu-x86_64", "-cpu", "Haswell", sys.executable, "-c", PRODUCT]
    environment = os.environ | {"OPENBLAS_CORETYPE": "Haswell"}
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    exact = np.fromstring(printed.strip("[]\n"), sep=",") == 255 * integers.sum(axis=0)
    assert exact.tolist() == [True] * 31 + [False]


def test_jobs_that_start_together_build_once_with_no_pytorch(tiny, cache):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    jobs = [subprocess.Popen([sys.executable, "-c", JOB], **pipes) for _ in range(3)]
    answers, messages = zip(*(job.communicate() for job in jobs), strict=True)
    assert [job.returncode for job in jobs] == [0] * 3, messages
    assert len(set(answers)) == 1 and "".join(messages).count("Converting") == 1


def test_a_damaged_graph_is_built_again(tiny, clips, cache):
    before = load_afresh(tiny, TAPS)(clips[:1])
    for pattern in ("weights.bin", "part-*"):
        (path,) = cache.glob(f"graphs/*/{pattern}")
        os.truncate(path, path.stat().st_size // 2)
        np.testing.assert_equal(load_afresh(tiny, TAPS)(clips[:1]), before)


def test_another_runtime_has_another_graph(tiny, cache, monkeypatch):
    before = onnx_runtime.cached_graph(tiny)
    monkeypatch.setattr(onnx_runtime.onnxruntime, "__version__", "0.0")
    assert onnx_runtime.cached_graph(tiny) != before


def test_a_home_that_cannot_be_written(tiny, cache, tmp_path, monkeypatch, capsys):
    cache.write_text("No folder can be made here, even by root.")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    graph = onnx_runtime.cached_graph(tiny)
    assert onnx_runtime.cached_graph(tiny) == graph
    assert capsys.readouterr().err.count("Converting") == 1
    graph.parents[2].chmod(0o777)
    with pytest.raises(PhoneloopError, match="Set PHONELOOP_CACHE"):
        onnx_runtime.cached_graph(tiny)
