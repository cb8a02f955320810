import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoneloop.corpus.key import label_table, read_key
from phoneloop.corpus.read import read_corpus
from phoneloop.errors import PhoneloopError

CELLS = {
    "Utterance ID": ["u1", "u2", "u3", "u4", "u5", "u6", "007", "", "Total"],
    "lang": ["de", "de", "fr", "fr", "De", "NA", ""],
    "speaker": ["anna", "bo", "bo", "Anna", ""],
    "split": ["test", "Eval", "train", "", "", "other"],
    "start": ["", "", "1", "2", "x"],
}
rows = st.tuples(*map(st.sampled_from, CELLS.values()))


def outcome(read):
    try:
        return read().drop(columns="origin").to_dict("list")
    except PhoneloopError as error:
        return str(error)


@given(st.lists(rows, max_size=4))
def test_a_key_has_the_labels_and_the_faults_of_its_corpus(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "key.csv"
    path.write_text("\n".join(map(",".join, [CELLS, *rows])))
    expected = outcome(lambda: label_table(read_corpus(path, need_audio=False)))
    assert outcome(lambda: read_key(path)) == expected


@pytest.mark.parametrize("path", ["", "a.wav"])
def test_rows_with_the_same_labels_keep_their_ids(tmp_path, path):
    rows = [f"u{n},{path},{language},Eval" for n, language in enumerate("abab")]
    (tmp_path / "key.csv").write_text("\n".join(["utterance,path,language,split", *rows]))
    key = read_key(tmp_path / "key.csv")
    assert (key.utterance.tolist(), "".join(key.language)) == (["u0", "u1", "u2", "u3"], "abab")
    assert set(key.split) == {"test"}
