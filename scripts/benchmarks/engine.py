"""Features to trigram counts: the engines beside stock Kaldi, with one model on one core.

Kaldi's side is gmm-latgen-faster and lattice-to-post, which is a floor for any counting.
"""

import os
import sys

import numpy as np
from common import (
    ONE_CORE,
    PAPERS_LOOP,
    best,
    call,
    clips,
    describe_machine,
    features_of,
    row,
    scratch,
    stock_lattices,
)

from phoneloop.acoustic.folder import SHIPPED
from phoneloop.acoustic.gmm import log_likelihoods
from phoneloop.decoding.settings import Decoder
from phoneloop.kaldi import archives
from phoneloop.pipeline.decode import Decode
from phoneloop.pipeline.front_ends import FrontEnds
from phoneloop.pipeline.gmm import chain
from phoneloop.pipeline.stage import Batch, Segment
from phoneloop.systems.definitions import TABLE_1, Adaptation

ENGLISH = FrontEnds().gmm(SHIPPED / "en", "en")
CASES = {
    "exact, A1": [Decode(ENGLISH)],
    "exact, A1, the paper's loop": [Decode(ENGLISH, decoder=PAPERS_LOOP)],
    "exact, A1, nothing skipped": [Decode(ENGLISH, decoder=Decoder(skip=0))],
    "exact, all eight systems": [chain(Decode(ENGLISH), s, Adaptation()) for s in TABLE_1.values()],
    "lattice, A1, the paper's loop": [Decode(ENGLISH, "lattice", PAPERS_LOOP)],
}


def decode(speech: list[np.ndarray], passes: list[Decode]) -> None:
    segments = [Segment(np.arange(len(x)), {ENGLISH.front_end: x}) for x in speech]
    for start in range(0, len(segments), 16):
        batch = Batch([segments[start : start + 16]])
        for last in passes:
            batch[last]


def through_blas(packed: np.ndarray, x: np.ndarray) -> np.ndarray:
    """What `log_likelihoods` gives, without simd.py."""
    terms = np.hstack([x, x**2, np.ones((len(x), 1), "f")]) * np.float32(np.log(2))
    densities = (terms @ packed).reshape(len(x), -1, len(ENGLISH.gmm.gmm.weights))
    peaks = densities.max(axis=1)
    densities -= peaks[:, None]
    return peaks + np.log(
        np.exp(densities.clip(-60, None, out=densities), out=densities).sum(axis=1)
    )


def main(seconds: float = 600) -> None:
    os.sched_setaffinity(0, {ONE_CORE})
    describe_machine()
    speech = features_of(clips(seconds, 8000), 8000, ENGLISH.front_end)
    print(f"# {len(speech)} utterances, {sum(map(len, speech)) / 100:.0f} s of speech")
    row("case", "cpu_seconds", "times_faster")
    with scratch() as folder:
        entries = ((f"u{i}", x) for i, x in enumerate(speech))
        (folder / "feats.ark").write_bytes(archives.pack(entries))
        kaldi = best(lambda: stock_lattices(ENGLISH.recognizer, folder)).cpu
        row("stock Kaldi, the paper's loop", kaldi, 1.0)
        same = stock_lattices(ENGLISH.recognizer, folder, Decoder()).cpu
        row("stock Kaldi, the default loop", same, kaldi / same)
    for name, passes in CASES.items():
        ours = best(lambda passes=passes: call(lambda: decode(speech, passes))).cpu
        row(name, ours, kaldi / ours)
    packed = ENGLISH.gmm.packed
    flat = packed.transpose(1, 2, 0).reshape(packed.shape[1], -1)
    np.testing.assert_allclose(
        through_blas(flat, speech[0]), log_likelihoods(packed, speech[0]), atol=0.01
    )
    row(
        "likelihoods alone",
        best(lambda: call(lambda: [log_likelihoods(packed, x) for x in speech])).cpu,
    )
    row("  through BLAS", best(lambda: call(lambda: [through_blas(flat, x) for x in speech])).cpu)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
