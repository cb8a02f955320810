"""`train` and `world` beside faster-whisper, as whole processes on one core in one run.

It needs `pip install faster-whisper` and the extra `encoder`, to convert the models. faster-whisper
is slow, so it gets a fixed sample of the clips, and we are scored on that sample too. The first
argument is a folder that keeps the converted models and our runs; any others name the cases.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from common import CORPORA, PHONELOOP, Cost, best, describe_machine, process, row

import phoneloop
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.utterance import Utterance, by_language
from phoneloop.files import read_json

FOLDS, OTHER, EXTRA = (CORPORA / n for n in ("commonvoice-14", "fleurs-14", "commonvoice-extra"))
SIZES = ("small", "base", "tiny")
SAMPLE = 8  # clips a language
CASES = (*SIZES, "none", "world", *(f"faster-{size}" for size in SIZES))


def sample(corpus: Path, count: int) -> list[Utterance]:
    languages = by_language(read_corpus(corpus)).values()
    return [own[i * len(own) // count] for own in languages for i in range(count)]


def speed(clips: Sequence[Utterance], cost: Cost) -> float:
    return sum(float(clip.other["seconds"]) for clip in clips) / cost.cpu


def share(answers: Sequence[str], clips: Sequence[Utterance]) -> float:
    return 100 * float(np.mean([a == c.language for a, c in zip(answers, clips, strict=True)]))


def identify(model: object, data: object, out: Path) -> tuple[pd.Series, Cost]:
    """The answers by utterance. A clip in which no speech is found has none."""
    command = (
        "sh",
        "-c",
        '"$0" identify "$1" "$2" > "$3"; test -s "$3"',
        PHONELOOP,
        model,
        data,
        out,
    )
    cost = process(*command, one_core=True)
    table = pd.read_csv(out, sep="\t", keep_default_na=False)
    return table.set_index("utterance")["language"], cost


def one_file(name: str, *command: object) -> None:
    path = sample(FOLDS, 1)[1].source.path
    row(name, "seconds for one file", best(lambda: process(*command, path, one_core=True)).cpu)


def trained(folder: Path, name: str) -> None:
    encoder, out = name if name == "none" else f"openai/whisper-{name}", folder / name
    train = PHONELOOP, "train", FOLDS, "--out", out, "--encoder", encoder
    row(name, "CPU seconds to train", process(*train).cpu)
    process(*train, "--test", OTHER)
    for found in phoneloop.open_run(out).metrics.query("system == 'default'").itertuples():
        for metric in ("eer", "eer_low", "eer_high", "eer_hull", "accuracy", "ece"):
            row(name, f"{found.test}: {metric}", getattr(found, metric))
    scores = phoneloop.open_run(out).table("scores/folds/default").set_index("utterance")
    clips, answers = sample(FOLDS, SAMPLE), scores.fillna(-np.inf).idxmax(axis=1)
    row(name, "accuracy on the sample", share([answers[clip.id] for clip in clips], clips))
    cost = identify(out, FOLDS, folder / "answers.tsv")[1]
    row(name, "CPU seconds to identify", cost.cpu)
    row(name, "times real time", speed(read_corpus(FOLDS), cost))
    one_file(name, PHONELOOP, "identify", out)


def world(folder: Path) -> None:
    for corpus in (FOLDS, EXTRA):
        answers, cost = identify("world", corpus, folder / "answers.tsv")
        everything = read_corpus(corpus)
        row("world", f"{corpus.name}: times real time", speed(everything, cost))
        for name, clips in (("all", everything), ("the sample", sample(corpus, SAMPLE))):
            clips = known_to_both(clips)
            found = share([answers.get(clip.id, "") for clip in clips], clips)
            row("world", f"{corpus.name}: accuracy on {name}, {len(clips)} clips", found)
    one_file("world", PHONELOOP, "identify", "world")


def known_to_both(clips: Sequence[Utterance]) -> list[Utterance]:
    from transformers.models.whisper.tokenization_whisper import LANGUAGES

    known = LANGUAGES.keys() & phoneloop.load("world").languages
    return [clip for clip in clips if clip.language in known]


def faster_whisper(folder: Path, size: str) -> None:
    name, model, out = f"faster-{size}", folder / f"faster-{size}", folder / "probabilities.json"
    if not model.exists():
        converter = Path(PHONELOOP).with_name("ct2-transformers-converter")
        files = "--copy_files", "tokenizer.json", "preprocessor_config.json"
        process(converter, "--model", f"openai/whisper-{size}", "--output_dir", model, *files)
    command = sys.executable, Path(__file__).with_name("faster_whisper_detector.py"), model, out
    for corpus in (FOLDS, EXTRA) if size == "small" else (FOLDS,):
        clips = known_to_both(sample(corpus, SAMPLE))
        cost = process(*command, *(clip.source.path for clip in clips), one_core=True)
        found, spoken = read_json(out), {clip.language for clip in clips}
        row(name, f"{corpus.name}: times real time", speed(clips, cost))
        for among, candidates in (("all its languages", found[0]), ("the corpus's", spoken)):
            answers = [max(own.keys() & candidates, key=own.get) for own in found]
            row(name, f"{corpus.name}: accuracy among {among}", share(answers, clips))
    one_file(name, *command)


def main(folder: str = "runs/peers", *names: str) -> None:
    describe_machine()
    row("case", "measure", "value")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name in names or CASES:
        if name.startswith("faster-"):
            faster_whisper(Path(folder), name.removeprefix("faster-"))
        elif name == "world":
            world(Path(folder))
        else:
            trained(Path(folder), name)


if __name__ == "__main__":
    main(*sys.argv[1:])
