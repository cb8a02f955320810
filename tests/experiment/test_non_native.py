"""The second paper's own set-up, with all nine groups, on synthetic speech."""

import subprocess
from itertools import product

import numpy as np
import pytest
import yaml
from commands import PHONELOOP, ROOT, manifest_rows, phoneloop, rows, run_config, scores, write_rows
from praatio import textgrid
from scipy.io import wavfile

import phoneloop as library
from phoneloop.corpus.synthetic import synthesize
from phoneloop.kaldi.programs import locate
from phoneloop.systems.definitions import SUPERVISED, UNSUPERVISED

LANGUAGES = ("en", "fr", "vi")
SYSTEMS = (*UNSUPERVISED, *SUPERVISED)


@pytest.fixture(scope="module")
def settings():
    paper = yaml.safe_load((ROOT / "conf/non-native-paper.yaml").read_text())
    for new in paper["new_recognizers"].values():
        new |= {"gaussians": 2, "rounds": 8}
    return paper | {
        "notes": "The speech is synthetic.",
        "non_native": paper["non_native"] | {"min_seconds": 1},
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory, settings):
    folder = tmp_path_factory.mktemp("non-native")
    for language, name in zip(LANGUAGES, ("wsj", "bref120", "vnspeech"), strict=True):
        synthesize(folder / "data" / name, [(language, language)], speakers=6, utterances=8, seed=1)
    synthesize(
        folder / "data/observer",
        list(zip(LANGUAGES, LANGUAGES, strict=True)),
        speakers=5,
        utterances=3,
        seed=2,
    )
    groups = list(product(LANGUAGES, repeat=2))
    synthesize(
        folder / "data/mica",
        groups,
        speakers=3,
        utterances=1,
        seed=3,
        split=("dev", "test", "test"),
    )
    (folder / "paper.yaml").write_text(yaml.safe_dump(settings))
    command = PHONELOOP, "run", "paper.yaml", "--out", "out"
    subprocess.run([locate("time"), "-f", "%M", "-o", "peak", *command], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def tested(folder):
    return [
        row for row in manifest_rows(folder / "data/mica/manifest.tsv") if row["split"] == "test"
    ]


@pytest.fixture(scope="module")
def hypotheses(folder):
    return {row["utterance"]: row for row in rows(folder / "out/results/hypotheses.tsv")}


def test_every_group_has_all_seven_systems(folder):
    table = {(r["group"], r["system"]): r for r in rows(folder / "out/results/phone_accuracy.tsv")}
    groups = [language.upper() + native for language, native in product(LANGUAGES, repeat=2)]
    averages = ["average over groups", "average over phones"]
    assert table.keys() == set(product(groups + averages, SYSTEMS))
    for row in (table[key] for key in product([*groups, averages[1]], SYSTEMS)):
        errors = sum(int(row[kind]) for kind in ("substitutions", "deletions", "insertions"))
        assert float(row["pla"]) == pytest.approx(100 - 100 * errors / int(row["phones"]), abs=1e-3)
    foreign = [float(table[g, "INTER"]["pla"]) for g in groups if g[:2].lower() != g[2:]]
    assert float(table[averages[0], "INTER"]["pla"]) == pytest.approx(sum(foreign) / 6, abs=1e-3)
    assert float(table["ENen", "INTER+MLLR"]["pla"]) > 50
    observer = {row["group"]: row for row in rows(folder / "out/results/observer.tsv")}
    assert all(float(observer[group]["lid"]) == 100 for group in ("ENen", "FRfr", "VIvi"))
    page = (folder / "out/report.html").read_text()
    assert all(
        text in page for text in ("synthetic", "Table 3", "Figure 3", "Figure 4", "Figure 5")
    )


def test_the_observer_of_a_million_trigrams_stays_within_2_gib(folder):
    assert len(library.open_run(folder / "out").system().ngrams) > 1_000_000
    assert int((folder / "peak").read_text()) < 2 * 1024**2  # kB, of the largest process


@pytest.mark.parametrize("system", SYSTEMS)
def test_python_gives_the_phones_of_the_run(folder, tested, hypotheses, system):
    model = library.load(folder / "out/model")
    for row in tested[::4]:
        found = model.transcribe(row["path"], system=system, language=row["language"])
        assert (
            " ".join(phone.symbol for phone in found.phones) == hypotheses[row["utterance"]][system]
        )
        times = [time for phone in found.phones for time in phone[:2]]
        assert times == sorted(times) and sum(found.posteriors.values()) == pytest.approx(1)


def test_the_command_writes_a_table_ctm_and_textgrids(folder, tested, hypotheses, tmp_path):
    arguments = "transcribe", folder / "out/model", tested[0]["path"]
    table = rows(phoneloop(*arguments).stdout)
    phones = [row["phone"] for row in table]
    assert phones == hypotheses[tested[0]["utterance"]]["INTER+MLLR"].split()
    assert {row["language"] for row in table} == {"en"} and float(table[0]["P(en)"]) > 0.5

    ctm = phoneloop(*arguments, "--format", "ctm", "--alphabet", "xsampa").stdout
    assert ctm.isascii() and [line.split()[2] for line in ctm.splitlines()] == [
        r["start"] for r in table
    ]

    grid = phoneloop(*arguments, "--format", "TextGrid", "--out", tmp_path).stdout.strip()
    assert [e.label for e in textgrid.openTextgrid(grid, False).getTier("phones").entries] == phones
    assert "told the language" in phoneloop(*arguments, "--system", "monopr", fails=True).stderr


def test_a_shipped_recognizer_transcribes_by_its_name(tested):
    table = rows(phoneloop("transcribe", "en", tested[0]["path"]).stdout)
    assert len(table) > 10 and {row["language"] for row in table} == {"en"}


def test_a_recognizers_training_speech_is_no_test(folder, settings):
    (folder / "leak.yaml").write_text(yaml.safe_dump(settings | {"test": "data/wsj"}))
    assert "is in both" in phoneloop("check", folder / "leak.yaml", fails=True).stderr


def test_test_labels_change_no_unsupervised_output(folder, settings, hypotheses):
    records = manifest_rows(folder / "data/mica/manifest.tsv")
    wrong = {"en": "fr", "fr": "vi", "vi": "en"}
    for row in (row for row in records if row["split"] == "test"):
        row |= {"language": wrong[row["language"]], "native_language": "vi", "text": "la la"}
    run_config(
        folder, **settings | {"test": str(write_rows(folder / "data/mica/wrong.tsv", records))}
    )
    changed = rows(folder / "out/results/hypotheses.tsv")
    for system in SYSTEMS:
        same = [row[system] == hypotheses[row["utterance"]][system] for row in changed]
        assert all(same) if system in UNSUPERVISED else not any(same)


def test_minutes_of_speech_give_the_scores_and_phones_of_the_run(folder, settings, tested):
    """The language changes in it, so each segment has posteriors of its own."""
    rate, _ = wavfile.read(tested[0]["path"])
    clips = [wavfile.read(row["path"])[1] for row in tested for _ in range(2)]
    wavfile.write(path := folder / "data/long.wav", rate, np.concatenate(clips))
    assert sum(map(len, clips)) > 120 * rate
    (folder / "data/long").mkdir()
    listed = write_rows(folder / "data/long/manifest.tsv", [tested[0] | {"path": str(path)}])
    run_config(folder, **settings | {"test": str(listed)})
    (run,) = rows(folder / "out/results/hypotheses.tsv")
    (ratios,) = scores(folder / "out/results/scores/long/default.tsv", LANGUAGES).values()
    model = library.load(folder / "out")
    np.testing.assert_allclose(list(model.identify(path).scores.values()), ratios, atol=1e-4)
    for system in SYSTEMS:
        found = model.transcribe(path, system=system, language="en")
        assert " ".join(phone.symbol for phone in found.phones) == run[system]
