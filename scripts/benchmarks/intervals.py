"""How often the 95% intervals hold the true value, on simulated tests of a linguist's size.

Scores are Gaussian and calibrated, and part of their noise is the same for all of a speaker's
trials. The truth is the same system's result on many speakers. Each cell is a percentage of
the simulated tests; `one_...` is the first language's, or the first group's.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np
from scipy.special import expit, logsumexp

from phoneloop.corpus.key import label_table
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.metrics import non_native
from phoneloop.metrics.evaluation import Evaluation
from phoneloop.metrics.fusions import Fusion, correlations
from phoneloop.metrics.key import Key
from phoneloop.metrics.scores import Scores

Rows = dict[str, dict]  # by the prefix of their columns

# Languages, the trials of each speaker of a language, and the speaker's part of the variance.
TESTS = [
    (2, [1] * 5, 0.0),
    (3, [1] * 25, 0.0),
    (3, [5] * 5, 0.3),
    (3, [12] * 2, 0.3),
    (4, [30] * 3, 0.6),
    (4, [40, 10, 5, 3, 2], 0.3),
    (14, [4] * 24, 0.3),
    (100, [2] * 3, 0.3),
]
SEPARATIONS = (0.0, 1.5, 3.0)
# Groups, the utterances of each speaker of a group, and the speakers' deviation in log odds.
PHONE_TESTS = [(1, [1] * 5, 0.0), (3, [10] * 2, 0.3), (3, [10] * 5, 0.3), (3, [30, 8, 4, 2], 0.3)]
METRICS = ["eer", "cavg", "accuracy", "cllr", "cprimary"]
METRICS += ["difference", "relative_gain", "gain_over_mean", "r"]
METRICS += ["one_eer", "one_accuracy", "one_cllr", "one_difference"]
PHONE_METRICS = ["pla", "gain", "one_pla", "one_gain", "one_lid"]


def language_test(languages: int, sizes: list[int], share: float, separation: float) -> Callable:
    speaker = np.repeat(np.arange(languages * len(sizes)), sizes * languages)
    truth = speaker // len(sizes)
    names, ids = [f"{n:03}" for n in range(languages)], [f"{n:07}" for n in range(len(truth))]
    rows = zip(ids, truth, speaker, strict=True)
    key = Key(label_table([Utterance(u, Source(""), names[t], str(s)) for u, t, s in rows]))

    def noise(random: np.random.Generator) -> np.ndarray:
        own, shared = random.normal(size=(2, len(truth), languages))
        return np.sqrt(1 - share) * own + np.sqrt(share) * shared[speaker]

    def evaluate(separation: float, noise: np.ndarray) -> Evaluation:
        likelihood = max(separation, 1) * (separation * np.eye(languages)[truth] + noise)
        total = logsumexp(likelihood, axis=1, keepdims=True)
        others = total + np.log(np.maximum(-np.expm1(likelihood - total), 1e-16) / (languages - 1))
        return Evaluation(key, Scores(ids, names, likelihood - others))

    def simulate(random: np.random.Generator) -> Rows:
        """Three systems with half of their noise in common, and the fusions of their pairs."""
        common = noise(random)
        systems = [(k * separation, (common + noise(random)) / np.sqrt(2)) for k in (1, 0.9, 0.7)]
        results = [evaluate(*system) for system in systems]
        fusions = []
        for diversity, (i, j) in zip((1, 4, 2), combinations(range(3), 2), strict=True):
            fused = evaluate(*((a + b) / 2 for a, b in zip(systems[i], systems[j], strict=True)))
            members = np.array([results[i].eer, results[j].eer])
            fusions.append(Fusion("", "", diversity, fused.eer, members, fused.size))
        best, second, _ = results
        overall = correlations(fusions)[0] | fusions[0].row() | best.against(second)
        return {"": overall | best.overall(), "one_": best.languages(second)[0]}

    return simulate


def phone_test(
    groups: int, sizes: list[int], deviation: float, random: np.random.Generator
) -> Rows:
    trials = []
    for number, size in enumerate(sizes * groups):
        speaker = deviation * (random.normal() + 0.3 * random.normal(size=2))
        for _ in range(size):
            phones = random.integers(10, 50)
            errors = random.binomial(phones, expit(speaker + [0, -0.2] + 0.3 * random.normal()))
            edits = np.array([[phones, wrong, 0, 0] for wrong in errors])
            posteriors = {"en": expit(2 - 3 * speaker[0] + random.logistic()), "other": 0.5}
            labels = (str(len(trials)), str(number), "en", str(number // len(sizes)))
            trials.append(non_native.Trial("test", *labels, posteriors, edits))
    rows = list(non_native.accuracy_rows(trials, ["first", "second"]))
    return {"": rows[-3], "one_": rows[1] | next(iter(non_native.observer_rows(trials)))}


def coverage(simulate: Callable, truth: Rows, metrics: list[str], tests: int) -> list[str]:
    """Undefined intervals, such as a gain over a perfect system, are not counted."""
    random, held = np.random.default_rng(1), defaultdict(list)
    for _ in range(tests):
        for prefix, row in simulate(random).items():
            for name in row:
                true = truth[prefix].get(name)
                if f"{name}_low" in row and not np.isnan(row[f"{name}_low"] + true):
                    held[prefix + name].append(row[f"{name}_low"] <= true <= row[f"{name}_high"])
    return [f"{100 * np.mean(held[name]):.0f}" if held[name] else "" for name in metrics]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", type=int, nargs="?", default=300, help="fewer above 5 languages")
    parser.add_argument("--languages", type=int, nargs="*", help="only the tests of these sizes")
    arguments, random = parser.parse_args(), np.random.default_rng(0)
    tests, chosen = arguments.tests, arguments.languages
    show = partial(print, sep="\t", flush=True)
    show("languages", "speakers", "trials", "speaker_share", "true_eer", *METRICS)
    for languages, sizes, share in TESTS:
        for separation in SEPARATIONS if chosen is None or languages in chosen else ():
            many = [1] * (min(100_000, 3_000_000 // languages) // languages)
            truth = language_test(languages, many, 0, separation)(random)[""]
            if not separation:  # every system is at chance, and a correlation is undefined
                truth |= {"eer": 50, "difference": 0, "relative_gain": 0, "gain_over_mean": 0}
                truth["r"] = np.nan
            simulate = language_test(languages, sizes, share, separation)
            repeats = min(tests, 5 * tests // languages)
            found = coverage(simulate, {"": truth, "one_": truth}, METRICS, repeats)
            show(languages, len(sizes), sum(sizes), share, f"{truth['eer']:.1f}", *found)
    show("groups", "speakers", "utterances", "deviation", *PHONE_METRICS)
    for groups, sizes, deviation in PHONE_TESTS:
        truth = phone_test(1, [1] * 30_000, deviation, random)["one_"]
        simulate = partial(phone_test, groups, sizes, deviation)
        found = coverage(simulate, {"": truth, "one_": truth}, PHONE_METRICS, tests)
        show(groups, len(sizes), sum(sizes), deviation, *found)


if __name__ == "__main__":
    main()
