import numpy as np
import pytest
from metrics.synthetic import evaluate, evaluate_rows, make_key, make_scores

from phoneloop.metrics.identification import confusions, posteriors
from phoneloop.metrics.scores import Scores


def test_posteriors_invert_the_llr():
    probability = np.array([[0.7, 0.2, 0.1], [0.01, 0.01, 0.98]])
    llr = np.log(probability / ((1 - probability) / 2))
    assert posteriors(llr) == pytest.approx(probability)
    assert posteriors(np.array([[np.inf, -np.inf, -900]])).tolist() == [[1, 0, 0]]


def test_ece_of_a_worked_case():
    sure, unsure = np.log(95 / 5), np.log(65 / 35)
    rows = [("a", sure, -sure)] * 3 + [("b", sure, -sure), ("b", -unsure, unsure)]
    expected = (4 * abs(95 - 75) + abs(65 - 100)) / 5
    assert evaluate_rows("ab", rows).overall()["ece"] == pytest.approx(expected)


def test_ece_tells_calibrated_from_overconfident_scores():
    key = make_key("abcd", speakers=400)
    scores = make_scores(key, separation=1.2)
    louder = Scores(scores.utterances, scores.languages, 4 * scores.llr)
    assert evaluate(key, scores).overall()["ece"] < 2
    assert evaluate(key, louder).overall()["ece"] > 15


def test_confusions_share_ties_and_count_unscored_trials():
    rows = [("a", 1, 0), ("a", 1, 1), ("b", 1, 0), ("b", np.nan, np.nan)]
    result = evaluate_rows("ab", rows)
    cells = list(confusions(result.scores, result.truth).itertuples(index=False))
    assert cells == [("a", "a", "1.5"), ("a", "b", "0.5"), ("b", "a", "1"), ("b", "", "1")]
