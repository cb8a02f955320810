import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoneloop.errors import PhoneloopError
from phoneloop.metrics.scores import Scores, read_scores, write_scores

NUMBERS = ["1", "-0.1234", "1.500", "2e-3", "+.5", "-inf", "NaN", "", "#1", "1_0", "0x1"]


def read(tmp_path, text):
    (tmp_path / "scores.tsv").write_bytes(text.encode())
    return read_scores(tmp_path / "scores.tsv")


def test_scores_survive_their_file(tmp_path):
    llr = np.array([[1.23456, -0.00001], [np.nan, np.nan], [-7, np.inf]], np.float32)
    scores = Scores(["007", "=a b", "नमस्ते"], ["NO", "1"], llr)
    write_scores(tmp_path / "s.tsv", scores)
    lines = (tmp_path / "s.tsv").read_text().splitlines()
    assert lines[:3] == ["utterance\tNO\t1", "007\t1.2346\t0.0000", "'=a b\t-inf\t-inf"]
    back = read_scores(tmp_path / "s.tsv")
    assert (back.utterances, back.languages) == (scores.utterances, scores.languages)
    np.testing.assert_array_equal(back.llr, scores.rounded().llr)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffScores\r\n\r\nUtterance;de;fr\r\nu1;1,5;-2\r\nu2;;\r\n",
        ",utterance,de,fr\n0,u1,1.5,-2e0\n1,u2,NaN,NaN\n",
        "de\tfr\tutterance\tremarks\n1.5\t−2\tu1\tchecked\n-inf\t-inf\tu2\tinfant crying\n",
    ],
)
def test_tables_from_other_programs(tmp_path, text):
    scores = read(tmp_path, text)
    assert (scores.utterances, scores.languages) == (["u1", "u2"], ["de", "fr"])
    np.testing.assert_array_equal(scores.llr, [[1.5, -2], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("u1\t1\t2\nu1\t1\t2\n", "line 3: 'u1' already has scores on line 2"),
        ("u1\t1\t2\nu2\t1\thigh\n", "line 3, column 'fr': 'high' is not a number"),
        ("u1\t1\t2\nu2\tnan\t2\n", "line 3: no score for 'de'"),
        ("u1\t1\t2\nu2\t1", "line 3: no score for 'fr'"),
        ("u1\t1,234\t2\n", "line 2, column 'de': '1,234' is ambiguous"),
        ("\t1\t2\n", "line 2: the row names no utterance"),
        ("u1\t1\t\n", "two or more languages"),
        ("", "holds no scores"),
    ],
)
def test_mistakes_are_named(tmp_path, rows, message):
    with pytest.raises(PhoneloopError, match=rf"scores\.tsv.*{message}"):
        read(tmp_path, "utterance\tde\tfr\n" + rows)


@given(st.lists(st.lists(st.sampled_from(NUMBERS), max_size=4), max_size=4))
def test_a_padded_table_reads_like_a_plain_one(tmp_path_factory, rows):
    """Plain text skips the parser of quotes and spaces, and whole columns skip that of cells."""

    def outcome(padding, minus):
        lines = [(f"{padding}\t").join([f"u{n}", *row]) for n, row in enumerate(rows)]
        text = "\n".join([f"utterance{padding}\tde\tfr", *lines, "", f"last\t{minus}1\t1"])
        try:
            scores = read(tmp_path_factory.getbasetemp(), text)
        except PhoneloopError as error:
            return str(error)
        return scores.utterances, str(scores.llr.tolist())

    assert outcome("", "-") == outcome(" ", "−")
