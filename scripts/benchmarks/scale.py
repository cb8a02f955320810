"""A1 on 10 and on 100 hours, a dry run of 1,000 hours, and the back end on 100,000 vectors.

The speech is commonvoice-14, joined and perturbed: good for timing, and for nothing else.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
from common import CORPORA, PHONELOOP, describe_machine, process, row, scratch, write_audio

from phoneloop.corpus import audio
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.utterance import by_language
from phoneloop.files import write_json
from phoneloop.systems.definitions import TABLE_1
from phoneloop.tables import write_table
from workflow import overhead, work_by_rule

RATE, SECONDS, A_SPEAKER = 8000, 30, 10
BACK_END = """
import pickle
from dataclasses import replace
from pathlib import Path
from phoneloop.files import write_json
from phoneloop.steps.step import Job, Listing
(step,) = pickle.loads(Path("work/plan.pickle").read_bytes()).report.fitted.fuse.backends
trials = step.trials.read()
training = sorted(trials["training"][i % len(trials["training"])] for i in range({vectors}))
many = Listing(trials | dict(training=training))
write_json(many.file, many.rows)
replace(step, trials=many).run(Job([]))
"""


def make_segments(folder: Path, hours: int) -> list[list[object]]:
    random, rows = np.random.default_rng(0), []
    languages = by_language(read_corpus(CORPORA / "commonvoice-14"))
    speech = [
        np.concatenate([audio.read(u.source, RATE) for u in own]) for own in languages.values()
    ]
    for i in range(hours * 3600 // SECONDS):
        speaker = i // A_SPEAKER
        samples = speech[speaker % len(speech)]
        places = random.uniform(0, len(samples)) + random.uniform(0.9, 1.1) * np.arange(
            SECONDS * RATE
        )
        segment = samples.take(places.astype(int), mode="wrap") * np.float32(random.uniform(0.3, 1))
        path = write_audio(folder / f"{i}.wav", [segment], RATE)
        rows.append([i, path, list(languages)[speaker % len(speech)], speaker])
    return rows


def configure(
    folder: Path, name: str, rows: list[list[object]], **settings: object
) -> list[object]:
    write_table(folder / f"{name}.tsv", ["utterance", "path", "language", "speaker"], rows)
    write_json(folder / f"{name}.yaml", {"train": f"{name}.tsv", "recognizers": ["en"], **settings})
    return [PHONELOOP, "run", folder / f"{name}.yaml", "--out", folder / name]


def back_end_alone(out: Path, vectors: int) -> None:
    """The stored counts of the run, each many times over."""
    cost = process(sys.executable, "-c", BACK_END.format(vectors=vectors), cwd=out)
    row(f"the back end on {vectors:,} vectors", cost.wall, cost.cpu, round(cost.peak))


def main() -> None:
    describe_machine()
    row("case", "wall_seconds", "cpu_seconds", "peak_mib", "share_with_no_job_at_work")
    with scratch() as folder:
        rows = make_segments(folder / "audio", 100)
        for hours in (10, 100):
            cost = process(*configure(folder, f"{hours}h", rows[: len(rows) * hours // 100]))
            out = folder / f"{hours}h"
            row(
                f"A1 on {hours} hours",
                cost.wall,
                cost.cpu,
                round(cost.peak),
                overhead(out, cost.wall),
            )
            for rule, spans in work_by_rule(out).items():
                row(f"  {len(spans)} {rule} jobs", sum(end - start for start, end in spans))
            for kind in ("features", "decode"):
                size = sum(path.stat().st_size for path in (out / "work/cache" / kind).rglob("*"))
                row(f"  kB of {kind} a segment", size / 1000 / (hours * 3600 / SECONDS))
        shutil.rmtree(out / "work/cache/features")
        many = []
        for copy in range(10):
            (folder / "links" / str(copy)).mkdir(parents=True)
            for i, path, language, speaker in rows:
                (link := folder / "links" / str(copy) / f"{i}.wav").symlink_to(path)
                many.append([f"{copy}-{i}", link, language, f"{copy}-{speaker}"])
        cost = process(*configure(folder, "1000h", many, systems=list(TABLE_1)), "-n")
        row("a dry run of 1,000 hours and eight systems", cost.wall, cost.cpu, round(cost.peak))
        back_end_alone(out, 100_000)


if __name__ == "__main__":
    main()
