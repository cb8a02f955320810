"""Both pages in Chromium, at a laptop's width."""

import os
import shutil

import numpy as np
import pytest
from report.runs import write_run
from scipy.io import wavfile
from selenium import webdriver
from selenium.webdriver.support.ui import Select, WebDriverWait

from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.errors import AudioError, NoSpeechError
from phoneloop.metrics.rows import read_rows
from phoneloop.model.timeline import Stretch
from phoneloop.report.archive import write_archive_page
from phoneloop.report.page import write_report

FLAGS = (
    *("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync", "mute-audio"),
    *("disable-background-networking", "disable-component-update", "window-size=1280,800"),
)
THREE = ["Yélî Dnye", "<img src=x>", "فارسی"]
HUNDRED = [f"language {n}" for n in range(100)]
TOO_WIDE = """return [document.documentElement, ...document.querySelectorAll('.scroll, th, td')]
    .filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def browser():
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("needs Chromium and its driver")
    options = webdriver.ChromeOptions()
    for flag in (*FLAGS, "no-sandbox") if os.geteuid() == 0 else FLAGS:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


@pytest.fixture
def tape(tmp_path):
    path = tmp_path / "tapes #1" / 'a "b"?%20語.wav'
    path.parent.mkdir()
    wavfile.write(path, 8000, (3000 * np.sin(np.arange(8000 * 40))).astype(np.int16))
    return str(path)


def visit(browser, page):
    """Unfolded, it must have no error, and nothing that is cut off or scrolls sideways."""
    browser.get_log("browser")
    browser.get(page.as_uri())
    browser.execute_script("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert browser.execute_script(TOO_WIDE) == []
    assert not browser.get_log("browser") and not find(browser, "img")


def find(browser, selector):
    return browser.find_elements("css selector", selector)


def player(browser, expression):
    return browser.execute_script(f"const a = document.querySelector('audio'); return {expression}")


def wait_until(browser, expression):
    WebDriverWait(browser, 30, 0.05).until(lambda _: player(browser, expression))


@pytest.mark.parametrize(("languages", "speakers"), [(THREE, 8), (HUNDRED, 5)], ids=["3", "100"])
def test_the_report(browser, tape, tmp_path, languages, speakers):
    """With 100 languages it has 2,000 recordings."""
    write_run(tmp_path / "run", languages, source=Source(tape, 7.0, 7.5), speakers=speakers)
    write_report(tmp_path / "run")
    page = tmp_path / "run/report.html"
    visit(browser, page)
    assert page.stat().st_size < 1e6 and "base64" not in page.read_text()
    assert len(find(browser, ".matrix th[scope=row]")) == len(languages)
    assert len(find(browser, ".map:first-child g")) == len(languages)
    suspects = read_rows(tmp_path / "run/results/suspect_labels.tsv")
    assert f"{len(suspects):,} labels may be wrong" in find(browser, "#suspects b")[0].text
    assert find(browser, "#suspects td")[4].text == suspects[0]["suggested"]
    find(browser, "#suspects .play")[0].click()
    wait_until(browser, "a.paused && a.played.length")
    assert (
        player(browser, "a.played.start(0)") == 7 and 7.5 <= player(browser, "a.currentTime") < 39
    )


def test_a_report_that_is_sent_away_has_sound_only_on_request(browser, tape, tmp_path):
    options = {"source": Source(tape, 7.0, 8.0, 0), "speakers": 5}
    for name, embed in (("linked", False), ("embedded", True)):
        write_run(tmp_path / name, "ab", config={"embed_audio": embed}, **options)
        write_report(tmp_path / name)
    (tmp_path / "sent/away").mkdir(parents=True)
    moved = shutil.copy(tmp_path / "linked/report.html", tmp_path / "sent/away/report.html")
    visit(browser, moved)
    find(browser, ".play")[0].click()
    wait_until(browser, "a.played.length")
    shutil.rmtree(tmp_path / "tapes #1")
    visit(browser, moved)
    find(browser, ".play")[0].click()
    wait_until(browser, "document.querySelector('#player .caution').checkVisibility()")
    visit(browser, tmp_path / "embedded/report.html")
    find(browser, ".play")[0].click()
    wait_until(browser, "a.played.length")
    assert player(browser, "a.duration") == pytest.approx(1, abs=0.2)


def timelines(tape, languages, recordings):
    """Each has 30 s of the first language, a pause, and 6 s of another."""
    for n in range(recordings):
        other = languages[1 + n % (len(languages) - 1)]
        stretches = [Stretch(0, 30, languages[0], 0.99), Stretch(34, 40, other, 0.8 - n / 10_000)]
        yield Utterance(str(n), Source(tape), given_path=f"tapes/{n:04}.wav"), stretches


@pytest.mark.parametrize(
    ("languages", "recordings"), [(THREE, 120), (HUNDRED, 2000)], ids=["3", "100"]
)
def test_the_archives_page(browser, tape, tmp_path, languages, recordings):
    write_archive_page(tmp_path / "archive.html", timelines(tape, languages, recordings))
    visit(browser, tmp_path / "archive.html")
    assert len(find(browser, ".bar")) == len(languages)
    hours = [cell.text for cell in find(browser, ".hours tr")[1].find_elements("tag name", "td")]
    assert hours[:3] == [f"{recordings / 120:.2f}", "83.3%", f"{recordings:,}"]
    assert find(browser, "#unsure .file")[0].text == f"tapes/{recordings - 1:04}.wav"
    find(browser, "#unsure .play")[0].click()
    wait_until(browser, "a.played.length && a.played.start(0) == 34")

    Select(find(browser, "select")[0]).select_by_visible_text(languages[1])
    expected = len(range(0, recordings, len(languages) - 1))
    assert find(browser, "output")[0].text == f"{expected} of {recordings}"
    find(browser, "input")[0].send_keys("0000")
    (strip,) = find(browser, ".strips tr:not([hidden]) a")
    first, second = (path.get_attribute("d") for path in strip.find_elements("tag name", "path"))
    assert (first, second) == ("M0 0H450", "M510 0H600")
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", strip)
    strip.click()  # in its middle
    wait_until(browser, "a.played.length && Math.abs(a.played.start(0) - 20) < 0.5")


def test_an_archive_with_nothing_to_show(browser, tmp_path):
    faults = [NoSpeechError("a.wav holds no speech"), AudioError("<img>\udcff.wav is damaged")]
    write_archive_page(tmp_path / "a.html", [(Utterance("a", Source("/a.wav")), f) for f in faults])
    visit(browser, tmp_path / "a.html")
    assert [section.get_attribute("id") for section in find(browser, "section")] == ["skipped"]
    assert [item.text for item in find(browser, "li")] == ["/a.wav", r"<img>\udcff.wav is damaged"]
