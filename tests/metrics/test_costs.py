import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from metrics.synthetic import evaluate, evaluate_rows, make_key, make_scores

from phoneloop.metrics.costs import det

CLOSED = [
    ("a", 2, -1, -3),
    ("a", -1, 1, -2),  # a is missed, b is a false alarm
    ("b", 1, 3, -2),  # a is a false alarm
    ("c", -2, -2, 2),
    ("c", -2, -3, 1),
    ("c", -1, 0.5, 3),  # b is a false alarm
    ("c", -3, -1, 0),  # c is missed: 0 is not above the threshold
]
OUT_OF_SET = [("x", 1, -1, -1), ("x", 1, -1, 2), ("y", -1, -1, -1)]


def test_closed_set_cavg_of_a_worked_case():
    # Pnon = 0.5 / 2.    Pmiss  Pfa(other)  Pfa(other)
    a = 0.5 * 1 / 2 + 0.25 * (1 / 1 + 0 / 4)
    b = 0.5 * 0 / 1 + 0.25 * (1 / 2 + 1 / 4)
    c = 0.5 * 1 / 4 + 0.25 * (0 / 2 + 0 / 1)
    assert evaluate_rows("abc", CLOSED).overall()["cavg"] == pytest.approx(100 * (a + b + c) / 3)


def test_another_prior_and_the_primary_cost_of_a_worked_case():
    rows = [("a", 3, -3), ("a", 1, 2.5), ("b", 1, 3), ("b", -1, 2.3), ("b", -2, -1), ("b", -3, 4)]
    # Above 0: b misses 1 of 4, and a and b have 1 of 4 and 1 of 2 false alarms.
    beta_1 = (1 / 4 + 1 * (1 / 4 + 1 / 2)) / 2
    # Above log 9 = 2.2: a misses 1 of 2 as well, and its false alarm is gone.
    beta_9 = (1 / 2 + 1 / 4 + 9 * (1 / 2)) / 2
    row = evaluate_rows("ab", rows).overall(p_target=0.1)
    assert (row["cavg"], row["cprimary"]) == pytest.approx((10 * beta_9, (beta_1 + beta_9) / 2))
    assert row["min_cavg"] == pytest.approx(10 * (1 / 2 + 2 / 4) / 2)  # above 2.5


def test_open_set_cavg_of_a_worked_case():
    # Pnon = (0.5 - 0.2) / 2, and x and y are one class.
    a = 0.5 * 1 / 2 + 0.15 * (1 / 1 + 0 / 4) + 0.2 * 2 / 3
    b = 0.5 * 0 / 1 + 0.15 * (1 / 2 + 1 / 4) + 0.2 * 0 / 3
    c = 0.5 * 1 / 4 + 0.15 * (0 / 2 + 0 / 1) + 0.2 * 1 / 3
    row = evaluate_rows("abc", CLOSED + OUT_OF_SET, open_set=True).overall()
    assert row["cavg"] == pytest.approx(100 * (a + b + c) / 3)
    assert (row["trials"], row["out_of_set"]) == (10, 3)
    assert row["accuracy"] == pytest.approx(100 * 6 / 7)


@given(arrays(float, (11, 3), elements=st.integers(-3, 3), fill=st.nothing()), st.booleans())
def test_min_cavg_is_the_least_cavg_over_shifts_of_the_scores(llr, open_set):
    spoken = "aabbbbccc" + ("xx" if open_set else "ab")
    rows = [
        evaluate_rows("abc", [(s, *x) for s, x in zip(spoken, llr + shift, strict=True)], open_set)
        for shift in range(-3, 5)
    ]
    least = min(row.overall()["cavg"] for row in rows)
    assert rows[0].overall()["min_cavg"] == pytest.approx(least)


def test_the_det_curve_passes_through_cavg():
    key = make_key("abcd")[5:]
    result = evaluate(key, make_scores(key))
    points = det(result.llr, result.truth).to_dict("records")
    (at_zero,) = [point for point in points if point["threshold"] == 0]
    assert (at_zero["miss"] + at_zero["false_alarm"]) / 2 == pytest.approx(result.overall()["cavg"])
    assert (np.diff([point["miss"] for point in points]) >= 0).all()
    assert (np.diff([point["false_alarm"] for point in points]) <= 0).all()


def test_scores_that_say_nothing():
    row = evaluate_rows("abc", [(language, 0, 0, 0) for language in "aaabc"]).overall()
    assert [row[name] for name in ("eer", "cavg", "min_cavg", "cllr", "accuracy")] == pytest.approx(
        [50, 50, 50, 1, 100 / 3]
    )


def test_an_unscored_trial_is_rejected_and_wrong_at_a_finite_cost():
    row = evaluate_rows("ab", [("a", 50, -50), ("a", np.nan, np.nan), ("b", -50, 50)]).overall()
    assert (row["trials"], row["unscored"]) == (3, 1)
    assert row["accuracy"] == pytest.approx(200 / 3)
    assert row["cavg"] == pytest.approx(100 * (0.5 * 1 / 2) / 2)
    assert row["cllr"] == pytest.approx(10 / np.log(2) / 2 / 2 / 2, rel=1e-4)
