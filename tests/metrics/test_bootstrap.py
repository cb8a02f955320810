from dataclasses import replace

import numpy as np
import pytest
from metrics.synthetic import evaluate, make_key, make_scores, sklearn_eer
from scipy.stats import norm

from phoneloop.metrics.bootstrap import Bootstrap
from phoneloop.metrics.scores import Scores


def width(row, name):
    return row[f"{name}_high"] - row[f"{name}_low"]


@pytest.mark.parametrize(("speakers", "tolerance"), [(2, 1e-6), (12, 1e-6), (300, 0.1)])
def test_a_draw_equals_scoring_the_weighted_trials(speakers, tolerance):
    key = make_key("abc", speakers, each=6)
    result = evaluate(key, make_scores(key, separation=1))
    llr, is_target = result.llr[:, 0], result.truth == 0
    for draw in range(1, 20):
        weights = result.bootstrap.weights[result.bootstrap.group, draw]
        eer = sklearn_eer(llr, is_target, weights)
        assert result.eers["a"][draw] == pytest.approx(eer, abs=tolerance)
        miss = np.average(np.log2(1 + np.exp(-llr)), weights=weights * is_target)
        false_alarm = np.average(np.log2(1 + np.exp(llr)), weights=weights * ~is_target)
        assert result.cllrs[0, draw] == pytest.approx((miss + false_alarm) / 2)


@pytest.mark.parametrize("speakers", [2, 3, 10])
def test_draws_of_few_speakers_give_the_textbook_variance_of_a_mean(speakers):
    values, one = np.random.default_rng(0).normal(size=speakers), np.zeros(speakers, int)
    draws = Bootstrap.of(np.arange(speakers), one).means(one, 1, values)[0]
    assert draws[1:].var() == pytest.approx(values.var(ddof=1) / speakers, rel=0.1)


def test_intervals_widen_when_trials_cluster_by_speaker():
    key = make_key("abc", speakers=15, each=20)
    scores = make_scores(key, separation=1.5, speaker_share=0.9)
    by_speaker = evaluate(key, scores).overall()
    by_trial = evaluate([replace(u, speaker="") for u in key], scores).overall()
    for name in ("eer", "cavg", "accuracy", "cllr"):
        assert by_speaker[name] == pytest.approx(by_trial[name])
        assert by_speaker[f"{name}_low"] < by_speaker[name] < by_speaker[f"{name}_high"]
        assert width(by_speaker, name) > 2.5 * width(by_trial, name)


def test_a_language_with_one_speaker_still_has_an_interval():
    key = make_key("ab", speakers=1, each=40)
    assert width(evaluate(key, make_scores(key, separation=1)).overall(), "eer") > 5


def test_grouped_speakers_and_thinned_thresholds_give_the_binomial_width():
    key = make_key("ab", speakers=10_000, each=1)
    row = evaluate(key, make_scores(key, separation=1)).overall()
    error = norm.sf(1 / np.sqrt(2))
    expected = 100 * 2 * 1.96 * np.sqrt(error * (1 - error) / len(key))
    assert width(row, "eer") == pytest.approx(expected, rel=0.15)
    assert width(row, "accuracy") == pytest.approx(expected, rel=0.15)


def test_a_paired_interval_finds_a_difference_that_separate_ones_hide():
    key = make_key("abc", speakers=30)
    worse, better = (evaluate(key, make_scores(key, gap, speaker_share=0.5)) for gap in (1.4, 1.6))
    assert better.overall()["eer_high"] > worse.overall()["eer_low"]
    assert better.against(worse)["difference_high"] < 0 < better.against(worse)["relative_gain_low"]
    assert width(worse.against(worse), "difference") == 0


def test_the_order_of_rows_and_columns_changes_nothing():
    key = make_key("abc")
    scores = make_scores(key)
    turned = Scores(scores.utterances[::-1], scores.languages[::-1], scores.llr[::-1, ::-1])
    assert evaluate(key[1::2] + key[::2], turned).overall() == evaluate(key, scores).overall()
