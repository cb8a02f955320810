"""The default `train` with swapped channels, and on accented English.

The argument is the folder of a finished default run on commonvoice-14.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import CORPORA, PHONELOOP, process, row, scratch, write_audio
from scipy import signal

import phoneloop
from phoneloop.corpus import audio
from phoneloop.corpus.manifest import write_manifest
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.encoders.weights import DEFAULT_ENCODER
from phoneloop.files import write_json

BAND = signal.butter(6, [300, 3400], "bandpass", fs=8000, output="sos")
PAIRS = (("de", "es"), ("ru", "it"))
TESTED = ("4", "5")  # the folds whose speakers are the test


def accuracy(folder: Path, train: list[Utterance], test: list[Utterance]) -> float:
    for name, utterances in (("train", train), ("test", test)):
        write_manifest(folder / name / "manifest.tsv", [replace(u, fold="") for u in utterances])
    config = {"train": "train", "test": "test", "encoder": DEFAULT_ENCODER}
    write_json(folder / "config.yaml", config)
    process(PHONELOOP, "run", folder / "config.yaml", "--out", folder / "out")
    metrics = phoneloop.open_run(folder / "out").metrics
    return metrics.query("test == 'test' and system == 'default'")["accuracy"].item()


def by_telephone(clips: list[Utterance], language: str, folder: Path) -> Iterator[Utterance]:
    """That language gets the telephone's band, and 8 bits of µ-law."""
    for clip in clips:
        if clip.language == language:
            x = signal.sosfilt(BAND, audio.read(clip.source, 8000)).clip(-1, 1)
            steps = np.round(127 * np.log1p(255 * np.abs(x)) / np.log(256)) / 127
            x = (np.sign(x) * (256**steps - 1) / 255).astype(np.float32)
            clip = replace(
                clip, source=Source(str(write_audio(folder / f"{clip.id}.wav", [x], 8000)))
            )
        yield clip


def main(run: str) -> None:
    clips = read_corpus(CORPORA / "commonvoice-14")
    accented = [u for u in read_corpus(CORPORA / "english-by-mandarin") if u.split == "test"]
    answers = phoneloop.load(run).identify_all(accented, cores=2)
    row("accented English", 100 * np.mean([getattr(a, "language", "") == "en" for a in answers]))
    for first, second in PAIRS:
        with scratch() as folder:
            own = [u for u in clips if u.language in (first, second)]
            train = by_telephone([u for u in own if u.fold not in TESTED], second, folder)
            test = by_telephone([u for u in own if u.fold in TESTED], first, folder)
            row(
                f"{first} and {second}, channels swapped", accuracy(folder, list(train), list(test))
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
