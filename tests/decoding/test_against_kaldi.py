"""Likelihoods, best paths and lattices against Kaldi's own programs."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoneloop.acoustic.gmm import Gmm
from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.adaptation.model import AdaptedModel
from phoneloop.decoding.lattice import graph, lattice_paths
from phoneloop.decoding.pruning import is_searched_whole, prune
from phoneloop.decoding.settings import Decoder, Lattices
from phoneloop.decoding.trellis import all_paths
from phoneloop.decoding.viterbi import best_path
from phoneloop.errors import PhoneloopError
from phoneloop.kaldi import archives
from phoneloop.kaldi.programs import run
from phoneloop.ngrams.expected import expected_counts
from phoneloop.training.lang import topology


@pytest.fixture(scope="module")
def scores(english, speech):
    return AdaptedModel(english.si).log_likelihoods(speech[:150])


def kaldi_likelihoods(model, features):
    found = run(
        "gmm-compute-likes", model, "ark:-", "ark:-", stdin=archives.pack([("u", features)])
    )
    return archives.matrices(found.stdout)["u"]


@pytest.mark.parametrize("name", ["si", "sat", "alignment"])
def test_likelihoods_equal_gmm_compute_likes(english, speech, name):
    file = {"si": "final.mdl", "sat": "sat.mdl", "alignment": "sat.alimdl"}[name]
    kaldi = kaldi_likelihoods(english.folder / file, speech[:201])
    ours = AdaptedModel(getattr(english, name)).log_likelihoods(speech[:201])
    np.testing.assert_allclose(ours, kaldi[:, english.pdfs], rtol=1e-5)


@pytest.mark.parametrize("quantized", [False, True])
def test_a_frames_likelihoods_do_not_depend_on_its_neighbours(english, speech, quantized):
    score = AdaptedModel(english.si, quantized=quantized).log_likelihoods
    assert np.array_equal(score(speech[7:90]), score(speech[:150])[7:90])


@given(st.floats(0, 3), st.sampled_from([0, 1, 30]), st.integers(0, 99))
def test_quantized_likelihoods_are_close_at_any_scale(english, speech, decades, loudness, seed):
    """Features that are not normalized differ in size, and no size may overflow."""
    sizes = 10 ** np.random.default_rng(seed).uniform(-decades, decades, 39).astype("f")
    gmm = Gmm(english.si.weights, english.si.means * sizes, english.si.variances * sizes**2)
    features = speech[:50] * sizes * loudness
    exact, quick = (AdaptedModel(gmm, quantized=q).log_likelihoods(features) for q in (False, True))
    assert np.abs(quick - exact).mean() < 0.003 * max(1, loudness**2)


def test_best_path_equals_gmm_decode_faster(english, speech, scores, tmp_path):
    (tmp_path / "HCLG.fst").write_bytes(graph(english.loop, Decoder()))
    tables = tmp_path / "HCLG.fst", "ark:-", "ark:/dev/null", "ark,t:-"
    stdin = archives.pack([("u", speech[:150])])
    kaldi = run(
        "gmm-decode-faster", "--beam=99", english.folder / "final.mdl", *tables, stdin=stdin
    )
    path = best_path(all_paths(english.loop, scores, Decoder()))
    assert english.loop.transition_ids[path].tolist() == list(map(int, kaldi.stdout.split()[1:]))


def test_lattice_counts_converge_to_the_exact_counts(english, scores):
    exact, errors = expected_counts(all_paths(english.loop, scores, Decoder())), []
    for beam in (2, 6, 12, 40):
        ((trellis, _),) = lattice_paths(english, [scores], Decoder(), Lattices(2 * beam, beam))
        errors.append(np.abs(expected_counts(trellis) - exact).sum() / exact.sum())
    assert errors == sorted(errors, reverse=True)
    assert errors[0] > 0.1 and errors[-1] < 1e-4


@pytest.mark.parametrize(("decoder", "beam"), [(Decoder(), 6), (Decoder(0.2, 1, 1, 2), 2.5)])
def test_pruning_gives_kaldis_lattice_even_with_a_narrow_search(english, scores, decoder, beam):
    ((kaldi, _),) = lattice_paths(english, [scores], decoder, Lattices(6, beam))
    ours = prune(all_paths(english.loop, scores, decoder), beam)
    assert is_searched_whole(english.loop) and 0 < np.mean(ours.arcs > 0) < 0.6
    for own, theirs in zip(ours[1:], kaldi[1:], strict=True):
        assert np.sum((own > 0) != (theirs > 0)) <= 2  # at the beam's very edge
    np.testing.assert_allclose(expected_counts(ours), expected_counts(kaldi), atol=1e-3)


def test_pruning_treats_phones_alike_past_one_vector_of_them(english, scores):
    loop = PhoneLoop.union([english.loop] * 2, "ab")
    arcs = prune(all_paths(loop, np.tile(scores, 2), Decoder()), 4).arcs
    assert not is_searched_whole(loop) and 0 < np.mean(arcs > 0) < 0.5
    assert np.array_equal(*np.split(arcs, 2, axis=2))


def test_lattice_unigrams_equal_lattice_to_post(english, scores):
    batch = lattice_paths(english, [scores[:40], scores], Decoder(), Lattices(lattice_beam=3))
    trellis, lattice = list(batch)[1]
    options = "--acoustic-scale=0.1", "ark:-", "ark,t:-"
    words = run("lattice-to-post", *options, stdin=b"u " + lattice).stdout.split()[1:]
    pairs = np.array([word for word in words if word not in b"[]"], float).reshape(-1, 2)
    exits = english.loop.transition_ids[-1]
    kaldi = [pairs[pairs[:, 0] == transition, 1].sum() for transition in exits]
    np.testing.assert_allclose(expected_counts(trellis, 1), kaldi, atol=1e-3)
    exact = best_path(all_paths(english.loop, scores, Decoder()))
    assert np.array_equal(best_path(trellis), exact)


@pytest.fixture
def foreign(tmp_path, speech):
    """As Kaldi's recipes make one: a five-state silence, and phones marked by word position."""
    names = ["<eps>", "SIL", "a_B", "a_E", "b_B", "b_E", "#0"]
    (tmp_path / "phones.txt").write_text("".join(f"{n} {i}\n" for i, n in enumerate(names)))
    (tmp_path / "sets").write_text("1\n2 3\n4 5\n")

    def entry(phones, targets):
        states = "".join(
            f"<State> {s} <PdfClass> {s} "
            + "".join(f"<Transition> {t} {1 / len(own)} " for t in own)
            + "</State> "
            for s, own in enumerate(targets)
        )
        states += f"<State> {len(targets)} </State>"
        return f"<TopologyEntry> <ForPhones> {phones} </ForPhones> {states} </TopologyEntry> "

    silence = [(0, 1, 2, 3), *[(1, 2, 3, 4)] * 3, (4, 5)]
    topology = entry("2 3 4 5", [(0, 1), (1, 2), (2, 3)]) + entry("1", silence)
    options = "--shared-phones=sets", "--perturb-factor=1", "-", "39", "final.mdl", "tree"
    run("gmm-init-mono", *options, stdin=f"<Topology> {topology}</Topology>".encode(), cwd=tmp_path)
    return tmp_path


def test_a_model_from_elsewhere_serves_both_engines(foreign, speech):
    recognizer = Recognizer.load(foreign)
    assert recognizer.loop.phones == ("SIL", "a", "b")
    scores = AdaptedModel(recognizer.si).log_likelihoods(speech[:80])
    np.testing.assert_allclose(
        scores, kaldi_likelihoods(foreign / "final.mdl", speech[:80]), rtol=1e-5
    )
    ((trellis, _),) = lattice_paths(recognizer, [scores], Decoder(), Lattices(99, 99))
    exact = expected_counts(all_paths(recognizer.loop, scores, Decoder()))
    np.testing.assert_allclose(expected_counts(trellis), exact, atol=1e-4)
    ((narrow, _),) = lattice_paths(recognizer, [scores], Decoder(), Lattices(lattice_beam=2))
    ours = prune(all_paths(recognizer.loop, scores, Decoder()), 2)
    np.testing.assert_allclose(expected_counts(ours), expected_counts(narrow), atol=1e-3)


def test_a_model_of_other_features_is_refused(foreign):
    run("gmm-init-mono", "-", "13", "final.mdl", "tree", stdin=topology(5).encode(), cwd=foreign)
    with pytest.raises(PhoneloopError, match="takes 13 features"):
        Recognizer.load(foreign)


def test_a_damaged_model_is_named(english, tmp_path):
    shutil.copy(english.folder / "phones.txt", tmp_path)
    (tmp_path / "final.mdl").write_bytes((english.folder / "final.mdl").read_bytes()[:99_999])
    with pytest.raises(PhoneloopError, match=r"final\.mdl is damaged"):
        Recognizer.load(tmp_path)
