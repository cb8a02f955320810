import csv
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoneloop.errors import PhoneloopError
from phoneloop.tables import format_row, read_table, write_table

KNOWN = ("path", "native_language")


def table(folder, text, columns=KNOWN):
    (folder / "table").write_bytes(text.encode() if isinstance(text, str) else text)
    return read_table(folder / "table", columns)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("path\tnative_language\n007\tNA\n", 2),
        ("\ufeffpath,native_language\r\n007,NA\r\n", 2),
        ("path;native_language\r007;NA", 2),
        ('sep=;\n"Path";"Native Language"\n"007";"NA"\n', 3),
        ("My corpus, part 2;;\n;;\nPATH;NATIVE-LANGUAGE;\n;;\n 007 ; NA;\n\n", 5),
        ('# made "by hand\npath, native_language\n007, "NA"\n', 3),
        ("path\tnative_language\n007\tNA\npath\tnative_language\n", 2),
    ],
)
def test_tables_as_people_save_them(tmp_path, text, line):
    found = table(tmp_path, text)
    assert (found.header, found.rows) == (list(KNOWN), [(line, ["007", "NA"])])


def test_unknown_columns_keep_their_case(tmp_path):
    assert table(tmp_path, "Scores\nPath\tzh-CN\tNo\n").header == ["path", "zh-CN", "No"]
    assert table(tmp_path, "Phones\nfrom,to\na,b\n", ()).header == ["from", "to"]


def test_a_stray_quote_between_tabs_is_text(tmp_path):
    text = 'path\ttext\na\t"Hello\nb\tthere"\nc\t"Yes," I said\nd\t"one\n""two"""\ne\n'
    assert table(tmp_path, text).rows == [
        (2, ["a", '"Hello']),
        (3, ["b", 'there"']),
        (4, ["c", '"Yes," I said']),
        (5, ["d", 'one\n"two"']),
        (7, ["e", ""]),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (";;\n\n", "empty"),
        ("path,Path\n", "line 1: two columns"),
        ("path,text\na,b,c\nd,e\nf,g,h\n", "(?s)line 2: 3 cells.*line 4: 3 cells"),
        ('path,text\na,b\nc,"d\ne,f\n', "line 3: .*quote"),
        ("path\ttext\na\tcafé\n".encode("cp1252"), "line 2: not UTF-8"),
        ("path\ttext\n".encode("utf-16"), "line 1: not UTF-8"),
    ],
)
def test_bad_tables_are_refused_by_line(tmp_path, text, message):
    with pytest.raises(PhoneloopError, match=message):
        table(tmp_path, text)


def test_a_mark_before_three_digits_needs_evidence(tmp_path):
    assert table(tmp_path, "path;end\na;1,250\n").number("1,250") == 1.25
    assert table(tmp_path, "path\tend\na\t1,250\nb\t2,5\n").number("1,250") == 1.25
    with pytest.raises(ValueError, match="ambiguous"):
        table(tmp_path, "path\tend\na\t1,250\n").number("1,250")
    with pytest.raises(ValueError, match="ambiguous"):
        table(tmp_path, "path;end\na;1.250\nb;2,5\n").number("1.250")


def test_formulas_stay_text_and_numbers_stay_numbers():
    cells = ["=1+1", "@home", "-x.wav", "+a", -1.5, "-2e-05", "-inf", "'quoted'"]
    assert format_row(cells) == "'=1+1\t'@home\t'-x.wav\t'+a\t-1.5\t-2e-05\t-inf\t'quoted'\n"


CELLS = st.one_of(st.text("a1=-'\",;\t "), st.text("a1@+'\"\n語")).map(str.strip)


@given(st.lists(st.tuples(CELLS, CELLS, CELLS).filter(any), min_size=5))
def test_what_is_written_reads_back(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("table") / "table.tsv"
    write_table(path, ("x", "y", "z"), rows)
    assert [tuple(row.cells) for row in read_table(path).rows] == rows
    with path.open(newline="", encoding="utf-8") as file:
        assert [len(row) for row in csv.reader(file, delimiter="\t")] == [3] * (len(rows) + 1)


def test_a_file_name_in_another_encoding_can_be_written_and_read(tmp_path):
    write_table(tmp_path / "t.tsv", ["path", "cause"], [[os.fsdecode(b"caf\xe9.wav"), "empty"]])
    assert read_table(tmp_path / "t.tsv").rows[0].cells == ["caf\\udce9.wav", "empty"]


@pytest.mark.parametrize("cell", ["1,500.5", "1.500,5", "1\xa0500,5", "1'500.5", "１５００．５"])
def test_numbers_with_one_meaning(tmp_path, cell):
    assert table(tmp_path, f"path\tend\na\t{cell}\n").number(cell) == 1500.5
