import html
import re
import subprocess
import sys

import numpy as np
import pytest
from metrics.synthetic import make_key, make_scores
from report.runs import PAPER_SYSTEMS, write_non_native, write_record, write_run

from phoneloop.corpus.utterance import Source
from phoneloop.files import read_json
from phoneloop.metrics.results import write_results
from phoneloop.metrics.rows import read_rows
from phoneloop.report.fonts import fonts_for
from phoneloop.report.page import write_report
from phoneloop.tables import write_table

pytestmark = pytest.mark.filterwarnings("error")


def report(run):
    assert set(write_report(run)) == {run / "report.html", *run.glob("results/figures/*")}
    return (run / "report.html").read_text()


def sections(page):
    """Each section's visible text."""
    found = re.findall(r'<section id="(\w+)">(.*?)</section>', page, re.DOTALL)
    return {
        name: " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split()) for name, body in found
    }


def test_the_paper_s_tables_and_figure(tmp_path):
    write_run(tmp_path, "abc", PAPER_SYSTEMS, durations=("3", "30"))
    page = report(tmp_path)
    text, results = sections(page), tmp_path / "results"
    row = read_rows(results / "metrics.tsv")[-2]
    eer, low, high = (float(row[name]) for name in ("eer", "eer_low", "eer_high"))
    gain = float(read_rows(results / "comparisons.tsv")[-2]["relative_gain"])
    table_2 = text["systems"].partition("Table 2")[2]
    assert f"{eer:.2f} ({low:.2f} to {high:.2f}) {gain:.1f}" in table_2
    for expected in ("Gain over B1", "other data", "3.25 12.4", "3.07 17.3", "nominal duration"):
        assert expected in table_2
    assert "system B2+B3" in text["headline"]
    r = float(read_rows(results / "correlations.tsv")[0]["r"])
    assert f"EER: {r:.2f}".replace("-", "−") in text["diversity"]
    assert f"{float(row['ece']):.1f} points" in text["calibration"]
    for name in ("confusion", "det", "reliability", "diversity"):
        assert (results / f"figures/{name}-folds.pdf").read_bytes().startswith(b"%PDF")
    assert not re.search(r"https?:|src=|<link|base64", page)


def test_the_second_paper_s_table_and_figures(tmp_path):
    write_non_native(tmp_path)
    text = sections(report(tmp_path))["non_native"]
    row = read_rows(tmp_path / "results/phone_accuracy.tsv")[0]
    pla, low, high = (float(row[name]) for name in ("pla", "pla_low", "pla_high"))
    assert f"ENfr {row['phones']} {pla:.1f} ({low:.1f} to {high:.1f})" in text
    assert "ENfr (b)" in text and "Figure 5" in text


def test_one_system_is_shown_plainly(tmp_path):
    write_run(tmp_path, "abc", notes=["The speech is synthetic."], speakers=1, each=20)
    text = sections(report(tmp_path))
    for expected in ("The speech is synthetic.", "Guessing would name 33%", "With one speaker"):
        assert expected in text["headline"]
    questions = ["headline", "languages", "suspects", "learning_curve", "embedding", "next_steps"]
    assert list(text) == [*questions, "calibration", "det", "ngrams", "data", "settings"]
    assert "Aim for five or more" not in text["next_steps"] and "--test" in text["next_steps"]
    assert "aɪ n ə" in text["ngrams"]
    assert "a/7.wav is silent" in text["data"]
    assert "sample_rate: 8000" in text["settings"]


def test_plain_training_with_several_systems_has_none_of_the_paper(tmp_path):
    write_run(tmp_path, "abc", ("A1", "B1"))
    text = sections(report(tmp_path))
    assert "Gain over B1" in text["systems"] and "diversity" not in text
    assert not re.search("SAT|llr|[Pp]aper|Table|Adaptation", " ".join(text.values()))


def test_labels_stay_text(tmp_path):
    languages = [r"$\frac{a$", '<script>"&', "{{ 1 }}", "中文", "हिन्दी", "\U000f0000"]
    systems = ("_$x^$", "<b>文")
    write_run(tmp_path, languages, systems, ["<i>{x}"], ["<u>"], Source('/"><u>.wav'))
    page = report(tmp_path)
    assert not re.search('<script>"|<i>|<u>|<b>文', page)
    text = sections(page)
    assert all(language in text["languages"] for language in languages)
    assert all(system in text["det"] for system in systems)


def test_a_character_in_no_font_is_found():
    assert fonts_for("Yélî ʃ \U0010fffd") == (["DejaVu Sans"], {"\U0010fffd"})


def test_another_process_writes_the_same_bytes(tmp_path):
    write_run(tmp_path, ["de", "ไทย"], ("A1", "A3", "A4"))
    first = {path: path.read_bytes() for path in write_report(tmp_path)}
    program = "import pathlib, phoneloop.report.page as p; p.write_report(pathlib.Path())"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert first == {path: path.read_bytes() for path in first}


def test_files_of_an_earlier_configuration_are_ignored(tmp_path):
    write_run(tmp_path, "ab")
    results = tmp_path / "results"
    header = "recognizer model phones gaussians hours test_speakers accuracy"
    write_table(results / "recognizers.tsv", header.split(), [("en", "SI", 40, 3841, 5, 4, 51.25)])
    write_table(results / "missing_words.tsv", ["recognizer", "word", "count"], [("en", "zzz", 2)])
    assert "recognizers.tsv" not in read_json(results / "record.json")["files"]
    write_record(tmp_path, ["recognizers.tsv", "missing_words.tsv"])
    text = sections(report(tmp_path))
    assert list(text) == ["recognizers", "settings"]
    assert "en SI 40 3,841 5.00 4 51.2" in text["recognizers"]
    assert "zzz 2" in text["recognizers"]


def test_odd_tests_still_get_a_page(tmp_path):
    key = make_key("abc")
    scores, nothing = make_scores(key), make_scores(key)
    nothing.llr[:] = np.nan
    perfect, closed = make_scores(key, separation=30), make_scores(key[:64])
    keys = {"one-language": key[:32], "unscored": key, "perfect": key, "open": key}
    by_test = dict(zip(keys, (scores, nothing, perfect, closed), strict=True))
    systems = {test: dict.fromkeys(("A1", "A2", "A3"), one) for test, one in by_test.items()}
    pairs = {
        test: dict.fromkeys([("A1", "A2"), ("A1", "A3"), ("A2", "A3")], (0.0, one))
        for test, one in by_test.items()
    }
    paths = write_results(tmp_path / "results", keys, systems, pairs, "A1", open_set=True)
    write_record(tmp_path, [path.name for path in paths])
    text = sections(report(tmp_path))
    assert "count as wrong: 96" in text["headline"]
    assert "should be rejected: 32" in text["headline"]
    assert "(unscored)" in text["languages"]
    assert not re.search(r"\bnan\b", " ".join(text.values()))
