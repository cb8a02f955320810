"""`train-recognizer` on East Tusom, and the CPU time of `transcribe` and `align` beside `identify`.

The first argument is a default model. Any others name the parts to run.
"""

import sys
from dataclasses import replace
from itertools import accumulate, cycle, islice
from pathlib import Path

import numpy as np
from common import CORPORA, PHONELOOP, best, describe_machine, process, row, scratch, write_audio

import phoneloop
from phoneloop.corpus import audio
from phoneloop.corpus.manifest import write_manifest
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.utterance import Source, Utterance

WORDS = read_corpus(CORPORA / "tusom")
RATE = 16000


def listed(path: Path, utterances: list[Utterance]) -> Path:
    write_manifest(path, utterances)
    return path


def training(model: str, folder: Path) -> None:
    train, dev = ([u for u in WORDS if u.split == split] for split in ("train", "dev"))
    shuffled = [train[i] for i in np.random.default_rng(0).permutation(len(train))]
    ends = accumulate(float(u.other["seconds"]) for u in shuffled)
    few = [u for u, end in zip(shuffled, ends, strict=True) if end <= 300]
    for name, own in (("5 minutes", few), ("all", train)):
        data, out = listed(folder / f"{name}.tsv", own + dev), folder / name
        cost = process(PHONELOOP, "train-recognizer", data, "--out", out, "--cores", 1)
        accuracies = phoneloop.open_run(out).table("recognizers")["accuracy"]
        row(name, "phone error: new, universal", *(100 - accuracies), "CPU seconds", cost.cpu)


def speed(model: str, folder: Path) -> None:
    sentences = [u for u in read_corpus(CORPORA / "librispeech-mini") if u.split == "train"]
    segments, blocks, start = [], [], 0.0
    for u in sentences[::3]:
        if start < 3600:
            blocks.append(audio.read(u.source, RATE))
            end = start + len(blocks[-1]) / RATE
            segments.append(replace(u, source=Source(str(folder / "hour.wav"), start, end)))
            start = end
    hour, short = (
        write_audio(folder / "hour.wav", blocks, RATE),
        min(sentences, key=lambda u: len(u.text)),
    )
    many = [replace(u, id=str(i)) for i, u in enumerate(islice(cycle(WORDS), 2000))]
    cases = {"one file": [short], "2,000 words": many, "an hour": segments}
    for name, utterances in cases.items():
        data = listed(folder / "speed.tsv", utterances)
        whole = hour if name == "an hour" else data
        for command in (
            ("identify", model, whole),
            ("transcribe", "universal", whole),
            ("align", "universal", data),
        ):
            cost = best(
                lambda own=command: process(
                    "sh", "-c", '"$0" "$@" | grep -c .', PHONELOOP, *own, one_core=True
                ),
                5 if name == "one file" else 1,
            )
            row(name, command[0], cost.cpu, "MiB", round(cost.peak))


if __name__ == "__main__":
    describe_machine()
    with scratch() as temporary:
        for part in sys.argv[2:] or ("training", "speed"):
            {"training": training, "speed": speed}[part](sys.argv[1], temporary)
