import csv
from pathlib import Path

import pytest
from click.testing import CliRunner

from phoneloop.cli import main

SCORES = "utterance,de,fr\nu1,2,-2\nu2,-1,1\nu3,-3,3\nu4,-0.5,0.5\n"
KEY = "utterance,path,language\nu1,1.wav,de\nu2,2.wav,de\nu3,3.wav,fr\nu4,4.wav,fr\n"


@pytest.fixture(autouse=True)
def in_a_folder_with_no_audio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def score(*options, scores=SCORES, key=KEY):
    Path("scores.csv").write_text(scores)
    Path("key.csv").write_text(key)
    return CliRunner().invoke(main, ["score", "scores.csv", "key.csv", *options])


def table(result):
    assert result.exit_code == 0, result.output
    return list(csv.DictReader(result.stdout.splitlines(), delimiter="\t"))


def test_the_overall_row_comes_first():
    rows = table(score())
    assert [(row["language"], row["trials"], row["accuracy"]) for row in rows] == [
        ("all", "4", "75.0000"),
        ("de", "2", "50.0000"),
        ("fr", "2", "100.0000"),
    ]
    assert [float(rows[0][name]) for name in ("eer", "eer_hull", "cavg")] == [50, 25, 25]


def test_scores_outside_the_key_are_ignored_with_a_note():
    result = score(scores=SCORES + "u9,1,1\n")
    assert result.stdout == score().stdout
    assert "not in the key, so ignored: u9" in result.stderr


def test_a_missing_trial_counts_like_an_unscored_one():
    result = score(scores=SCORES.replace("u1,2,-2\n", ""))
    assert result.stdout == score(scores=SCORES.replace("2,-2", "-inf,-inf")).stdout
    assert [table(result)[0][name] for name in ("trials", "unscored")] == ["4", "1"]
    assert "rejected for every language: u1" in result.stderr


def test_languages_match_in_any_case():
    assert table(score(scores=SCORES.replace("de,fr", "DE,Fr"))) == table(score())


def test_an_unscored_training_split_is_no_part_of_the_test():
    key = KEY.replace("\n", ",test\n").replace("language,test", "language,split")
    result = score(key=key + "u5,5.wav,de,train\n")
    assert table(result) == table(score())
    assert "train split" in result.stderr


def test_a_language_with_no_scores_needs_the_open_set():
    files = {"scores": SCORES + "u5,1,-1\n", "key": KEY + "u5,5.wav,it\n"}
    closed = score(**files)
    assert closed.exit_code == 1
    assert "key.csv, line 6: the language 'it' has no column" in closed.stderr
    assert "--open-set" in closed.stderr
    cavg = 100 * ((0.5 / 2 + 0.2) + 0.3 / 2) / 2
    assert float(table(score("--open-set", **files))[0]["cavg"]) == pytest.approx(cavg)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"scores": SCORES.replace("\nu", "\nx")}, "which has 'u1' where the scores have 'x1'"),
        ({"scores": SCORES.replace("utterance", "file")}, "a header with `utterance`"),
        ({"key": KEY + "u5,5.wav,\n"}, "line 6: utterance 'u5' has no language"),
        ({"key": KEY + "u1,5.wav,fr\n"}, "line 6: duplicate id 'u1'"),
        ({"scores": SCORES.replace("de,fr", "deu,fra")}, "no language of this test"),
    ],
)
def test_files_that_do_not_fit_give_one_message(files, message):
    result = score("--open-set", **files)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_lre07_lines():
    assert score("--lre07", "nist.txt", scores=SCORES.replace("u4,-0.5,0.5\n", "")).exit_code == 0
    lines = Path("nist.txt").read_text().splitlines()
    assert len(lines) == 8
    assert lines[0] == "General_LR de closed_set u1 T 2.0000"
    assert lines[1] == "General_LR fr closed_set u1 F -2.0000"
    assert lines[7] == "General_LR fr closed_set u4 F -10.0000"


def test_a_target_prior_moves_the_threshold():
    row = table(score("--target-prior", "0.1", "--lre07", "nist.txt"))[0]
    assert float(row["cavg"]) == pytest.approx(100 * 0.1 * (2 / 2 + 1 / 2) / 2)
    assert Path("nist.txt").read_text().count(" T ") == 1
    assert row["cprimary"] == table(score())[0]["cprimary"]
    for prior in ("0", "10", "nan"):
        assert "Give a probability" in score("--target-prior", prior).stderr


def test_lre07_lines_cannot_hold_spaces():
    result = score("--lre07", "nist.txt", key=KEY.replace("u1", "u 1"))
    assert "cannot hold 'u 1'" in result.stderr
    assert not Path("nist.txt").exists()


def test_a_column_of_durations_is_no_language():
    timed = "utterance,Duration,de,fr\nu1,30,2,-2\nu2,10,-1,1\nu3,30,-3,3\nu4,3,-0.5,0.5\n"
    assert table(score(scores=timed)) == table(score())


def test_lre07_replaces_only_its_own_file():
    assert "would be replaced" in score("--lre07", "key.csv").output
    assert Path("key.csv").read_text() == KEY
    assert score("--lre07", "out.txt").exit_code == score("--lre07", "out.txt").exit_code == 0
