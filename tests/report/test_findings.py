"""The suspects, the learning curve and the map."""

import numpy as np
import pytest
from commands import metric, rows
from hypothesis import given
from hypothesis import strategies as st
from metrics.synthetic import make_key, make_scores
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from sklearn.linear_model import RidgeClassifier
from sklearn.manifold import TSNE, trustworthiness
from sklearn.svm import LinearSVC

from phoneloop.backend import fusion
from phoneloop.backend.learning_curve import FEW, MANY, POINTS, Segments
from phoneloop.backend.settings import Backend
from phoneloop.backend.training import Examples, train
from phoneloop.backend.tsne import neighbours, tsne
from phoneloop.metrics.suspects import contradictions
from phoneloop.steps.diagnosis import Diagnosis


def test_a_ruled_out_label_comes_before_a_surer_answer():
    probabilities = np.array(
        [[0.8, 0.15, 0.05], [0.5, 0.001, 0.499], [0.1, 0.8, 0.1], *np.eye(3) + 1]
    )
    llr = fusion.llr(np.log(probabilities), np.full(3, 1 / 3))
    llr[3] = np.nan
    found = contradictions(llr, np.array([1, 1, 1, 1, -1, 2]))
    np.testing.assert_allclose(found, [(1, 0, 0.5 / 0.501, True), (0, 0, 0.8 / 0.95, False)])


def test_wrong_labels_come_first():
    key = make_key("abcdefgh", speakers=25)
    truth = np.repeat(range(8), 100)
    truth[::40] = (truth[::40] + 3) % 8
    first = contradictions(make_scores(key, separation=3.5).llr, truth)[:30]
    assert sum(found.is_suspect and found.trial % 40 == 0 for found in first) >= 18


def test_a_weak_models_mistakes_do_not_fill_the_list():
    found = contradictions(make_scores(make_key("abcdefgh", 25), 0.7).llr, np.repeat(range(8), 100))
    assert len(found) > 500 and sum(one.is_suspect for one in found) in range(40, 50)


@given(st.integers(0, 10**6), st.integers(2, 40))
def test_the_curves_subsets(seed, speakers):
    random = np.random.default_rng(seed)
    languages, speaker = random.integers(3, size=300), random.integers(speakers, size=300)
    seconds = random.uniform(1, 9, 300)
    segments = Segments(languages, 3 * speaker + languages, random.integers(5, size=300), seconds)
    subsets = dict(zip(POINTS, segments.subsets(tested=2), strict=True))
    others = segments.folds != 2
    for (_, share), subset in subsets.items():
        assert not (subset & ~others).any()
        taken, whole = (np.bincount(languages, seconds * own) for own in (subset, others))
        assert np.all((share * whole <= taken) & (taken < share * whole + 9))
    assert segments.amount(subsets[FEW, 0.5])[1] <= segments.amount(subsets[MANY, 0.5])[1]
    assert np.bincount(languages[segments.sample(60)]).tolist() == [20, 20, 20]


@pytest.mark.parametrize("classifier", ["ridge", "svm"])
def test_the_curve_is_training_on_less_with_its_perturbed_copies(classifier):
    """An utterance has two segments, and its copy four pieces."""
    folds, languages, speakers = np.indices((3, 2, 8)).reshape(3, -1)
    training = [[str(f), str(n), "", f"{f}-{s}"] for f, n, s in np.c_[folds, languages, speakers]]
    own = [(0, 0), (0, 1), (1, 0), (1, 1), (1, 2), (1, 3)]
    places = np.array([(row, *place) for row in range(48) for place in own])
    fold, classes, whole = folds[places[:, 0]], languages[places[:, 0]], places[:, 1] == 0
    vectors = np.random.default_rng(0).normal(0.2 * classes[:, None], size=(288, 400)).astype("f")
    diagnosis, settings = Diagnosis(training, places, np.ones(288)), Backend(classifier, (0.5,))
    examples = Examples(vectors.__getitem__, classes, fold, whole, np.arange(2))
    train(examples, settings, True, diagnosis)

    subset = list(diagnosis._segments(np.flatnonzero(whole)).subsets(tested=0))[-1]
    chosen = subset.reshape(48, 2)[:, [0, 1, 0, 0, 1, 1]].ravel()
    centred = vectors - vectors[chosen].mean(axis=0)
    points = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    model = RidgeClassifier(0.5) if classifier == "ridge" else LinearSVC(C=2)
    expected = model.fit(points[chosen], classes[chosen]).decision_function(points[whole][:32])
    np.testing.assert_allclose(diagnosis.arrays["curve"][-1, :32, 1], expected, atol=5e-3)
    np.testing.assert_allclose(diagnosis.arrays["amounts"][-2:], [[16 / 60, 16], [32 / 60, 16]])


def test_the_map_keeps_neighbours_as_well_as_scikit_learns():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(6, 20)).repeat(25, axis=0) + random.normal(size=(150, 20))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    conditional = neighbours(cdist(vectors, vectors, "sqeuclidean"), 25)
    np.testing.assert_allclose(np.exp(entropy(conditional, axis=1)), 25, rtol=0.02)
    theirs = TSNE(perplexity=25, max_iter=400, random_state=0).fit_transform(vectors)
    ours = tsne(vectors @ vectors.T)
    assert trustworthiness(vectors, ours) > trustworthiness(vectors, theirs) - 0.01
    assert np.isfinite(tsne(np.ones((6, 6)))).all()


def test_a_run_writes_them(trained):
    results = trained / "results"
    curve = rows(results / "learning_curve.tsv")
    assert float(curve[-1]["accuracy"]) == metric(trained, "accuracy")
    assert [float(row["speakers"]) for row in curve if row["share"] == "1.0000"] == [4, 4]
    assert len({row["utterance"] for row in rows(results / "map.tsv")}) == 45
    wrong = sum(row["test"] == "folds" for row in rows(results / "errors.tsv"))
    assert wrong == round(45 * (1 - metric(trained, "accuracy") / 100))
    header = "utterance\tpath\tlabel\tsuggested\tprobability\t"
    assert (results / "suspect_labels.tsv").read_text().startswith(header)
    ngrams = rows(results / "ngrams.tsv")
    assert len(ngrams) == 6 * 3 * 10 and not any("sil" in row["ngram"].split() for row in ngrams)
