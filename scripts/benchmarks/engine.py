"""Features to trigram counts: the engines beside stock Kaldi, with one model on one core.

Kaldi's side is gmm-latgen-faster and lattice-to-post, which is a floor for any counting.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from common import (
    ONE_CORE,
    PAPERS_LOOP,
    call,
    clips,
    describe_machine,
    features_of,
    row,
    scratch,
    stock_lattices,
)

from phoneloop.acoustic.folder import SHIPPED
from phoneloop.acoustic.gmm import Gmm
from phoneloop.decoding.settings import Lattices
from phoneloop.kaldi import archives
from phoneloop.pipeline.decode import Decode
from phoneloop.pipeline.front_ends import FrontEnds
from phoneloop.pipeline.gmm import chain
from phoneloop.pipeline.stage import Batch, Segment
from phoneloop.systems.definitions import TABLE_1, Adaptation

STOCK = "stock Kaldi, the paper's loop"
FLOATS = FrontEnds().gmm(SHIPPED / "en", "en")
ENGLISH = replace(FLOATS, quantized=True)  # as a configuration has it by default


def eight_systems(first: Decode) -> list[Decode]:
    return [chain(first, system, Adaptation()) for system in TABLE_1.values()]


CASES = {
    "exact, A1": [Decode(ENGLISH)],
    "exact, A1, float32": [Decode(FLOATS)],
    "exact, all eight systems": eight_systems(Decode(ENGLISH)),
    "exact, all eight systems, float32": eight_systems(Decode(FLOATS)),
    "lattice, A1, the paper's loop": [Decode(ENGLISH, "lattice", PAPERS_LOOP)],
    "the same, kept, and so searched by Kaldi": [
        Decode(ENGLISH, "lattice", PAPERS_LOOP, Lattices(keep=True))
    ],
}


def decode(speech: list[np.ndarray], passes: list[Decode]) -> None:
    segments = [Segment(np.arange(len(x)), {ENGLISH.front_end: x}) for x in speech]
    for start in range(0, len(segments), 16):
        batch = Batch([segments[start : start + 16]])
        for last in passes:
            batch[last]


def through_blas(gmm: Gmm) -> Callable[[np.ndarray], np.ndarray]:
    """What `log_likelihoods` gives, without simd.py."""
    precisions = 1 / gmm.variances
    constants = gmm.log_peaks - (gmm.means**2 * precisions).sum(axis=2) / 2
    packed = np.dstack([gmm.means * precisions, -precisions / 2, constants.astype("f")])
    flat = packed.T.reshape(packed.shape[2], -1)

    def log_likelihoods(x: np.ndarray) -> np.ndarray:
        terms = np.hstack([x, x**2, np.ones((len(x), 1), "f")])
        densities = (terms @ flat).reshape(len(x), -1, len(packed))
        peaks = densities.max(axis=1)
        densities -= peaks[:, None]
        np.exp(densities.clip(-60, None, out=densities), out=densities)
        return peaks + np.log(densities.sum(axis=1))

    return log_likelihoods


def main(seconds: float = 600) -> None:
    os.sched_setaffinity(0, {ONE_CORE})
    describe_machine()
    speech = features_of(clips(seconds, 8000), 8000, ENGLISH.front_end)
    print(f"# {len(speech)} utterances, {sum(map(len, speech)) / 100:.0f} s of speech")
    scorers = {
        "likelihoods alone": ENGLISH.gmm.log_likelihoods,
        "  in float32": FLOATS.gmm.log_likelihoods,
        "  through NumPy and BLAS": through_blas(FLOATS.gmm.gmm),
    }
    for score in scorers.values():
        expected = FLOATS.gmm.log_likelihoods(speech[0])
        np.testing.assert_allclose(score(speech[0]), expected, atol=0.05)
    costs = defaultdict(list)
    with scratch() as folder:
        entries = ((f"u{i}", x) for i, x in enumerate(speech))
        (folder / "feats.ark").write_bytes(archives.pack(entries))
        for _ in range(3):  # in turns, so that a busy spell slows every case alike
            costs[STOCK].append(stock_lattices(ENGLISH.recognizer, folder))
            for name, passes in CASES.items():
                costs[name].append(call(partial(decode, speech, passes)))
            for name, score in scorers.items():
                costs[name].append(call(partial(list, map(score, speech))))
    row("case", "cpu_seconds", "times_faster")
    for name, own in costs.items():
        row(name, min(own).cpu, min(costs[STOCK]).cpu / min(own).cpu)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
