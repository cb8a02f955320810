import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoneloop.acoustic import correspondence
from phoneloop.acoustic.folder import SHIPPED
from phoneloop.acoustic.gmm import Gmm
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.adaptation.interpolation import Interpolation
from phoneloop.adaptation.model import AdaptedModel
from phoneloop.errors import PhoneloopError
from phoneloop.metrics.observer import group_name, lid, lid_org
from phoneloop.metrics.phones import edits, phone_accuracy
from phoneloop.systems.non_native import Multilingual


@pytest.fixture(scope="module")
def models():
    parts = {name: Recognizer.load(SHIPPED / name) for name in ("en", "zh", "multi")}
    return Multilingual(parts, correspondence.nearest_by_ipa(parts), 500)


def search(models, system, features, language="", **posteriors):
    scores = models.model.log_likelihoods(features)
    return models.search(features, scores, posteriors, system, language)


@given(st.floats(0, 1), st.integers(0, 99))
def test_an_interpolated_mixture_is_a_proper_density(posterior, seed):
    random = np.random.default_rng(seed)
    fields = (
        random.dirichlet(np.ones(4), 2),
        random.normal(0, 3, (2, 4, 1)),
        random.uniform(0.2, 3, (2, 4, 1)),
    )
    gmm, grid = Gmm(*(field.astype("f") for field in fields)), np.linspace(-30, 30, 6001)
    mixed = Interpolation(np.array([0]), np.array([1]), np.array([posterior]))
    density = np.exp(mixed.log_likelihoods(AdaptedModel(gmm).log_likelihoods(grid[:, None])))[:, 0]
    means = (gmm.weights * gmm.means[..., 0]).sum(axis=1)
    assert np.trapezoid(density, grid) == pytest.approx(1, abs=1e-4)
    assert np.trapezoid(grid * density, grid) == pytest.approx(
        means @ [1 - posterior, posterior], abs=1e-3
    )


def test_a_source_posterior_of_0_gives_the_target_model(models, speech):
    target = AdaptedModel(models.parts["zh"].si).log_likelihoods(speech[:99])
    found = search(models, "INTER", speech[:99], en=0, zh=1, multi=0)
    np.testing.assert_allclose(found.scores, np.tile(target, 2), rtol=1e-6)
    assert found.phones == [(phone, "zh") for phone in models.parts["zh"].loop.phones] * 2


def test_equation_2_mixes_the_states_of_corresponding_phones(models, speech):
    def middle_state(language, phone):
        part = models.parts[language]
        pdf = part.loop.state_pdfs()[part.loop.phones.index(phone), 1]
        return np.exp(AdaptedModel(part.si).log_likelihoods(speech[:20])[:, pdf].astype(float))

    found = search(models, "oracle-INTER", speech[:20], "en", en=0.4, zh=0.5, multi=0.1)
    for source, posterior in (("zh", 0.5), ("multi", 0.1)):
        pdf = found.loop.pdfs[2, found.loop.phones.index(f"m{source}")]
        expected = (1 - posterior) * middle_state("en", "m") + posterior * middle_state(source, "m")
        np.testing.assert_allclose(found.scores[:, pdf], np.log(expected), rtol=1e-5)


def test_ml_sep_keeps_each_languages_phones_and_likelihoods(models, speech):
    found = search(models, "MultPR", speech[:20])
    own = [AdaptedModel(part.si).log_likelihoods(speech[:20]) for part in models.parts.values()]
    np.testing.assert_allclose(found.scores, np.hstack(own), rtol=1e-6)
    assert len(set(found.loop.phones)) == sum(
        len(part.loop.phones) for part in models.parts.values()
    )


@pytest.mark.parametrize(("plain", "adapted"), [("MultPR", "MLLR"), ("INTER", "INTER+MLLR")])
def test_mllr_fits_the_speech_better(models, speech, plain, adapted):
    before, after = (
        search(models, s, speech[:600], en=0.6, zh=0.3, multi=0.1) for s in (plain, adapted)
    )
    assert after.scores.max(axis=1).mean() > before.scores.max(axis=1).mean() + 0.5


def test_a_language_is_acoustically_nearest_to_itself(english):
    pairs = correspondence.nearest_by_acoustics({"a": english, "b": english})
    assert len(pairs) == 80 and all(pair.target == pair.source for pair in pairs)


def test_a_users_table_replaces_rows(models, tmp_path):
    table = tmp_path / "pairs.csv"
    table.write_text("Target_Language;Target;Source_Language;Source\r\nen;m;zh;n\r\n")
    changed = set(correspondence.overridden(models.correspondence, table)) - set(
        models.correspondence
    )
    assert changed == {("en", "m", "zh", "n")}
    table.write_text("target_language\ttarget\tsource_language\tsource\nen\tm\tzh\tnn\n")
    with pytest.raises(PhoneloopError, match="line 2: 'nn' is no phone of 'zh'"):
        correspondence.overridden(models.correspondence, table)


def test_the_papers_example_of_lid_and_origin():
    posteriors = {"en": 0.4, "fr": 0.5, "vn": 0.1}
    assert group_name("en", "fr") == "ENfr"
    assert not lid(posteriors, "en") and lid_org(posteriors, "en", "fr")
    assert not lid_org(posteriors, "en", "vn") and not lid_org(posteriors, "vn", "fr")
    assert lid(posteriors, "fr") and lid_org(posteriors, "fr", "vn")


def test_phone_accuracy_counts_all_three_errors():
    counts = edits(list("abcdefghij"), list("xabcyefghj"))
    assert counts == (10, 1, 1, 1) and phone_accuracy(np.array(counts)) == pytest.approx(70)
