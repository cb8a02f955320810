"""What the benchmarks share: clocks, inputs, and stock Kaldi's side."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import threadpoolctl

from phoneloop import simd
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.corpus import audio
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.recording import Recording
from phoneloop.corpus.utterance import Utterance
from phoneloop.decoding.lattice import graph, search_options
from phoneloop.decoding.settings import Decoder, Lattices
from phoneloop.errors import NoSpeechError
from phoneloop.experiment.project import corpora_folder
from phoneloop.kaldi.programs import locate
from phoneloop.pipeline.stage import Batch, FrontEnd
from phoneloop.pipeline.whole import segments_of

CORPORA = corpora_folder()
PHONELOOP = locate("phoneloop")
PAPERS_LOOP = Decoder(grammar_scale=1)  # it gives Kaldi smaller lattices than the default loop
ONE_CORE = min(os.sched_getaffinity(0))
CODECS = {"wav": "pcm_s16le", "mp3": "libmp3lame", "opus": "libopus"}


class Cost(NamedTuple):
    cpu: float  # seconds
    wall: float
    peak: float  # MiB, of the largest process

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.cpu + other.cpu, self.wall + other.wall, max(self.peak, other.peak))


def process(*command: object, one_core: bool = False, **options: object) -> Cost:
    """The cost of a command and its children. GNU time keeps this process's memory out of it."""
    pinned = ["taskset", "-c", str(ONE_CORE)] if one_core else []
    with tempfile.NamedTemporaryFile("r") as report:
        timer = [*pinned, locate("time"), "-f", "%U %S %M", "-o", report.name]
        started = time.perf_counter()
        result = subprocess.run([*timer, *map(str, command)], capture_output=True, **options)
        wall = time.perf_counter() - started
        if result.returncode:
            sys.exit(result.stderr.decode())
        user, system, peak = map(float, report.read().split())
    return Cost(user + system, wall, peak / 1024)


def best(measure: Callable[[], Cost], times: int = 3) -> Cost:
    return min((measure() for _ in range(times)), key=lambda cost: cost.wall)


def call(function: Callable[[], object]) -> Cost:
    """The cost of a call in this process, with that of the programs that it starts."""
    before, started = os.times(), time.perf_counter()
    own = time.process_time()
    function()
    children = sum(os.times()[2:4]) - sum(before[2:4])
    return Cost(time.process_time() - own + children, time.perf_counter() - started, 0)


def row(*cells: object) -> None:
    print(*(f"{c:.3f}" if isinstance(c, float) else c for c in cells), sep="\t", flush=True)


def describe_machine() -> None:
    np.ones((2, 2)) @ np.ones((2, 2))
    blas = next(one for one in threadpoolctl.threadpool_info() if one["user_api"] == "blas")
    info = Path("/proc/cpuinfo").read_text()
    processor = info.partition("model name")[2].splitlines()[0].strip("\t :")
    print(f"# {processor}, {simd.WIDTH} lanes, BLAS kernel {blas['architecture']}", flush=True)


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def untuned_speech() -> list[Utterance]:
    """Short and long clips in turns. No setting was chosen on them."""
    short, long = (read_corpus(CORPORA / name) for name in ("commonvoice-14", "librispeech-mini"))
    long = [utterance for utterance in long if utterance.split == "test"]
    order = np.random.default_rng(0).permutation(len(short))
    return [
        one
        for i, last in enumerate(long)
        for one in (*(short[j] for j in order[3 * i :][:3]), last)
    ]


def clips(seconds: float, rate: int) -> list[np.ndarray]:
    found: list[np.ndarray] = []
    for utterance in cycle(untuned_speech()):
        if sum(map(len, found)) >= seconds * rate:
            break
        found.append(audio.read(utterance.source, rate))
    return found


def features_of(speech: Sequence[np.ndarray], rate: int, front_end: FrontEnd) -> list[np.ndarray]:
    """Of each segment of those clips that hold speech."""
    segments = []
    for samples in speech:
        with suppress(NoSpeechError):
            segments += segments_of(front_end, Recording(samples, rate))
    return Batch([segments])[front_end]


def write_audio(path: Path, blocks: Sequence[np.ndarray], rate: int) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as file:
        stream = file.add_stream(CODECS[path.suffix[1:]], rate, layout="mono")
        if path.suffix == ".opus":
            stream.options = {"compression_level": "0"}
        for block in blocks:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block[None]), "flt", "mono")
            frame.sample_rate = rate
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def stock_lattices(recognizer: Recognizer, folder: Path, decoder: Decoder = PAPERS_LOOP) -> Cost:
    """Stock Kaldi on one core, from folder/feats.ark to the posteriors of its lattices."""
    (folder / "HCLG.fst").write_bytes(graph(recognizer.loop, decoder))
    search = [
        *search_options(decoder, Lattices(13, 6)),
        recognizer.folder / "final.mdl",
        "HCLG.fst",
    ]
    commands = [
        [locate("gmm-latgen-faster"), *search, "ark:feats.ark", "ark:lat.ark"],
        [locate("lattice-to-post"), "--acoustic-scale=0.1", "ark:lat.ark", "ark:/dev/null"],
    ]
    first, second = (process(*command, one_core=True, cwd=folder) for command in commands)
    return first + second
