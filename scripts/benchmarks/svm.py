"""scripts/benchmark svm [VECTORS]: the exact SVM of 14 languages, by default on 100,000 vectors.

Each vector has the counts of nine clips of commonvoice-14, about 30 s of speech, with noise so
that no two are alike. Some clips are in other languages, so that the classes overlap. That is good
for timing, and for nothing else.
"""

import resource
import sys
import time

import numpy as np
from common import CORPORA, describe_machine, row

from phoneloop.acoustic.folder import SHIPPED
from phoneloop.backend.svm import Packed, fit_svm
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.recording import Recording
from phoneloop.decoding.settings import Decoder
from phoneloop.errors import AudioError
from phoneloop.ngrams.counts import order_starts
from phoneloop.pipeline.decode import Decode
from phoneloop.pipeline.front_ends import FrontEnds
from phoneloop.pipeline.whole import apply_to_utterance

CLIPS, OWN_SHARE, TESTED = 9, 0.5, 2000
DECODE = Decode(FrontEnds().gmm(SHIPPED / "en", "en"))
STARTS = order_starts(len(DECODE.scorer.loop.phones), Decoder().order)


def clip_counts() -> tuple[np.ndarray, np.ndarray]:
    """[clip, n-gram], and each clip's language."""
    counts, languages = [], []
    for u in read_corpus(CORPORA / "commonvoice-14")[::2]:
        decoded = apply_to_utterance(DECODE, DECODE.apply, Recording(u.source))
        if not isinstance(decoded, AudioError):
            counts.append(decoded[0].counts.dense(STARTS[-1]))
            languages.append(u.language)
    return np.array(counts), np.unique(languages, return_inverse=True)[1]


def main(vectors: int) -> None:
    describe_machine()
    (counts, languages), random = clip_counts(), np.random.default_rng(0)
    classes = random.integers(languages.max() + 1, size=vectors + TESTED)
    clips = random.integers(len(counts), size=(len(classes), CLIPS))
    for language in range(languages.max() + 1):
        own = (classes[:, None] == language) & (random.random(clips.shape) < OWN_SHARE)
        clips[own] = random.choice(np.flatnonzero(languages == language), own.sum())
    noise = random.lognormal(0, 0.5, 100 * STARTS[-1]).astype("f")

    def vector(own: np.ndarray) -> np.ndarray:
        summed = noise[random.integers(99 * STARTS[-1]) :][: STARTS[-1]] * counts[own].sum(axis=0)
        summed *= summed > Decoder().count_floor * summed[: STARTS[1]].sum()
        for order in np.split(summed, STARTS[1:-1]):
            order /= order.sum()
        return np.sqrt(summed)

    packed, (training, tested) = (
        Packed.of(map(vector, clips)),
        np.split(np.arange(len(clips)), [vectors]),
    )
    targets = np.where(classes[training, None] == np.unique(classes), 1, -1)
    started = time.process_time()
    svm = fit_svm(packed, training, targets, np.ones(vectors), penalty=1.0)
    seconds = time.process_time() - started
    accuracy = 100 * np.mean(svm.margins(packed, tested).argmax(axis=1) == classes[tested])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    row("vectors", "dimensions", "filled", "cpu_seconds", "peak_mib", "held_out_accuracy")
    row(vectors, STARTS[-1], len(packed.gaps) // len(clips), seconds, peak, accuracy)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
