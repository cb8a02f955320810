"""Run folders as the workflow leaves them, with made-up results."""

from itertools import combinations

import numpy as np
from metrics.synthetic import fuse, make_key, make_scores

from phoneloop.backend.learning_curve import POINTS
from phoneloop.corpus.utterance import Source
from phoneloop.files import write_json
from phoneloop.metrics import non_native
from phoneloop.metrics.folder import FORMAT
from phoneloop.metrics.results import write_results
from phoneloop.metrics.rows import tabulated
from phoneloop.report.sections.non_native import PAPER
from phoneloop.steps import findings
from phoneloop.tables import write_table

PAPER_SYSTEMS = ("A1", "A2", "A3", "A4", "A5", "B1", "B2", "B3")
ABSENT = Source("/absent.wav")


def write_record(run, files, notes=(), **config):
    record = {
        "format": FORMAT,
        "title": "Field recordings",
        "notes": list(notes),
        "config": {"features": {"sample_rate": 8000}, "systems": ["A1"], **config},
        "versions": {"phoneloop": "0.1.0", "numpy": "2.4"},
        "data_digest": "0123456789abcdef",
        "files": list(files),
    }
    write_json(run / "results/record.json", record)


def finding_tables(key, scores, source):
    """Every utterance has this source."""
    random, part = np.random.default_rng(0), {"path": source.path, "part": source[1:4]}
    trials = [{"id": u.id, "language": u.language, "speaker": u.speaker, **part} for u in key]
    shares = np.array([*(share for _, share in POINTS), 1])[:, None]
    truth = np.unique([u.language for u in key], return_inverse=True)[1]
    mapped = np.arange(len(key))[:: 1 + len(key) // 800]
    places = random.normal(0, 8, (truth.max() + 1, 2))[truth] + random.normal(size=(len(key), 2))
    fused = {
        "languages": np.array(scores.languages),
        "held_out": scores.llr,
        "curve": random.random(len(key)) < 0.4 + 0.5 * shares,
        "amounts": shares * [12, 8],
        "mapped": mapped,
        "map": places[mapped],
    }
    errors = [row | {"test": "folds"} for row in findings.errors(scores, trials)]
    return {
        "suspect_labels.tsv": tabulated(findings.suspects(fused, trials), findings.CLIP_COLUMNS),
        "errors.tsv": tabulated(errors, ["test", *findings.CLIP_COLUMNS]),
        "learning_curve.tsv": tabulated(list(findings.learning_curve(fused, trials))),
        "map.tsv": tabulated(list(findings.embedding_map(fused, trials))),
    }


def write_run(
    run,
    languages,
    systems=("A1",),
    tests=("folds",),
    notes=(),
    source=ABSENT,
    config=(),
    **key_options,
):
    folder = run / "results"
    key = make_key(languages, **key_options)
    scores = {s: make_scores(key, 1.5 + n / 40, seed=n) for n, s in enumerate(systems)}
    diversity = np.random.default_rng(0).uniform(0.001, 0.003, len(systems) ** 2)
    pairs = {
        (first, second): (diversity[n], fuse(scores[first], scores[second]))
        for n, (first, second) in enumerate(combinations(systems, 2))
    }
    scores |= {"+".join(p): pairs[p][1] for p in [("A3", "A4"), ("B2", "B3")] if p in pairs}
    scores["default"] = list(scores.values())[-1]
    by_test = (dict.fromkeys(tests, value) for value in (key, scores, pairs))
    paths = write_results(folder, *by_test, "B1" if "B1" in systems else systems[0], False)
    tables = {
        "data.tsv": (
            "set language utterances speakers hours",
            [("training", language, 32, 8, 0.25) for language in languages],
        ),
        "left_out.tsv": ("set utterance path cause", [("train", "u7", "a/7.wav", "is silent")]),
        "ngrams.tsv": (
            "system language rank ngram weight",
            [
                (systems[0], language, rank, ngram, 1 / rank)
                for language in languages
                for rank, ngram in enumerate(["ʃ t", "aɪ n ə", "x", "ŋ ɡ a", "ɹ iː"], 1)
            ],
        ),
        "adaptation.tsv": ("system gain", [(system, 0.512) for system in systems[1:]]),
    }
    for name, (header, rows) in tables.items():
        write_table(folder / name, header.split(), rows)
    for name, table in (found := finding_tables(key, scores["default"], source)).items():
        write_table(folder / name, *table)
    files = [*(str(path.relative_to(folder)) for path in paths), *tables, *found]
    write_record(run, files, notes, **dict(config))


def write_non_native(run):
    """Two groups of speakers, of which one is in two tests, and an utterance with no audio."""
    random, systems, trials = np.random.default_rng(0), list(PAPER), []
    for test, native in [("a", "fr"), ("a", "en"), ("b", "fr")]:
        for n in range(6):
            posteriors = dict(zip(["en", "fr", "vi"], random.dirichlet([3, 1, 1]), strict=True))
            edits = random.integers(5, size=(len(systems), 4)) + np.array([30, 0, 0, 0])
            labels = (test, f"u{n}", f"{native}{n % 3}", "en", native)
            trials.append(non_native.Trial(*labels, posteriors if n else {}, edits))
    accuracy = non_native.accuracy_rows(trials, systems)
    tables = {
        "phone_accuracy.tsv": [row | {"insertion_penalty": 0.5} for row in accuracy],
        "observer.tsv": list(non_native.observer_rows(trials)),
        "posteriors.tsv": list(non_native.posterior_rows(trials)),
    }
    for name, rows in tables.items():
        write_table(run / "results" / name, *tabulated(rows))
    write_record(run, tables)
