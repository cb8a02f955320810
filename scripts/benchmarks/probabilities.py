"""Calibration at 1, 3 and 30 s whatever the training speech, and the open set.

The test speakers are those of commonvoice-14 with 18 s or more, and the others train. An argument
names another encoder, or none, and any more name the kinds of training speech to try.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from common import CORPORA, PHONELOOP, process, row, scratch, write_audio

import phoneloop
from phoneloop.corpus import audio
from phoneloop.corpus.manifest import write_manifest
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.utterance import Source, Utterance, by_language
from phoneloop.encoders.weights import DEFAULT_ENCODER
from phoneloop.metrics.identification import posteriors
from phoneloop.metrics.rows import read_rows
from phoneloop.metrics.scores import read_scores

RATE, LEAST_SECONDS = 16000, 18
UNKNOWN = ("hi", "it", "th")  # for the open set
COLUMNS = ("trials", "eer", "cavg", "accuracy", "ece")


def seconds(clips: Iterable[Utterance]) -> float:
    return sum(float(clip.other["seconds"]) for clip in clips)


def middle(clip: Utterance, length: float) -> Utterance:
    start = (seconds([clip]) - length) / 2
    return (
        replace(clip, source=Source(clip.source.path, start, start + length)) if start > 0 else clip
    )


def joined(groups: Iterable[list[Utterance]], folder: Path) -> Iterator[Utterance]:
    """Each group as recordings of about 30 s."""
    for clips in groups:
        for part in np.array_split(range(len(clips)), round(seconds(clips) / 30)):
            first, samples = clips[part[0]], [audio.read(clips[i].source, RATE) for i in part]
            path = write_audio(folder / f"{first.id}.wav", samples, RATE)
            yield replace(first, source=Source(str(path)))


def trainings(clips: list[Utterance], folder: Path) -> dict[str, list[Utterance]]:
    languages = list(by_language(clips).values())
    rare = {clip.id for own in languages[::2] for clip in own[len(own) // 4 :]}
    return {
        "clips": clips,
        "unbalanced": [clip for clip in clips if clip.id not in rare],
        "30 s recordings": list(joined(languages, folder)),
        "open set": [clip for clip in clips if clip.language not in UNKNOWN],
    }


def saved(folder: Path, utterances: Iterable[Utterance]) -> str:
    write_manifest(folder / "manifest.tsv", utterances)
    return str(folder)


def main(encoder: str = DEFAULT_ENCODER, *chosen: str) -> None:
    speakers = defaultdict(list)
    for clip in read_corpus(CORPORA / "commonvoice-14"):
        speakers[clip.speaker].append(replace(clip, fold="", text=""))
    tested = [own for own in speakers.values() if seconds(own) >= LEAST_SECONDS]
    others = [clip for own in speakers.values() if own not in tested for clip in own]
    row("training", "test", *COLUMNS, "confidence", "false_unknown", "true_unknown")
    with scratch() as folder:
        tests = {
            "1s": [middle(clip, 1) for own in tested for clip in own],
            "3s": [middle(clip, 3) for own in tested for clip in own],
            "30s": list(joined(tested, folder / "audio")),
        }
        common = {
            "test": [saved(folder / name, trials) for name, trials in tests.items()],
            "encoder": encoder,
            "most_left_out": 1,
        }
        for name, training in trainings(others, folder / "audio").items():
            if chosen and name not in chosen:
                continue
            own = {"train": saved(folder / name, training), "open_set": name == "open set"}
            (folder / "config.yaml").write_text(yaml.safe_dump(common | own))
            process(PHONELOOP, "run", folder / "config.yaml", "--out", folder / "out")
            for found in read_rows(folder / "out/results/metrics.tsv"):
                if found["system"] == "default" and (trials := tests.get(found["test"])):
                    shares = unknown_shares(folder / "out", trials) if own["open_set"] else ()
                    sure = confidence(folder / f"out/results/scores/{found['test']}/default.tsv")
                    row(name, found["test"], *map(found.get, COLUMNS), sure, *shares)


def confidence(scores: Path) -> float:
    """The mean probability of the answers, in percent."""
    return 100 * float(np.nanmean(posteriors(read_scores(scores).llr).max(axis=1)))


def unknown_shares(model: Path, trials: list[Utterance]) -> list[float]:
    """The percentage of "unknown" among the answers, for known and then for unknown languages."""
    answers = phoneloop.load(model).identify_all(trials, open_set=True, cores=2)
    said = np.array([getattr(answer, "language", "") == "unknown" for answer in answers])
    unknown = np.isin([trial.language for trial in trials], UNKNOWN)
    return [100 * float(said[among].mean()) for among in (~unknown, unknown)]


if __name__ == "__main__":
    main(*sys.argv[1:])
