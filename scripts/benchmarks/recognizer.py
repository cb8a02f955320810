"""`universal` beside `multi` and PocketSphinx: errors, boundaries and misfits.

It needs `pip install panphon pocketsphinx`. Arguments name the parts to run.
"""

import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import CORPORA, row
from timed_speech import RATE, timed_speech, with_closures

import phoneloop
from phoneloop.corpus import audio
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.utterance import Utterance, by_language
from phoneloop.metrics.phones import edits, phone_accuracy
from phoneloop.phonetics.inventory import SHARED, fold
from phoneloop.phonetics.narrow import is_ipa
from phoneloop.training.transcripts import Spelling, reference, words_of

MODELS = ("universal", "multi")
CLIPS = 30  # of each language of commonvoice-14
ARPABET = (
    "AA ɑ AE æ AH ə AO ɔ AW aʊ AY aɪ B b CH tʃ D d DH ð EH ɛ ER ɚ EY eɪ F f G ɡ HH h IH ɪ IY i "
    "JH dʒ K k L l M m N n NG ŋ OW oʊ OY ɔɪ P p R ɹ S s SH ʃ T t TH θ UH ʊ UW u V v W w Y j Z z "
    "ZH ʒ"
)


def split(corpus: str, name: str) -> list[Utterance]:
    return [u for u in read_corpus(CORPORA / corpus) if u.split == name]


def transcripts(model: str, clips: Sequence[Utterance], **options: object) -> list[list]:
    """Each phone with its confidence. A clip in which no speech is found has none."""
    found = phoneloop.load(model).transcribe_all(clips, **options)
    return [
        []
        if isinstance(own, phoneloop.AudioError)
        else list(zip((p.symbol for p in own.phones), own.confidences or own.phones, strict=True))
        for own in found
    ]


def symbols(model: str, clips: Sequence[Utterance], **options: object) -> list[list[str]]:
    return [[symbol for symbol, _ in own] for own in transcripts(model, clips, **options)]


def error(references: Sequence[Sequence[str]], found: Sequence[Sequence[str]]) -> float:
    return float(100 - phone_accuracy(np.sum(list(map(edits, references, found)), axis=0)))


def pronounced(clips: Sequence[Utterance]) -> dict[Utterance, list[str]]:
    """Those whose words eSpeak can all read, in `multi`'s phones."""
    rows = [{"language": u.language, "text": u.text, "phones": ""} for u in clips]
    found = map(reference, words_of(rows, Spelling(shared_phones=True)))
    return {u: phones for u, phones in zip(clips, found, strict=True) if phones}


def tusom() -> None:
    from panphon.distance import Distance

    def tied(phones: Sequence[str]) -> str:
        return "".join(re.sub("^([tʈd])(?=[sʃʂɕzʒʑ])", "\\1\u0361", phone) for phone in phones)

    clips, distance = split("tusom", "dev"), Distance().feature_edit_distance
    said = [u.phones.split() for u in clips]
    known = {phone for u in split("tusom", "train") for phone in u.phones.split()}
    inventory = sorted(filter(is_ipa, known))
    for name, options in (
        ("universal", {}),
        ("universal", {"inventory": inventory}),
        ("multi", {}),
    ):
        found = symbols(name, clips, **options)
        total = sum(map(distance, map(tied, found), map(tied, said)))
        row("tusom", name, *options, "feature error", 100 * total / sum(map(len, said)))


def espeak() -> None:
    import kaldialign

    languages = by_language(read_corpus(CORPORA / "commonvoice-14"))
    del languages["ja"], languages["th"]  # eSpeak cannot read their writing
    said = pronounced([u for own in languages.values() for u in own[:: len(own) // CLIPS][:CLIPS]])
    found = transcripts("universal", said, inventory=SHARED.split())
    ours = [[symbol for symbol, _ in own] for own in found]
    row("commonvoice-14", len(said), "universal", error(said.values(), ours))
    folded = [fold(own, "", shared=True) for own in symbols("universal", said)]
    row("commonvoice-14", len(said), "universal, folded afterwards", error(said.values(), folded))
    row("commonvoice-14", len(said), "multi", error(said.values(), symbols("multi", said)))
    pairs = (
        pair
        for a, b in zip(ours, said.values(), strict=True)
        for pair in kaldialign.align(a, b, "")
    )
    right = np.array([heard == truth for heard, truth in pairs if heard])
    bins = np.digitize([confidence for own in found for _, confidence in own], [0.4, 0.7])
    row("right, at a confidence up to 0.4, 0.7 and 1", *(right[bins == b].mean() for b in range(3)))


def english() -> None:
    import pocketsphinx

    said = pronounced(split("librispeech-mini", "test")[::4])
    phones = Path(pocketsphinx.get_model_path(), "en-us/en-us-phone.lm.bin")
    decoder = pocketsphinx.Decoder(allphone=str(phones), lm=None, lw=2.0, beam=1e-20, pbeam=1e-20)
    in_ipa, theirs = dict(re.findall(r"([A-Z]+) (\S+)", ARPABET)), []
    for u in said:
        decoder.start_utt()
        decoder.process_raw(
            (32767 * audio.read(u.source, 16000)).astype("<i2").tobytes(), False, True
        )
        decoder.end_utt()
        theirs.append([in_ipa[one.word] for one in decoder.seg() if one.word in in_ipa])
    found = {name: symbols(name, said) for name in MODELS} | {"PocketSphinx": theirs}
    for name, own in found.items():
        folded = [fold(phones, "", shared=True) for phones in own]
        row("librispeech-mini", len(said), name, error(said.values(), folded))


def near(found: Sequence[float], truth: Sequence[float]) -> float:
    return 100 * float(np.mean(np.abs(np.subtract(found, truth)) <= 0.025))


def boundaries() -> None:
    """An echo fills the closures, so that in those voices a stop's true start cannot be found."""
    for voices in (["m3", "m4", "m5", "m7"], ["f2", "f4"]):  # with no echo, and with one
        synthetic = [timed for _, timed in timed_speech(voices, count=3, words=8)]
        bursts = [start for _, phones in synthetic for start, _ in phones]
        closures = [start for timed in synthetic for start in with_closures(timed)]
        for name, model in ((name, phoneloop.load(name)) for name in MODELS):
            found = (model.align(x, RATE, phones=[p for _, p in own]) for x, own in synthetic)
            starts = [phone.start for own in found for phone in own.phones]
            row(name, *voices, len(starts), near(starts, closures), near(starts, bursts))


def agreement() -> None:
    kaldi, clips = phoneloop.load("en"), split("librispeech-mini", "test")[::4]
    aligned = zip(clips, kaldi.align_all(clips), strict=True)
    known = {u: own.phones for u, own in aligned if all(p.symbol for p in own.phones)}
    real = [replace(u, phones=" ".join(p.symbol for p in own)) for u, own in known.items()]
    theirs = [phone.start for own in known.values() for phone in own]
    for name in MODELS:
        starts = [
            phone.start for own in phoneloop.load(name).align_all(real) for phone in own.phones
        ]
        row(name, "English beside `en`", len(starts), near(starts, theirs))


def misfits() -> None:
    """Each clip with its own transcript, and with the next clip's."""
    languages = by_language(read_corpus(CORPORA / "commonvoice-14"))
    sentences = [u for name in ("de", "es", "fa", "fr", "hi", "ru") for u in languages[name][::6]]
    for title, clips in (("sentences", sentences), ("words", split("tusom", "dev")[::2])):
        others = [
            replace(u, text=other.text, phones=other.phones, language=other.language)
            for u, other in zip(clips, clips[7:], strict=False)
        ]
        for name in MODELS:
            found = (phoneloop.load(name).align_all(own) for own in (clips, others))
            shares = (np.mean([getattr(one, "is_doubtful", True) for one in own]) for own in found)
            row(name, title, len(clips), "flagged if right, if wrong", *(100 * s for s in shares))


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (tusom, espeak, english, boundaries, agreement, misfits)
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
