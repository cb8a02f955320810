import dataclasses
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from phoneloop.encoders import cache as cache_module
from phoneloop.encoders.encoder import check_runtime, load_encoder
from phoneloop.encoders.taps import Taps
from phoneloop.encoders.weights import find_weights
from phoneloop.errors import PhoneloopError
from phoneloop.files import digest, file_digest


def fetch(*arguments, **variables):
    command = [sys.executable, "-c", "from phoneloop.cli import main; main()", "fetch", *arguments]
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


@pytest.fixture
def hub():
    """A stand-in for Hugging Face, which serves the folder `hub.model` or else has no model."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if server.model is None:
                status, body = 404, b"{}"
            elif "/tree/" in self.path:
                sizes = {p.name: p.stat().st_size for p in server.model.iterdir()}
                listed = [
                    {"type": "file", "path": n, "size": s, "oid": n} for n, s in sizes.items()
                ]
                status, body = 200, json.dumps(listed).encode()
            elif self.path.startswith("/api/"):
                listed = [{"rfilename": path.name} for path in server.model.iterdir()]
                about = {"id": "our/whisper", "sha": "c" * 40, "siblings": listed}
                status, body = 200, json.dumps(about).encode()
            else:
                status, body = 200, (server.model / Path(self.path).name).read_bytes()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", digest(Path(self.path).name))
            self.send_header("X-Repo-Commit", "c" * 40)
            self.send_header("X-Error-Code", "RepoNotFound" if status == 404 else "")
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.model, server.url = None, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_facts_and_the_digest_of_format_1(tiny):
    assert (tiny.digest, tiny.layers, tiny.width, tiny.languages) == (
        "767c61b85805beac",
        4,
        384,
        99,
    )
    assert find_weights(tiny.name, tiny.revision, tiny.digest) == tiny
    assert Taps.of_format_1(tiny) == Taps((2, 3, 4), (3,), detector=True, languages=99)
    large = dataclasses.replace(tiny, layers=32, decoder_layers=32, width=1280, units=5120)
    assert large.memory_mb("cuda") > 6200 > large.memory_mb() > 1600 > tiny.memory_mb()
    assert large.cpu_seconds(3600) > 50 * tiny.cpu_seconds(3600)


def test_finding_them_imports_nothing_heavy(tiny):
    code = (
        "import sys; from phoneloop.encoders.weights import find_weights; "
        f"find_weights({tiny.name!r}); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "torch", "onnxruntime", "huggingface_hub.hf_api"}.isdisjoint(loaded)


def test_fetch_states_the_size_and_then_needs_no_network(save_whisper, hub, tmp_path, cache):
    _, hub.model = save_whisper()
    (hub.model / "pytorch_model.bin").write_bytes(bytes(5_000_000))
    size = (hub.model / "model.safetensors").stat().st_size / 1e6
    variables = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": tmp_path / "hub"}
    first = fetch("our/whisper", **variables)
    assert first.stderr.startswith(f"Downloading our/whisper ({size:.0f} MB)"), first.stderr
    assert "100%" in first.stderr and len(list(cache.glob("graphs/*/*.onnx"))) == 1
    assert {p.name for p in Path(first.stdout.strip()).iterdir()} == {
        "config.json",
        "model.safetensors",
    }
    hub.model = None
    again = fetch("our/whisper", **variables)
    assert (again.stdout, again.stderr) == (first.stdout, "")


def test_a_wrong_name_and_no_network(hub, tmp_path):
    variables = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": tmp_path}
    assert "Check the name" in fetch("our/wisper", **variables).stderr
    hub.shutdown()
    hub.server_close()
    for offline in "01":
        result = fetch(HF_HUB_OFFLINE=offline, **variables)
        (message,) = result.stderr.splitlines()
        assert result.returncode == 1 and "openai/whisper-small" in message
        assert "--encoder DIR" in message and "--encoder none" in message


def test_a_digest_is_remembered_until_the_file_changes(save_whisper, monkeypatch):
    _, folder = save_whisper()
    first, path = find_weights(str(folder)), folder / "model.safetensors"
    with monkeypatch.context() as patch:
        patch.setattr(cache_module, "file_digest", None)
        assert find_weights(str(folder), expected=first.digest) == first
    before = path.stat()
    path.write_bytes(path.read_bytes()[:-4] + b"1234")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(PhoneloopError, match="other weights"):
        find_weights(str(folder), expected=first.digest)


def test_a_variant_of_the_weights_counts_only_for_format_1(save_whisper):
    _, folder = save_whisper()
    alone = find_weights(str(folder)).digest
    shutil.copy(folder / "model.safetensors", folder / "model.fp32.safetensors")
    both = digest([file_digest(folder / "model.safetensors")] * 2)
    assert find_weights(str(folder)).digest == alone
    assert find_weights(str(folder), expected=both).digest == both


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", None, "it has no config.json"),
        ("config.json", "{", "config.json is damaged"),
        ("config.json", '{"model_type": "whisper"}', "has no 'encoder_layers'"),
        ("config.json", '{"model_type": "bert"}', "is a bert model"),
        ("model.safetensors", None, "it has no model.safetensors"),
        ("model.safetensors", "version https://git-lfs", "model.safetensors is damaged"),
    ],
)
def test_a_bad_folder(save_whisper, file, content, message):
    _, folder = save_whisper()
    (folder / file).unlink() if content is None else (folder / file).write_text(content)
    with pytest.raises(PhoneloopError, match=message):
        load_encoder(find_weights(str(folder)), Taps(pooled=(1,)))


def test_what_needs_the_extra_says_so(tiny, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    check_runtime(tiny)
    for weights, device in ((tiny, "cuda"), (dataclasses.replace(tiny, is_whisper=False), "cpu")):
        with pytest.raises(PhoneloopError, match=r"pip install .*\[encoder\]"):
            check_runtime(weights, device)
