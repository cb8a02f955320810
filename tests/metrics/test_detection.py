import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from llreval.quick_eval import tarnon_2_eer, tarnon_2_eer_cllr_mincllr
from metrics.synthetic import evaluate, evaluate_rows, make_key, make_scores, sklearn_eer

TRUTH = np.arange(18) % 3
tied_scores = arrays(float, (18, 3), elements=st.integers(-4, 4), fill=st.nothing())


def sides(llr, truth, target):
    return llr[truth == target, target], llr[truth != target, target]


def overall(llr):
    return evaluate_rows("abc", [("abc"[t], *x) for t, x in zip(TRUTH, llr, strict=True)]).overall()


@pytest.mark.parametrize("speakers", [2, 30, 1500])
def test_eer_agrees_with_scikit_learn_and_the_hull_and_cllr_with_llreval(speakers):
    key = make_key("abc", speakers)[3:]
    result = evaluate(key, make_scores(key, separation=1.2))
    hull, cllr, _ = np.transpose(
        [tarnon_2_eer_cllr_mincllr(*sides(result.llr, result.truth, t)) for t in range(3)]
    )
    eer = [sklearn_eer(result.llr[:, t], result.truth == t) for t in range(3)]
    for name, expected in {"eer": eer, "eer_hull": 100 * hull, "cllr": cllr}.items():
        assert [row[name] for row in result.languages()] == pytest.approx(expected, 1e-6)
        assert result.overall()[name] == pytest.approx(np.mean(expected), 1e-6)


@given(tied_scores)
def test_ties_agree_with_scikit_learn_and_llreval(llr):
    row = overall(llr)
    eer = np.mean([sklearn_eer(llr[:, t], t == TRUTH) for t in range(3)])
    hull = np.mean([tarnon_2_eer(*sides(llr, TRUTH, t)) for t in range(3)])
    assert (row["eer"], row["eer_hull"]) == pytest.approx((eer, 100 * hull), abs=1e-4)
    assert row["eer_hull"] <= min(row["eer"], 50) + 1e-9


@given(tied_scores)
def test_eer_depends_only_on_each_column_s_ranks(llr):
    assert overall(np.exp(llr) * [1, 5, 9] - 3)["eer"] == overall(llr)["eer"]


@pytest.mark.parametrize("score", [0, np.nan, np.inf])
def test_constant_scores(score):
    row = overall(np.full((18, 3), score))
    assert (row["eer"], row["eer_hull"]) == (50, 50)


def test_perfect_and_perfectly_wrong_scores():
    assert overall(np.eye(3)[TRUTH])["eer"] == 0
    assert overall(-np.eye(3)[TRUTH])["eer"] == 100


def test_an_unscored_trial_is_the_lowest_score():
    llr = np.random.default_rng(0).normal(size=(18, 3)) + 3 * np.eye(3)[TRUTH]
    unscored = (np.arange(18) < 2)[:, None]
    with_nan, with_low = (overall(np.where(unscored, x, llr))["eer"] for x in (np.nan, -99))
    assert with_nan == with_low > overall(llr)["eer"]


def test_out_of_set_trials_are_non_targets():
    row = evaluate_rows("ab", [("a", 1, 0), ("b", 0, 1), ("x", 2, 2)], open_set=True).overall()
    assert (row["eer"], row["eer_hull"]) == pytest.approx((50, 100 / 3))


def test_a_language_without_trials_is_left_out_of_the_averages():
    rows = [("a", 2, -1, 1), ("a", -1, -2, -3), ("b", 1, 3, 2), ("b", -2, 1, 0.5)]
    three = evaluate_rows("abc", rows).overall()
    two = evaluate_rows("ab", [row[:3] for row in rows]).overall()
    for metric in ("eer", "cavg", "min_cavg", "cllr"):
        assert three[metric] == two[metric]


def test_a_test_of_one_language_has_only_an_accuracy():
    row = evaluate_rows("ab", [("a", 1, -1), ("a", -1, 1)]).overall()
    assert row["accuracy"] == 50
    assert np.isnan([row["eer"], row["cavg"], row["min_cavg"], row["cllr"]]).all()
