"""A lab's own scores, embeddings and phones. They are made up here, so their truth is known."""

from collections import Counter

import numpy as np
import pytest
from commands import metric, phoneloop, rows, run_config, scores, write_rows
from scipy.io import wavfile

from phoneloop import PhoneloopError, open_run
from phoneloop.corpus import audio
from phoneloop.corpus.arrays import read_arrays
from phoneloop.corpus.read import read_corpus
from phoneloop.experiment.check import check_experiment
from phoneloop.experiment.config_file import validate
from phoneloop.kaldi.archives import pack
from phoneloop.kaldi.programs import run
from phoneloop.ngrams.counts import path_counts

LANGUAGES, PHONES = ["de", "en", "es"], ["a", "e", "i", "o"]
PHONE_SECONDS = 0.12


@pytest.fixture(scope="module")
def lab(tmp_path_factory, corpus, unseen):
    """A folder of the lab's files, and each utterance's phones. A language favours one phone."""
    folder, random = tmp_path_factory.mktemp("lab"), np.random.default_rng(0)
    listed = [
        row
        | {"path": manifest.parent / row["path"], "utterance": f"{split}-{row['utterance']}"}
        | {"split": split}
        for split, manifest in (("train", corpus), ("test", unseen))
        for row in rows(manifest)
    ]
    vectors, spoken = {}, {}
    for u in read_corpus(write_rows(folder / "list.tsv", listed)):
        favoured, seconds = np.eye(4)[LANGUAGES.index(u.language)], len(audio.read(u.source, 8000))
        count = round(seconds / 8000 / PHONE_SECONDS)
        vectors[u.id] = (4 * favoured + random.normal(size=4)).astype("f")
        spoken[u.id] = random.choice(4, count, p=(favoured + 0.25) / 2)
    table = [
        {"utterance": n, "ES": v[2], "fr": v[3], "de": v[0], "en": v[1]} for n, v in vectors.items()
    ]
    write_rows(folder / "scores.tsv", table)
    (folder / "exp").mkdir()
    tables = "ark:-", "ark,scp:exp/xvector.ark,exp/xvector.scp"
    run("copy-vector", *tables, stdin=pack(vectors.items()), cwd=folder)
    states = np.eye(8, dtype="f")  # two for each phone
    frames = ((n, states[(2 * own[:, None] + [0, 1]).repeat(6)]) for n, own in spoken.items())
    (folder / "post.ark").write_bytes(pack(frames))
    (folder / "states.txt").write_text("".join(f"{p}_B\n{p}_E\n" for p in PHONES))
    spikes = {n: np.c_[0 * own + 4, own, 0 * own + 4].ravel() for n, own in spoken.items()}
    np.savez(folder / "logits.npz", **{n: 15 * np.eye(5)[own] for n, own in spikes.items()})
    (folder / "tokens.txt").write_text("<blk> 4\na 0\ne 1\ni 2\no 3\n#0 5\n")
    lines = (
        f"{name} 1 {i * PHONE_SECONDS:.2f} 0.05 {PHONES[phone]}\n"
        for name, own in spoken.items()
        for i, phone in enumerate(own)
    )
    (folder / "phones.ctm").write_text(";; a comment\n" + "".join(lines))
    return folder, spoken


OUTSIDE = {
    "mine": {"scores": "scores.tsv"},
    "xvector": {"embeddings": "exp/xvector.scp"},
    "hybrid": {"posteriors": "post.ark", "phones": "states.txt"},
    "ctc": {"log_likelihoods": "logits.npz", "phones": "tokens.txt", "frame_shift": 0.04},
    "best": {"ctm": "phones.ctm"},
}
SETTINGS = {"train": "list.tsv", "outside": OUTSIDE, "systems": ["mine+xvector"]}


@pytest.fixture(scope="module")
def out(lab):
    said = run_config(lab[0], **SETTINGS, augmentation=["pieces", "noise"]).stdout
    assert "cannot identify new audio" in said and "mine+xvector" in said
    assert "phoneloop identify" not in said + (lab[0] / "out/report.html").read_text()
    return lab[0] / "out"


def test_each_kind_is_calibrated_fused_and_compared(out):
    for system in (*OUTSIDE, "mine+xvector", "default"):
        assert metric(out, "eer", "test", system) < 10 and metric(out, "cllr", "test", system) < 0.5
    assert len(rows(out / "results/fusions.tsv")) == 10
    given, found = rows(out.parent / "scores.tsv"), scores(out / "results/scores/test/mine.tsv")
    own = {row["utterance"]: float(row["de"]) - float(row["ES"]) for row in given}
    pairs = [(own[name], llr[0] - llr[2]) for name, llr in found.items()]
    assert np.corrcoef(*zip(*pairs, strict=True))[0, 1] > 0.9


@pytest.mark.parametrize("system", ["best", "ctc", "hybrid"])
def test_the_counts_are_those_of_the_labs_phones(lab, out, system):
    results = open_run(out).system(system)
    assert results.loop.phones == tuple(PHONES)
    for name in results.utterances:
        path = results.best_path(name)
        said = lab[1][name][[int((start + end) / 2 / PHONE_SECONDS) for start, end, _ in path]]
        agreement = np.mean(said == [PHONES.index(phone) for *_, phone in path])
        assert agreement > 0.85  # a phone may span a pause that was removed
        if system == "best":
            places = [int(start / PHONE_SECONDS + 1e-6) for start, *_ in path]
            assert max(Counter(places).values()) == 1 and len(places) > 0.6 * len(lab[1][name])
            assert (results.counts(name) == path_counts(lab[1][name][places], 4, 3)).all()


def test_identify_says_what_it_cannot_do_and_export_works(out, unseen, tmp_path):
    said = phoneloop("identify", out, unseen, fails=True)
    assert "xvector" in said.stderr and "default_systems" in said.stderr and not said.stdout
    phoneloop("export", "run", out, tmp_path, "--system", "ctc")
    assert len(list(read_arrays(tmp_path / "counts.ark"))) == 57


def test_only_an_utterance_with_speech_needs_an_entry(lab, tmp_path):
    listed, given = rows(lab[0] / "list.tsv"), rows(lab[0] / "scores.tsv")
    wavfile.write(tmp_path / "silence.wav", 8000, np.zeros(16000, np.int16))
    silent = listed[0] | {"utterance": "a-silence", "path": tmp_path / "silence.wav"}
    train, table = write_rows(tmp_path / "list.tsv", [silent, *listed]), tmp_path / "scores.tsv"
    outside = {"mine": {"scores": str(write_rows(table, given[:-1]))}}
    said = run_config(tmp_path, train=str(train), outside=outside, fails=True).stderr
    assert f"no entry for 2 of the utterances, such as {given[-1]['utterance']!r}" in said
    said = phoneloop("check", tmp_path / "experiment.yaml", "--deep", fails=True)
    assert "no entry for 1 of the utterances" in said.stdout + said.stderr


def test_every_format_gives_the_same_vectors(lab, tmp_path):
    expected = dict(read_arrays(lab[0] / "exp/xvector.scp"))
    run("copy-vector", f"ark:{lab[0]}/exp/xvector.ark", f"ark,t:{tmp_path}/text.ark")
    np.savez(tmp_path / "each.npz", **expected)
    np.savez(tmp_path / "all.npz", embeddings=[*expected.values()], ids=[*expected])
    np.save(tmp_path / "rows.npy", [*expected.values()])
    (tmp_path / "rows.txt").write_text("\r\n".join(expected))
    for name in ("text.ark", "each.npz", "all.npz", "rows.npy"):
        found = dict(read_arrays(tmp_path / name))
        assert [*found] == [*expected]
        np.testing.assert_allclose([*found.values()], [*expected.values()], atol=1e-5)
    matrices = dict(read_arrays(lab[0] / "post.ark"))
    run("copy-feats", f"ark:{lab[0]}/post.ark", f"ark,t:{tmp_path}/copy")
    np.testing.assert_equal(dict(read_arrays(tmp_path / "copy")), matrices)


def test_a_script_runs_no_command(tmp_path):
    (tmp_path / "a.scp").write_text(f"a touch {tmp_path}/ran |\n")
    with pytest.raises(PhoneloopError, match=r"a\.scp, line 1: not an entry"):
        list(read_arrays(tmp_path / "a.scp"))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"embeddings": "absent.ark"}, "absent.ark: no such file"),
        ({"embeddings": "cut.ark"}, "cut.ark is damaged"),
        ({"embeddings": "post.ark"}, "Give one vector for each utterance"),
        ({"embeddings": "one.npz"}, "no entry for 56 of the utterances"),
        ({"embeddings": ["exp/xvector.ark"] * 2}, "has a second entry"),
        (OUTSIDE["hybrid"] | {"frame_shift": 0.03}, "Correct frame_shift"),
        (OUTSIDE["hybrid"] | {"phones": "tokens.txt"}, "phones lists 5 columns"),
        (
            {"posteriors": "logits.npz", "phones": "tokens.txt", "frame_shift": 0.04},
            "logs or logits",
        ),
        ({"ctm": "scores.tsv"}, "scores.tsv, line 1: not CTM"),
    ],
)
def test_check_names_a_fault_in_the_files(lab, given, message):
    folder, spoken = lab
    (folder / "cut.ark").write_bytes((folder / "post.ark").read_bytes()[:300])
    np.savez(folder / "one.npz", **{min(spoken): np.ones(3)})
    config = validate({"train": "list.tsv", "outside": {"lab": given}}, folder, "config")
    (error,) = check_experiment(config, deep=False)[1].errors
    assert message in error


@pytest.mark.parametrize(
    ("outside", "message"),
    [
        ({"a1": {"scores": "a"}}, "the name a1 is taken"),
        ({"lab": {"scores": "a", "ctm": "b"}}, "give one of"),
        ({"lab": {"posteriors": "a"}}, "need phones"),
    ],
)
def test_a_mistake_in_the_settings(tmp_path, outside, message):
    with pytest.raises(PhoneloopError, match=message):
        validate({"train": "list.tsv", "outside": outside}, tmp_path, "config")
