"""Forced alignment with a model's recognizer: the times of a known transcript."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from phoneloop.acoustic.folder import read_description
from phoneloop.corpus.utterance import Utterance
from phoneloop.decoding.alignment import ANY
from phoneloop.errors import PhoneloopError, TranscriptError
from phoneloop.model.loading import with_transcriber
from phoneloop.model.scripts import Script, scripts_of
from phoneloop.phonetics.voices import has_voice
from phoneloop.pipeline.gmm import GmmScorer
from phoneloop.pipeline.network import NetworkScorer, cepstra_of
from phoneloop.pipeline.stage import Batch, FrameScorer
from phoneloop.pipeline.transcribe import CENTRE, NonNativeTranscriber, Transcriber, frame_times
from phoneloop.pipeline.whole import Pipeline
from phoneloop.training.alignments import align_words, check_spelling
from phoneloop.training.transcripts import Spelling

MOST_MINUTES = 20  # of speech in one utterance
WINDOW = 300  # frames: a transcript must fit each stretch of this length
DOUBTFUL = 0.33


class Scored(NamedTuple):
    frames: np.ndarray
    log_likelihoods: np.ndarray
    cepstra: np.ndarray | None


class AlignedPhone(NamedTuple):
    start: float  # seconds
    end: float
    symbol: str  # empty for a word with no pronunciation
    word: str


class AlignedWord(NamedTuple):
    start: float
    end: float
    text: str


@dataclass(frozen=True)
class Alignment:
    phones: list[AlignedPhone]  # without silence
    words: list[AlignedWord]
    misfit: float  # 0 if each frame has its likeliest state, and 1 if it has an average one

    @property
    def is_doubtful(self) -> bool:
        """Whether the transcript seems not to be what is said."""
        return self.misfit > DOUBTFUL


@dataclass(frozen=True)
class Aligner:
    """For one utterance."""

    scorer: FrameScorer
    script: Script
    name: str

    def scores(self, batch: Batch) -> Iterator[Scored]:
        both = zip(batch[self.scorer], cepstra_of(self.scorer, batch), strict=True)
        for segment, (scores, cepstra) in zip(batch.segments, both, strict=True):
            if segment.frames[0] > 100 * 60 * MOST_MINUTES:
                raise TranscriptError(
                    f"{self.name}: it has one transcript for over {MOST_MINUTES} minutes; "
                    "cut it into segments, as in ELAN or Praat"
                )
            yield Scored(segment.frames, scores.log_likelihoods, cepstra)

    def join(self, segments: Sequence[Scored]) -> Alignment | TranscriptError:
        parts, script = zip(*segments, strict=True), self.script
        frames, scores, *cepstra = (np.concatenate(own) for own in parts if own[0] is not None)
        if not script.tokens:
            return TranscriptError(f"{self.name}: it has no transcript; give it text or phones")
        if not (found := align_words(self.scorer.loop, scores, script.tokens, script.pause_costs)):
            return TranscriptError(
                f"{self.name}: its transcript is too long for its "
                f"{len(frames) / 100:.2f} s of speech; check that they belong together"
            )
        first, last = np.array([(span.first, span.last) for span in found.spans]).T
        times = (frame_times(frames, first, last, *cepstra) + CENTRE).T.tolist()
        phones, words = [], []
        for word, group in groupby(
            zip(found.spans, times, strict=True), lambda timed: script.word_of[timed[0].word]
        ):
            text = script.words[word] if word >= 0 else ""
            own = [AlignedPhone(start, end, span.phone, text) for span, (start, end) in group]
            phones += own
            if text:
                words.append(AlignedWord(own[0].start, own[-1].end, text))
        return Alignment(phones, words, misfit(scores, found.pdfs))


def misfit(scores: np.ndarray, pdfs: np.ndarray) -> float:
    """How far the path is below each frame's best state, as a share of how far all states are."""
    best = scores.max(axis=1)
    gaps = np.where(pdfs == ANY, 0, best - scores[np.arange(len(pdfs)), pdfs])
    window = np.ones(min(WINDOW, len(pdfs)))
    spreads = np.convolve(best - scores.mean(axis=1), window, "valid")
    return float((np.convolve(gaps, window, "valid") / spreads.clip(1e-9)).max())


def aligners(
    pipeline: Pipeline, utterances: Sequence[Utterance], language: str, lexicon: str, ipa: bool
) -> dict[Utterance, Aligner]:
    """All pronunciations are found now, so that a fault in them stops the work before it starts."""
    if not any(u.text or u.phones for u in utterances):
        raise PhoneloopError(
            f"{utterances[0].origin if utterances else 'The data'}: there is no transcript. Give a "
            "manifest with text or phones, an ELAN or Praat file, or a folder of such files."
        )
    pipeline = with_transcriber(pipeline)
    found: dict[Utterance, Aligner] = {}
    for label in sorted({language or u.language for u in utterances}):
        scorer = _scorer(pipeline, label)
        own = [u for u in utterances if (language or u.language) == label]
        spoken = label or (scorer.name if has_voice(scorer.name) else "")
        spelling = _spelling(pipeline, scorer)
        if lexicon or ipa:
            spelling = Spelling(lexicon or None, ipa=ipa)
        scripts = scripts_of([replace(u, language=spoken) for u in own], spelling)
        check_spelling(scorer.loop, [word for script in scripts for word in script.tokens])
        found |= {u: Aligner(scorer, s, u.id) for u, s in zip(own, scripts, strict=True)}
    return found


def _scorer(pipeline: Pipeline, language: str) -> FrameScorer:
    if isinstance(transcriber := pipeline.transcriber, Transcriber):
        return transcriber.scorer
    assert isinstance(transcriber, NonNativeTranscriber)
    if language not in transcriber.languages:
        raise PhoneloopError(f"Give --language, as one of {', '.join(transcriber.languages)}.")
    part = transcriber.recognizers[transcriber.languages.index(language)]
    return GmmScorer(transcriber.front_end, (part,))


def _spelling(pipeline: Pipeline, scorer: FrameScorer) -> Spelling:
    """The recognizer's own. A network for many languages takes all that eSpeak writes."""
    folders = (Path(one.location) for one in pipeline.recognizers if one.name == scorer.name)
    spelling = Spelling(**next(map(read_description, folders), {}).get("spelling", {}))
    if isinstance(scorer, NetworkScorer) and spelling.shared_phones:
        return Spelling(shared_phones="unfolded")
    return spelling
