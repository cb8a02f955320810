"""Kaldi searches the loop, and its lattice is read back as a trellis.

A lattice that is not determinized has one state for a frame and an HMM state, so it is the exact
engine's trellis with the pruned arcs at weight 0.
"""

import functools
import struct
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from phoneloop.acoustic.folder import SI
from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.decoding.pruning import MIN_ACTIVE
from phoneloop.decoding.settings import Decoder, Lattices
from phoneloop.decoding.trellis import LOG_FLOOR, Trellis, loop_weights
from phoneloop.errors import PhoneloopError
from phoneloop.kaldi import archives, programs
from phoneloop.kernels import kernel


@functools.lru_cache(maxsize=16)
def graph(loop: PhoneLoop, decoder: Decoder) -> bytes:
    """The loop as Kaldi's HCLG, from transition ids to phone ids. State 0 lies between phones."""
    entry, weights = loop_weights(loop, decoder)
    lines = []
    for q, phone in enumerate(loop.phone_ids):
        states = [*range(1 + q * loop.states, 1 + (q + 1) * loop.states), 0]
        lines.append(f"0 {states[0]} 0 {phone} {-entry}")
        lines += [
            f"{states[source]} {states[target]} {loop.transition_ids[a, q]} 0 {-weights[a, q]}"
            for a, (source, target) in enumerate(zip(loop.sources, loop.targets, strict=True))
            if np.isfinite(weights[a, q])
        ]
    return programs.run("fstcompile", stdin="\n".join([*lines, "0\n"]).encode()).stdout


def search_options(decoder: Decoder, lattices: Lattices) -> list[str]:
    return [
        f"--acoustic-scale={decoder.acoustic_scale}",
        f"--beam={lattices.beam}",
        f"--lattice-beam={lattices.lattice_beam}",
        "--determinize-lattice=false",  # it explodes on a phone loop
    ]


def lattice_paths(
    recognizer: Recognizer, scores: Sequence[np.ndarray], decoder: Decoder, lattices: Lattices
) -> Iterator[tuple[Trellis, bytes]]:
    """For each matrix of log-likelihoods [frame, pdf], its trellis and Kaldi's lattice."""
    matrices = ((str(i), m.take(recognizer.kaldi_columns, axis=1)) for i, m in enumerate(scores))
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "HCLG.fst").write_bytes(graph(recognizer.loop, decoder))
        Path(scratch, SI).symlink_to((recognizer.folder / SI).resolve())
        Path(scratch, "scores.ark").write_bytes(archives.pack(matrices))  # quicker than pipes
        options = [*search_options(decoder, lattices), f"--min-active={MIN_ACTIVE}"]
        tables = "ark:scores.ark", "ark:lat.ark"
        programs.run("latgen-faster-mapped", *options, SI, "HCLG.fst", *tables, cwd=scratch)
        archive = Path(scratch, "lat.ark").read_bytes()
    end = 0
    for i, matrix in enumerate(scores):
        key = f"{i} ".encode()
        if not archive.startswith(key, end):
            raise PhoneloopError("Kaldi found no path through an utterance. Widen lattices.beam.")
        start = end + len(key)
        trellis, end = _read(archive, start, recognizer.loop, len(matrix), decoder.acoustic_scale)
        yield trellis, archive[start:end]


def _read(
    archive: bytes, at: int, loop: PhoneLoop, frames: int, scale: float
) -> tuple[Trellis, int]:
    """Read one OpenFst vector FST. Returns where it ends, too."""
    at += 4  # the magic number
    for _ in ("FST type", "arc type"):
        at += 4 + struct.unpack_from("<i", archive, at)[0]
    *_, states, _ = struct.unpack_from("<iiQqqq", archive, at)
    at += struct.calcsize("<iiQqqq")
    words = np.frombuffer(archive, "<i4", (len(archive) - at) // 4, at)
    entries = np.full((frames, len(loop.phones)), np.inf, np.float32)
    arcs = np.full((frames, loop.pdfs.size), np.inf, np.float32)
    places = _inverse(loop.phone_ids), _inverse(loop.transition_ids.ravel())
    length = _read_costs(words, words.view("<f4"), states, *places, scale, entries, arcs)
    arcs -= arcs.min(axis=1, keepdims=True)
    weights = np.where(np.isinf(arcs), np.float32(0), np.exp(-arcs.clip(None, -LOG_FLOOR)))
    trellis = Trellis(loop, np.exp(-entries), weights.reshape(frames, *loop.pdfs.shape))
    return trellis, at + 4 * length


def _inverse(ids: np.ndarray) -> np.ndarray:
    places = np.zeros(ids.max() + 1, int)
    places[ids] = range(len(ids))
    return places


@kernel
def _read_costs(
    integers: np.ndarray,
    floats: np.ndarray,
    states: int,
    phone_places: np.ndarray,
    arc_places: np.ndarray,
    scale: float,
    entries: np.ndarray,
    arcs: np.ndarray,
) -> int:
    """States come in topological order, as two final costs, a 64-bit count, and that many arcs.

    An arc is a transition id, a phone id, the graph cost, the unscaled acoustic cost and a target.
    """
    times, at = np.zeros(states, np.int32), 0
    for state in range(states):
        count, at, t = integers[at + 2], at + 4, times[state]
        for _ in range(count):
            cost = floats[at + 2] + scale * floats[at + 3]
            if integers[at]:
                arcs[t, arc_places[integers[at]]] = cost
            else:
                entries[t, phone_places[integers[at + 1]]] = cost
            times[integers[at + 4]] = t + (integers[at] != 0)
            at += 5
    return at
