"""How well wrong labels are found, and the default's accuracy from less training speech.

It trains on commonvoice-14 once, in the folder that the argument names or in a temporary one.
Each trial then repeats only that run's back end and calibration, with other labels or fewer clips.
"""

import pickle
import sys
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import CORPORA, PHONELOOP, process, row, scratch

from phoneloop.experiment.start import PLAN
from phoneloop.files import write_json
from phoneloop.metrics.evaluation import Evaluation
from phoneloop.metrics.key import Key
from phoneloop.metrics.scores import Scores
from phoneloop.steps.findings import suspects
from phoneloop.steps.fuse import Fuse
from phoneloop.steps.step import Job, Listing

WRONG, FIRST_ROWS, SEEDS = 0.03, 60, (0, 1, 2)
MINUTES = (0.5, 1, 2, 5)
TRIAL = ["fold", "language", "dialect", "speaker", "id", "key"]


def refit(fuse: Fuse, training: pd.DataFrame, tests: list[str]) -> dict[str, np.ndarray]:
    rows = training[TRIAL].to_numpy().tolist()
    trials = Listing({"training": rows, "tests": tests, "cross_validate": False})
    write_json(trials.file, trials.rows)
    backends = tuple(replace(backend, trials=trials) for backend in fuse.backends)
    for step in (*backends, fuse := replace(fuse, backends=backends, trials=trials)):
        step.run(Job(()))
    return dict(np.load(fuse.scores))


def wrong_labels(fuse: Fuse, clips: pd.DataFrame, seed: int) -> None:
    """Clips at random get one of the other languages, at random."""
    random, languages = np.random.default_rng(seed), set(clips.language)
    wrong = clips.sample(frac=WRONG, random_state=random).index
    others = [random.choice(sorted(languages - {own})) for own in clips.language[wrong]]
    changed = clips.copy()
    changed.loc[wrong, "language"] = others
    changed = changed.sort_values(TRIAL)
    found = suspects(refit(fuse, changed, []), changed.to_dict("records"))
    truth = dict(zip(clips.id[wrong], clips.language[wrong], strict=True))
    hits = [one for one in found[:FIRST_ROWS] if one["utterance"] in truth]
    suggested = sum(one["suggested"] == truth[one["utterance"]] for one in hits)
    row(seed, len(wrong), len(found), len(hits), suggested)


def less_speech(fuse: Fuse, clips: pd.DataFrame, minutes: float) -> None:
    """Each fold is tested by a model of clips at random from the others, pauses included."""
    tested, llr, taken = [], [], []
    for number, (fold, test) in enumerate(clips.groupby("fold")):
        others = clips[clips.fold != fold].sample(frac=1, random_state=number)
        turns = others.groupby(["language", "fold"]).cumcount()  # so that it fills inner folds
        others = others.loc[turns.sort_values(kind="stable").index]
        middles = others.groupby("language").seconds.cumsum() - others.seconds / 2
        training = others[middles < 60 * minutes].sort_values(TRIAL)
        fused = refit(fuse, training, test.key.tolist())
        tested += test.id.tolist()
        llr.append(fused["llr"][len(fuse.rows) - 1])
        taken.append(training.groupby("language").seconds.sum().mean() / 60)
    key = Key(clips.rename(columns={"id": "utterance"}))
    found = Evaluation(key, Scores(tested, fused["languages"].tolist(), np.concatenate(llr)))
    overall = found.overall()
    measures = (name + end for name in ("accuracy", "eer") for end in ("", "_low", "_high"))
    row(minutes, float(np.mean(taken)), *map(overall.get, measures))


def measure(run: Path) -> None:
    if not (run / PLAN).exists():
        process(PHONELOOP, "train", CORPORA / "commonvoice-14", "--out", run)
    with chdir(run):
        report = pickle.loads(Path(PLAN).read_bytes()).report
        fuse = report.fitted.fuse
        surveyed = pd.DataFrame(report.survey.sets.read()["training"])
        trials = pd.DataFrame(fuse.trials.read()["training"], columns=TRIAL)
        clips = trials.merge(surveyed[["id", "path", "part", "seconds"]], on="id")
        row("seed", "wrong", "suspects", f"wrong in the first {FIRST_ROWS}", "rightly suggested")
        for seed in SEEDS:
            wrong_labels(fuse, clips, seed)
        row("minutes", "taken", "accuracy", "low", "high", "eer", "low", "high")
        for minutes in MINUTES:
            less_speech(fuse, clips, minutes)


if __name__ == "__main__":
    with scratch() as folder:
        measure(Path(sys.argv[1]) if sys.argv[1:] else folder)
