"""Fits the `calibration` of conf/world.yaml on speech from other corpora than FLEURS.

Half of the weight goes to the languages of commonvoice-extra that the model knows, and half to
three widely spoken ones, as most recordings are in such. For the unknown margin, each clip also
stands for an unknown language, with its own taken away. An argument names another model.
"""

import sys
from collections.abc import Iterator

import numpy as np
from common import CORPORA, row
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, logsumexp

import phoneloop
from phoneloop.backend.fusion import segment_mean
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.recording import Recording
from phoneloop.corpus.utterance import Utterance, by_language
from phoneloop.pipeline.whole import apply_to_utterance

SMALL, BIG = ["commonvoice-extra"], ["librispeech-mini", "mandarin", "vietnamese"]
CLIPS, SECONDS = 360, 6  # of each half, and of a clip at most


def clips(corpora: list[str], languages: list[str]) -> Iterator[Utterance]:
    speech = (u for name in corpora for u in read_corpus(CORPORA / name) if u.split != "test")
    groups = by_language(u for u in speech if u.language in languages).values()
    for own in groups:
        count = CLIPS // len(groups)
        yield from (own[i * len(own) // count] for i in range(count))


def main(name: str = "world") -> None:
    identifier, trials = phoneloop.load(name).identifier, []
    for is_big, corpora in enumerate((SMALL, BIG)):
        for clip in clips(corpora, identifier.languages):
            source = clip.source._replace(end=min(SECONDS, float(clip.other["seconds"])))
            scored = apply_to_utterance(identifier, identifier.apply, Recording(source))
            if isinstance(scored, list):
                evidence, seconds, *_ = map(np.array, zip(*scored, strict=True))
                truth = identifier.languages.index(clip.language)
                trials.append((segment_mean(evidence, seconds), truth, is_big))
    evidence, truth, is_big = map(np.array, zip(*trials, strict=True))
    own = truth[:, None] == np.arange(len(identifier.languages))

    def scores(scales: np.ndarray) -> np.ndarray:
        return np.tensordot(evidence, scales, (1, 0))

    scales = minimize(lambda s: -log_softmax(scores(s)[:, :-1], 1)[own].mean(), [5, 0.5]).x
    known, unit = scores(scales)[:, :-1], scores(scales)[:, -1]
    levels = [
        logsumexp(known, 1, b=kept / kept.sum(1, keepdims=True)) for kept in (own | True, ~own)
    ]

    def loss(margin: float) -> float:
        errors = np.logaddexp(0, margin * unit - levels[0]) + np.logaddexp(
            0, levels[1] - margin * unit
        )
        return float(errors.mean())

    row("scales", *scales.tolist(), "unknown", float(minimize_scalar(loss).x))
    right = known.argmax(axis=1) == truth
    row(
        "accuracy", "small", 100 * right[is_big == 0].mean(), "big", 100 * right[is_big == 1].mean()
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
