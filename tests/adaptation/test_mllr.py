import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from stages import batch_of, last_pass

from phoneloop.acoustic.gmm import Gmm, as_rows
from phoneloop.adaptation import mllr
from phoneloop.adaptation.model import AdaptedModel
from phoneloop.adaptation.statistics import accumulate, moments, places
from phoneloop.kaldi import archives
from phoneloop.kaldi.programs import run
from phoneloop.systems.definitions import TABLE_1, Adaptation

ADAPTED = [name for name, system in TABLE_1.items() if system.steps]


@pytest.fixture(scope="module")
def small():
    """A model of four dimensions, frames' pdfs, their means and their noise, and a transform."""
    random = np.random.default_rng(0)
    means, variances = random.normal(0, 2, (30, 4, 4)), random.uniform(0.3, 2, (30, 4, 4))
    gmm = Gmm(np.tile(np.float32([1, 0, 0, 0]), (30, 1)), means.astype("f"), variances.astype("f"))
    pdfs = random.integers(30, size=200_000).astype(np.int32)
    noise = random.normal(size=(len(pdfs), 4)) * np.sqrt(variances[pdfs, 0])
    known = np.eye(4, 5) + random.normal(0, 0.15, (4, 5))
    return AdaptedModel(gmm), pdfs, means[pdfs, 0], noise, known


def apply(transform, vectors):
    return vectors @ transform[:, :-1].T + transform[:, -1]


def estimate(kind, model, features, pdfs, prior=0):
    return mllr.ESTIMATORS[kind](model, accumulate(model, features.astype("f"), pdfs), prior)


def test_mean_mllr_recovers_a_known_transform(small):
    model, pdfs, means, noise, known = small
    found = estimate("mean", model, apply(known, means) + noise, pdfs)
    np.testing.assert_allclose(found.mean_transform, known, atol=0.01)


def test_cmllr_recovers_a_known_transform(small):
    model, pdfs, means, noise, known = small
    distorted = (means + noise - known[:, -1]) @ np.linalg.inv(known[:, :-1]).T
    np.testing.assert_allclose(
        estimate("cmllr", model, distorted, pdfs).feature_transform, known, atol=0.01
    )


def test_variance_mllr_recovers_a_known_transform_and_is_equation_7(small):
    model, pdfs, means, noise, known = small
    features = (means + noise @ known[:, :-1].T).astype("f")
    found = estimate("variance", model, features, pdfs)
    h = np.linalg.inv(found.feature_transform[:, :-1])
    np.testing.assert_allclose(h, known[:, :-1], atol=0.02)
    full = stats.multivariate_normal(
        model.gmm.means[3, 0], h @ np.diag(model.gmm.variances[3, 0]) @ h.T
    )
    np.testing.assert_allclose(
        found.log_likelihoods(features[:50])[:, 3], full.logpdf(features[:50]), rtol=1e-4
    )


def test_mean_and_variance_recover_both(small):
    model, pdfs, means, noise, known = small
    features = apply(known, means) + noise @ known[:, :-1]
    found = estimate("variance", estimate("mean", model, features, pdfs), features, pdfs)
    h = np.linalg.inv(found.feature_transform[:, :-1])
    np.testing.assert_allclose(h, known[:, :-1].T, atol=0.02)
    np.testing.assert_allclose(h @ found.mean_transform, known, atol=0.02)


@pytest.fixture(scope="module")
def first_pass(speech):
    return batch_of([speech])[last_pass("A1")]


def adapt(system, prior, features):
    last = last_pass(system, prior_frames=prior)
    (decoded,) = batch_of([features])[last]
    return last.scorer.scorer.gmm.then(decoded.feature_transform, decoded.mean_transform)


@pytest.fixture
def kaldi_tables(english, speech, first_pass, tmp_path):
    (tmp_path / "feats").write_bytes(archives.pack([("u", speech)]))
    alignment = archives.pack([("u", english.loop.transition_ids[first_pass[0].path])])
    run("ali-to-post", "ark:-", f"ark:{tmp_path}/post", stdin=alignment)
    return english.folder / "final.mdl", f"ark:{tmp_path}/feats", f"ark:{tmp_path}/post"


def test_cmllr_agrees_with_gmm_est_fmllr(speech, kaldi_tables):
    kaldi = run("gmm-est-fmllr", "--fmllr-min-count=0", *kaldi_tables, "ark:-").stdout
    ours = adapt("A2", 0, speech).feature_transform
    assert np.abs(ours - np.eye(39, 40)).max() > 0.2
    np.testing.assert_allclose(ours, archives.matrices(kaldi)["u"], atol=5e-3)


def test_mean_mllr_agrees_with_gmm_est_regtree_mllr(speech, kaldi_tables, tmp_path):
    run("gmm-make-regtree", "--max-leaves=1", kaldi_tables[0], tmp_path / "tree")
    text = run(
        "gmm-est-regtree-mllr", "--mllr-min-count=0", *kaldi_tables, tmp_path / "tree", "ark,t:-"
    ).stdout
    kaldi = np.array(text.partition(b"[")[2].partition(b"]")[0].split(), float).reshape(39, 40)
    ours = adapt("A3", 0, speech).mean_transform
    assert np.abs(ours - np.eye(39, 40)).max() > 0.2
    np.testing.assert_allclose(ours, kaldi, atol=5e-3)


@pytest.mark.parametrize("prior", [0, 2000])
def test_equation_8(english, speech, first_pass, prior):
    along_path = np.arange(len(speech)), english.loop.pdfs[first_pass[0].path]
    models = [
        AdaptedModel(english.si),
        *(adapt(n, prior, speech) for n in ("A3", "A5")),
    ]
    original, means, both = (model.log_likelihoods(speech)[along_path].sum() for model in models)
    assert both > means > original


def gains(features, **adaptation):
    batch = batch_of([features])
    return np.array([batch[last_pass(system, **adaptation)][0].gain for system in ADAPTED])


def test_smoothing_keeps_half_the_gain_on_30_s(english, speech):
    assert len(speech) == 3000
    plain, smoothed = gains(speech, prior_frames=0), gains(speech)
    assert np.all(plain / 2 < smoothed) and np.all(smoothed < plain)


@pytest.mark.parametrize("prior", [0, Adaptation().prior_frames])
@pytest.mark.parametrize("kind", ["short", "constant", "zero"])
def test_degenerate_speech_gives_a_sound_transform(english, speech, kind, prior):
    features = {
        "short": speech[:10],
        "constant": np.tile(speech[99], (30, 1)),
        "zero": 0 * speech[:30],
    }[kind]
    batch = batch_of([features])
    for (segment,) in (batch[last_pass(system, prior_frames=prior)] for system in ADAPTED):
        assert np.isfinite(segment.log_likelihood) and np.isfinite(segment.counts.values).all()
        for transform in (segment.feature_transform, segment.mean_transform):
            if transform is not None and prior:
                assert np.abs(transform - np.eye(39, 40)).max() < 0.25
            elif transform is not None:
                assert np.isfinite(np.linalg.slogdet(transform[:, :-1].astype(float)).logabsdet)


def test_segments_of_a_speaker_share_one_transform(english, speech):
    system, halves = last_pass("B2", per="speaker"), [speech[:400], speech[400:900]]
    first, second = batch_of(halves)[system]
    alone, _ = batch_of(*([half] for half in halves))[system]
    assert np.array_equal(first.mean_transform, second.mean_transform)
    assert not np.allclose(first.mean_transform, alone.mean_transform, atol=1e-3)


def test_posteriors_follow_the_mixture_weights(english, speech):
    pdfs, gmm = np.full(40, 17, np.int32), english.si
    densities = stats.norm(gmm.means[17], np.sqrt(gmm.variances[17])).logpdf(speech[:40, None])
    expected = special.softmax(densities.sum(axis=2) + np.log(gmm.weights[17] + 1e-30), axis=1)
    seen = accumulate(AdaptedModel(gmm), speech[:40], pdfs)
    precisions = expected @ (1 / gmm.variances[17])
    np.testing.assert_allclose(seen.frame_precisions[:, :39], precisions, rtol=5e-3)


@given(st.integers(1, 150), st.integers(1, 47), st.integers(0, 99))
def test_moments_are_weighted_outer_products(count, dimensions, seed):
    weights, added, taken = np.random.default_rng(seed).normal(size=(3, count, dimensions))
    found = moments(as_rows(weights), as_rows(added), dimensions, less=as_rows(taken))
    expected = sum(
        sign * np.einsum("ni,nj,nk->jki", weights, vectors, vectors)
        for sign, vectors in ((1, added), (-1, taken))
    )
    np.testing.assert_allclose(found[places(dimensions), :dimensions], expected, atol=1e-4)


def test_systems_give_together_what_they_give_alone(speech):
    """Together they share statistics. The workflow takes each by itself."""
    halves = [speech[:200]], [speech[200:500]]
    together = batch_of(*halves)
    for last in map(last_pass, ADAPTED):
        for shared, half in zip(together[last], halves, strict=True):
            (alone,) = batch_of(half)[last]
            assert np.array_equal(shared.counts.values, alone.counts.values)


def test_a_later_step_is_smoothed_toward_the_adapted_model(small):
    model, pdfs, means, noise, known = small
    moved = model.then(means=known)
    for kind in mllr.ESTIMATORS:
        found = estimate(kind, moved, (means + noise)[:50], pdfs[:50], prior=1e7)
        np.testing.assert_allclose(found.mean_transform, known, atol=1e-3)
        if kind != "mean":
            np.testing.assert_allclose(found.feature_transform, np.eye(4, 5), atol=1e-3)
