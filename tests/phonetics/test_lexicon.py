import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoneloop.errors import PhoneloopError
from phoneloop.phonetics.lexicon import read_lexicon
from phoneloop.phonetics.pronounce import pronounce


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("lexicon") / "lexicon.txt"

    def save(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def say(lexicon, text):
    [words] = pronounce([("no such language", text)], lexicon=lexicon).words
    return [(word.text, ["".join(phones) for phones in word.pronunciations]) for word in words]


@pytest.mark.parametrize(
    "content",
    [
        "read r i d\nread r e d\nread r i d\ncafé k a f\n",
        "\ufeffread\tr i d \r\n\r\nread\tr\xa0e d\r\ncafe\u0301\tk a f",
        "read 1 r i d\nread 0,25 r e d\ncafé 1e-05 k a f\n",
        "read 1.0 0.2 1.3 0.9 r i d\nread r e d\ncafé k a f\n",
        "read\t0.99\t0.1\t1.0\t1\tr i d\nread\t1\t0.1\t1.0\t1.0\tr e d\ncafé\tk a f\n",
        "read r i d\nread r e d\nread r e d\nread 0.5 r i d\ncafé 1 k a f\n",
        ";;; notes\n# more notes\nread  r i d\nread(2)  r e d # past\ncafé  k a f\n",
    ],
    ids=[
        "plain",
        "windows",
        "probabilities",
        "some silence probabilities",
        "mfa",
        "a few",
        "cmudict",
    ],
)
def test_ways_to_save_one_lexicon(save, content):
    assert read_lexicon(save(content)) == {
        "read": (("r", "i", "d"), ("r", "e", "d")),
        "café": (("k", "a", "f"),),
    }


def test_numbered_phones_are_no_probabilities(save):
    assert say(save("a 1 2\nb 2 3\nc 14 1\n"), "a c") == [("a", ["12"]), ("c", ["141"])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("red,r e d\nblue,b l u\n", ": commas or semicolons"),
        ("\n", ": the lexicon is empty"),
        ("a a\n\nb\n", ":3: 'b' has no phones"),
        ("a 1.0 a\nb 1.0\n", ":2: 'b' has no phones"),
        ("a a\né e\n".encode("latin-1"), ":2: this is not UTF-8"),
        ("a a\n".encode("utf-16-le"), ":1: .* control character"),
    ],
)
def test_faults_name_their_line(save, content, message):
    with pytest.raises(PhoneloopError, match=f"lexicon.txt{message}"):
        read_lexicon(save(content))


def test_a_lexicon_that_is_not_there(tmp_path):
    with pytest.raises(PhoneloopError, match="absent: No such file"):
        read_lexicon(tmp_path / "absent")


def test_case_is_ignored_unless_it_tells_words_apart(save):
    lexicon = save("Polish p o\npolish p a\nGO g o\n")
    assert say(lexicon, "go Polish POLISH") == [("go", ["go"]), ("Polish", ["po"]), ("POLISH", [])]


def test_entries_with_punctuation(save):
    lexicon = save("a.m. e m\nuh-huh a h\n[noise] N\nit's i s\nno n o\n")
    words = say(lexicon, "a.m., uh-huh. [noise] It’s no-no,no")
    assert [phones for _, [phones] in words] == ["em", "ah", "N", "is", "no", "no", "no"]


def test_longest_match_only_in_scripts_without_spaces(save):
    lexicon = save("中 a\n中国 b\n人 c\nT恤 d\nไป e\nน้ำ f\nin g\nto h\n")
    assert say(lexicon, "中国人的T恤，ไปน้ำ into") == [
        ("中国", ["b"]),
        ("人", ["c"]),
        ("的", []),
        ("T恤", ["d"]),
        ("ไป", ["e"]),
        ("น้ำ", ["f"]),
        ("into", []),
    ]


@given(
    st.text("中国人民", min_size=1), st.sets(st.text("中国人", min_size=1, max_size=3), min_size=1)
)
def test_longest_match_loses_no_character(save, text, entries):
    words = say(save("".join(f"{entry} x\n" for entry in entries)), text)
    assert "".join(word for word, _ in words) == text
    assert all(bool(phones) == (word in entries) for word, phones in words)


def test_a_colon_that_marks_length(save):
    lexicon = save("mota: m aː\nmota m a\nlu:pi l uː\nka k\nta t\n")
    words = say(lexicon, "mota:, «lu:pi» (mota:). mota,lu:pi: ka:ta ka: ta")
    assert [word for word, _ in words] == [
        *("mota:", "lu:pi", "mota:", "mota", "lu:pi", "ka:ta", "ka", "ta")
    ]
    assert [word for word, phones in words if not phones] == ["ka:ta"]
    assert say(save("ka k\nta t\n"), "ka:ta") == [("ka", ["k"]), ("ta", ["t"])]
