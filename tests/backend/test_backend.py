import numpy as np
import pytest
from commands import ROOT
from hypothesis import given
from hypothesis import strategies as st
from scipy import special
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight
from stages import last_pass

from phoneloop.backend import fusion
from phoneloop.backend.calibration import calibrate
from phoneloop.backend.settings import Backend
from phoneloop.backend.subspace import cluster
from phoneloop.backend.training import Examples, train
from phoneloop.experiment.config_file import read_config
from phoneloop.ngrams.counts import Counts
from phoneloop.pipeline.decode import Decoded
from phoneloop.pipeline.ngram_vector import NgramVector
from phoneloop.pipeline.stage import Batch, Segment


def problem(each=8, languages=3, dimensions=300):
    random = np.random.default_rng(0)
    folds, classes, _ = np.indices((5, languages, each)).reshape(3, -1)
    centres = random.normal(0, 0.25, (languages, dimensions))
    vectors = (1 + centres[classes] + random.normal(size=(len(folds), dimensions))).astype("f")
    return vectors, Examples(vectors.__getitem__, classes, folds, folds >= 0, np.arange(languages))


def directly(model, vectors, training, targets):
    centred = vectors - vectors[training].mean(axis=0)
    points = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    model.fit(points[training], targets[training])
    return points @ model.coef_.T + model.intercept_


@pytest.mark.parametrize("classifier", ["ridge", "svm"])
def test_the_subspace_gives_scikit_learns_own_solution(classifier):
    vectors, examples = problem()
    linear, held_out = train(examples, Backend(classifier, (0.5,)), cross_validate=True)
    model, targets = Ridge(0.5), 2 * np.eye(3)[examples.classes] - 1
    if classifier == "svm":
        model, targets = LinearSVC(C=2), examples.classes
    final = directly(model, vectors, examples.folds >= 0, targets)
    np.testing.assert_allclose(list(map(linear.margins, vectors)), final, atol=5e-3)
    for tested, fold in ((0, 0), (0, 3), (-1, 2)):
        expected = directly(model, vectors, ~np.isin(examples.folds, [tested, fold]), targets)
        own = examples.folds == fold
        np.testing.assert_allclose(held_out[tested, own], expected[own], atol=5e-3)


@pytest.mark.parametrize("dimensions", [20, 900])
def test_the_svm_is_scikit_learns_beyond_the_subspace_too(dimensions):
    vectors, examples = problem(each=20, dimensions=dimensions)
    vectors[(vectors < 1.5) | (np.arange(dimensions) // 300 == 1)] = 0  # sparse, with a long gap
    classes = np.where(np.arange(len(vectors)) % 3, examples.classes, 0)  # uneven, and overlapping
    settings = Backend("svm", (0.5,), subspace=64)
    linear, held_out = train(examples._replace(classes=classes), settings, cross_validate=False)

    def expected(training):
        centred = vectors - vectors[training].mean(axis=0)
        points = centred / np.linalg.norm(centred, axis=1, keepdims=True)
        weights = compute_sample_weight("balanced", classes[training])
        model = LinearSVC(C=2, tol=1e-6).fit(points[training], classes[training], weights)
        return model.decision_function(points)

    final, own = list(map(linear.margins, vectors)), examples.folds == 2
    np.testing.assert_allclose(final, expected(examples.folds >= 0), atol=0.01)
    np.testing.assert_allclose(held_out[-1, own], expected(~own)[own], atol=0.01)


def test_the_papers_configuration_merges_no_vectors():
    vectors, examples = problem(each=150, dimensions=2500)  # a subspace of 2,048 would not do
    settings = read_config(ROOT / "conf/lre07.yaml").backend
    linear, _ = train(examples._replace(folds=examples.folds % 2), settings, False)
    expected = directly(LinearSVC(C=1), vectors, examples.folds >= 0, examples.classes)
    np.testing.assert_allclose(list(map(linear.margins, vectors)), expected, atol=0.01)


def test_a_tested_fold_is_scored_on_its_own_embedders_vectors():
    vectors, examples = problem()
    views = [np.roll(vectors, 1, axis=0) if fold == 1 else vectors for fold in range(5)]
    by_fold = [view.__getitem__ for view in views]
    _, found = train(examples._replace(by_fold=by_fold), Backend(), True)
    _, plain = train(examples, Backend(), True)
    _, rolled = train(examples._replace(vector=by_fold[1]), Backend(), True)
    np.testing.assert_allclose(found, [plain[0], rolled[1], *plain[2:]], atol=1e-5)


def test_vectors_may_be_far_more_than_their_dimensions():
    vectors, examples = problem(each=150, dimensions=99)
    vectors += 10
    linear, _ = train(examples, Backend(regularization=(1,), subspace=4096), False)
    expected = directly(Ridge(1), vectors, examples.folds >= 0, 2 * np.eye(3)[examples.classes] - 1)
    np.testing.assert_allclose(list(map(linear.margins, vectors)), expected, atol=5e-3)


@pytest.mark.parametrize(
    "settings",
    [Backend(), Backend("svm"), Backend("logistic"), Backend(nuisance=3), Backend(subspace=64)],
    ids=["ridge", "svm", "logistic", "nuisance", "pooled"],
)
@pytest.mark.parametrize("languages", [2, 3])
def test_it_learns_and_a_tested_fold_shapes_nothing_for_itself(settings, languages):
    vectors, examples = problem(languages=languages)
    _, held_out = train(examples, settings, cross_validate=True)
    assert np.mean(held_out[-1].argmax(axis=1) == examples.classes) > 0.9
    tested = examples.folds == 0
    vectors[tested] = np.random.default_rng(1).normal(3, 2, vectors[tested].shape)
    _, changed = train(examples, settings, cross_validate=True)
    np.testing.assert_allclose(changed[0, ~tested], held_out[0, ~tested], atol=1e-3)
    assert not np.allclose(changed[1, ~tested], held_out[1, ~tested], atol=1e-3)


def test_a_language_scores_as_its_best_dialect():
    vectors, examples = problem(languages=4)
    apart, _ = train(examples, Backend(regularization=(1,)), False)
    merged = examples._replace(class_languages=np.array([0, 0, 1, 2]))
    together, _ = train(merged, Backend(regularization=(1,)), False)
    first, second, *others = apart.margins(vectors[0])
    np.testing.assert_allclose(together.margins(vectors[0]), [max(first, second), *others])


@given(st.lists(st.integers(1, 50), min_size=1, max_size=12), st.integers(1, 300))
def test_clusters_stay_within_runs_and_near_the_limit(lengths, limit):
    runs = np.repeat(range(len(lengths)), lengths)
    clusters = cluster(runs, limit)
    assert set(np.diff(clusters)) <= {0, 1} and np.all(np.diff(clusters) >= np.diff(runs))
    assert clusters[-1] < limit + len(lengths)
    assert len(runs) > limit or clusters[-1] == len(runs) - 1


def test_vectors_are_roots_of_each_orders_relative_frequencies():
    ngrams, decode = np.array([0, 1, 40, 45]), last_pass("A1")  # of 40 phones
    decoded = Decoded(None, 0, 0, Counts(ngrams, np.float16([1, 3, 2, 2])), None, None, None)
    (vector,) = Batch([[Segment(np.arange(9), {decode: decoded})]])[NgramVector(decode, 0.5)]
    np.testing.assert_allclose(vector[ngrams] ** 2, [0.25, 0.75, 0.5, 0.5], rtol=1e-6)
    assert np.count_nonzero(vector) == 4


def test_a_long_vectors_dimensions_are_chosen_without_the_tested_fold(monkeypatch):
    monkeypatch.setattr("phoneloop.backend.training.MOST_DIMENSIONS", 200)
    vectors, examples = problem()
    linear, before = train(examples, Backend(), True)
    assert len(linear.kept) == 100 and linear.margins(vectors[0]).argmax() == examples.classes[0]
    vectors[0, np.setdiff1d(range(300), linear.kept)] = 1000  # in fold 0
    changed, after = train(examples, Backend(), True)
    assert not {*changed.kept} & {*linear.kept}
    np.testing.assert_allclose(after[0, 1:], before[0, 1:], atol=1e-4)


def test_calibration_recovers_true_likelihoods_whatever_the_class_sizes():
    """Unit Gaussians with the mean 2 on the true language's axis: the true scale is 2."""
    random = np.random.default_rng(0)
    truth = np.repeat(range(3), [100_000, 10_000, 10_000])
    useful = random.normal(size=(len(truth), 3)) + 2 * np.eye(3)[truth]
    margins = np.stack([5 * useful + [1, 0, -1], random.normal(size=useful.shape)])
    found = calibrate(np.pad(margins, [(0, 0), (0, 0), (0, 1)], constant_values=1), truth)
    np.testing.assert_allclose(found.scales, [0.4, 0], atol=0.04)
    np.testing.assert_allclose(found.biases, [-0.4, 0, 0.4], atol=0.08)


def test_a_few_perfect_examples_do_not_give_certainty():
    truth = np.arange(12) % 2
    evidence = np.c_[np.eye(2)[truth], np.ones(12)][None]
    likelihoods = calibrate(evidence, truth).log_likelihoods(evidence)
    assert special.softmax(likelihoods[0, :2])[0] == pytest.approx(13 / 14, abs=0.01)


@given(st.lists(st.floats(-500, 500), min_size=2, max_size=9))
def test_llr_is_a_language_against_the_mean_of_the_others(scores):
    priors = fusion.class_priors(np.ones(len(scores)), open_set=False)
    ratios = fusion.llr(np.array([*scores, 1e3]), priors)
    others = [
        special.logsumexp(np.delete(scores, i), b=1 / (len(scores) - 1)) for i in range(len(scores))
    ]
    np.testing.assert_allclose(ratios, np.subtract(scores, others), atol=1e-8)
    np.testing.assert_allclose(
        fusion.posteriors(ratios, priors), special.softmax(scores), atol=1e-8
    )


def test_open_set_llr_has_the_priors_of_lre07():
    priors = fusion.class_priors(np.ones(3), open_set=True)
    against = (0.15 * 2 + 0.15 * 3 + 0.2 * 4) / 0.5
    assert fusion.llr(np.log([1, 2, 3, 4]), priors)[0] == pytest.approx(np.log(1 / against))


def test_fusion_is_equation_5():
    plain = fusion.Calibration([1], [0, 0], 0)
    terms = [fusion.Term(0.75, [0], plain), fusion.Term(0.25, [1], plain)]
    evidence = np.array([[3.0, 1, 1], [0, 4, 1]])
    fused = fusion.fuse(terms, evidence, np.array([0.5, 0.5, 0]))
    np.testing.assert_allclose(fused, [0.75 * 2 - 0.25 * 4, 0.25 * 4 - 0.75 * 2])
