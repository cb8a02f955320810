"""What a run's corpora may share, as `check` and a dry run see it."""

import pytest
import yaml
from click.testing import CliRunner
from commands import rows, write_rows
from corpus.sounds import speech, write_wav

from phoneloop.cli import main


def make_corpus(folder, speakers, seed, **columns):
    """A clip for each speaker in each of two languages. A column is a function of the speaker."""
    records = []
    for language in ("de", "en"):
        for speaker in speakers:
            seed += 1
            path = write_wav(folder / f"{seed}.wav", speech(1.5, seed))
            labels = {"path": path, "language": language, "speaker": speaker, "text": "a word"}
            records.append(labels | {name: value(speaker) for name, value in columns.items()})
    return str(write_rows(folder / "manifest.tsv", records))


def command(folder, name, *arguments, **settings):
    (folder / "run.yaml").write_text(yaml.safe_dump(settings))
    arguments = [name, str(folder / "run.yaml"), *map(str, arguments)]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


NAMES = ["Ann", "Ben", "Cai", "Dov", "Eva"]


@pytest.fixture
def train(tmp_path):
    return make_corpus(tmp_path / "labelled", NAMES, 0)


@pytest.mark.parametrize("name", ["check", "run"])
def test_a_recognizer_may_not_train_on_a_test_set(tmp_path, train, name):
    test = make_corpus(tmp_path / "unseen", ["Fay", "Gus"], 20)
    arguments = ("-n", "--out", tmp_path / "out") if name == "run" else ()
    settings = {"train": train, "test": test, "new_recognizers": {"mine": {"data": test}}}
    result = command(tmp_path, name, *arguments, **settings)
    assert result.exit_code == 1
    assert "test set 'unseen' and the training speech of recognizer 'mine'" in result.stderr


def test_a_recognizer_may_not_train_on_folds_that_are_scored(tmp_path, train):
    settings = {"train": train, "new_recognizers": {"mine": {"data": train}}}
    assert "speech that the folds test" in command(tmp_path, "check", **settings).stderr
    assert command(tmp_path, "check", **settings, recognizers="en").exit_code == 0
    test = make_corpus(tmp_path / "unseen", ["Fay", "Gus"], 20)
    assert command(tmp_path, "check", **settings, test=test).exit_code == 0


def test_folds_that_a_recognizer_has_heard_give_way_to_a_test_set(tmp_path):
    train = make_corpus(tmp_path / "labelled", NAMES, 0, fold=str)
    test = make_corpus(tmp_path / "unseen", ["Fay", "Gus"], 20)
    result = command(
        tmp_path, "check", train=train, test=test, new_recognizers={"a": {"data": train}}
    )
    assert result.exit_code == 0 and "The folds are not scored" in result.stderr


def test_given_folds_count_beside_a_corpus_without_any(tmp_path, train):
    two_folds = make_corpus(tmp_path / "given", ["Fay", "Gus"], 20, fold=str)
    assert "fill 2 fold(s)" in command(tmp_path, "check", train=[train, two_folds]).stderr
    three_folds = make_corpus(tmp_path / "given", ["Fay", "Gus", "Hal"], 20, fold=str)
    result = command(tmp_path, "check", train=[train, three_folds])
    assert result.exit_code == 0
    assert [row["utterances"] for row in rows(result.stdout)] == ["8", "8"]


@pytest.mark.parametrize(
    ("lexicon", "cause"),
    [
        ("other ʌ ð ə\n", "Most words have no pronunciation"),
        ("a ə\nword\n", "has no phones"),
        ("a ə\nword " + " ".join(f"p{i}" for i in range(999)), "The limit is"),
    ],
)
def test_check_finds_a_lexicon_that_training_would_refuse(tmp_path, train, lexicon, cause):
    (tmp_path / "words.txt").write_text(lexicon)
    result = command(
        tmp_path, "check", new_recognizers={"a": {"data": train, "lexicon": "words.txt"}}
    )
    assert result.exit_code == 1 and cause in result.stderr


def test_check_finds_a_language_without_a_voice(tmp_path):
    data = make_corpus(tmp_path / "data", NAMES, 0, language=lambda _: "tusom")
    assert "no voice" in command(tmp_path, "check", new_recognizers={"a": {"data": data}}).stderr


def test_check_finds_a_faulty_correspondence(tmp_path, train):
    (tmp_path / "pairs.tsv").write_text("target\tsource\na\tb\n")
    section = {"recognizers": {"de": "multi", "en": "en"}, "correspondence": "pairs.tsv"}
    test = make_corpus(tmp_path / "unseen", ["Fay", "Gus"], 20)
    result = command(tmp_path, "check", train=train, test=test, non_native=section)
    assert "pairs.tsv has no column" in result.stderr


def test_a_list_in_json_is_no_configuration(tmp_path):
    (tmp_path / "cuts.json").write_text(" [\n]")
    (tmp_path / "record.json").write_text('{"trian": "x"}')
    cuts, record = (
        CliRunner().invoke(main, ["check", str(tmp_path / name)]).stderr
        for name in ("cuts.json", "record.json")
    )
    assert "setting" not in cuts and "Did you mean train?" in record


def test_spellings_are_unified_across_corpora(tmp_path):
    train = make_corpus(tmp_path / "labelled", ["Zoé", *NAMES], 0)
    test = make_corpus(tmp_path / "unseen", ["ZOE\u0301"], 20)
    assert "is in both" in command(tmp_path, "check", train=train, test=test).stderr
    test = make_corpus(tmp_path / "unseen", "fghijkl", 20, language=lambda _: "DE")
    result = command(tmp_path, "check", train=train, test=test)
    assert result.exit_code == 0
    assert [row["language"] for row in rows(result.stdout)] == ["de", "en", "de"]
