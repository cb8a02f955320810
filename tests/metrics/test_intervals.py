import numpy as np
import pytest
from metrics.synthetic import evaluate, evaluate_rows, make_key, make_scores
from scipy.integrate import quad
from scipy.special import expit
from scipy.stats import binomtest, norm

from phoneloop.metrics import non_native

TESTS = 150


def holds(row, name, value):
    return row[f"{name}_low"] <= value <= row[f"{name}_high"]


@pytest.mark.parametrize(("languages", "trials", "tests"), [(3, 25, 100), (100, 6, 10)])
def test_random_scores_give_an_eer_of_50(languages, trials, tests):
    key = make_key([f"l{n}" for n in range(languages)], speakers=trials, each=1)
    rows = []
    for seed in range(tests):
        scores = make_scores(key)
        scores.llr[:] = np.random.default_rng(seed).normal(size=scores.llr.shape)
        rows.append(evaluate(key, scores).overall())
    assert np.mean([row["eer"] for row in rows]) == pytest.approx(50, abs=1.5)
    assert np.mean([row["eer_hull"] for row in rows]) < 46
    assert np.mean([holds(row, "eer", 50) for row in rows]) >= 0.9


@pytest.mark.parametrize("separation", [1, 2.5])
def test_intervals_cover_the_truth_with_four_speakers_a_language(separation):
    def error(separation):
        return 100 * norm.sf(separation / np.sqrt(2))

    llr = norm(separation**2, np.sqrt(2) * separation)
    cllr = quad(lambda x: llr.pdf(x) * np.logaddexp(0, -x) / np.log(2), -50, 50)[0]
    eer, other = error(separation), error(0.8 * separation)
    truth = {"eer": eer, "cavg": eer, "accuracy": 100 - eer, "cllr": cllr}
    miss, false_alarm = llr.cdf(np.log(9)), llr.cdf(-np.log(9))
    truth["cprimary"] = (2 * eer / 100 + miss + 9 * false_alarm) / 2
    truth |= {"difference": eer - other, "relative_gain": 100 - 100 * eer / other}
    key, rows = make_key("ab", speakers=4, each=10), []
    for seed in range(TESTS):
        result = evaluate(key, make_scores(key, separation, seed, 0.3))
        baseline = evaluate(key, make_scores(key, 0.8 * separation, seed + TESTS, 0.3))
        rows.append(result.overall() | result.against(baseline))
    for name, value in truth.items():
        defined = [row for row in rows if not np.isnan(row[name])]
        assert np.mean([holds(row, name, value) for row in defined]) >= 0.9, name
    assert not all(holds(row, "eer", 50) for row in rows)


def test_five_right_trials_of_five_prove_little():
    rows = [("a", 3, -3)] * 5 + [("b", -3, 3)] * 5
    result, other = evaluate_rows("ab", rows), evaluate_rows("ab", [("a", 4, -4), *rows[1:]])
    row = result.languages(other)[0]
    exact = 100 * binomtest(5, 5).proportion_ci().low
    assert (row["accuracy_low"], row["accuracy_high"]) == (pytest.approx(exact, abs=5), 100)
    assert (row["eer"], row["eer_low"]) == (0, 0) and row["eer_high"] > 20
    assert row["cllr_high"] > 2 * row["cllr"]
    assert row["difference_low"] < -10 and row["difference_high"] > 10


def test_a_gain_and_a_difference_agree_on_what_is_significant():
    key, verdicts = make_key("abc", speakers=6), set()
    for seed in range(30):
        better, worse = (evaluate(key, make_scores(key, gap, seed + gap)) for gap in (2, 1))
        row = better.against(worse)
        verdicts.add((row["difference_high"] < 0, row["relative_gain_low"] > 0))
    assert verdicts == {(True, True), (False, False)}


def test_phone_accuracy_and_its_gain_are_covered_with_three_speakers():
    random, rows = np.random.default_rng(0), []
    for _ in range(TESTS):
        trials = []
        for speaker in "xyz":
            chances = expit(0.3 * random.normal() + 0.1 * random.normal(size=2))
            for errors in random.binomial(30, chances, (8, 2)):
                edits = np.array([[30, wrong, 0, 0] for wrong in errors])
                trials.append(non_native.Trial("t", "u", speaker, "en", "fr", {"en": 1}, edits))
        first, second, *_ = non_native.accuracy_rows(trials, ["first", "second"])
        rows.append(second)
    assert (first["gain_low"], first["gain_high"]) == (0, 0)
    assert 0.9 <= np.mean([holds(row, "pla", 50) for row in rows]) < 1
    assert 0.9 <= np.mean([holds(row, "gain", 0) for row in rows]) < 1
    (observed,) = non_native.observer_rows(trials)
    assert observed["lid"] == 100 and observed["lid_low"] < 80
