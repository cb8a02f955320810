"""The commands in the README, the tutorial and the Python page, word for word."""

import re
import shutil
import subprocess
import sys

import av
import numpy as np
import pytest
from commands import ROOT, manifest_rows, rows, write_rows
from praatio import textgrid
from pympi import Eaf

from phoneloop.corpus import audio
from phoneloop.corpus.utterance import Source
from phoneloop.phonetics.pronounce import pronounce

RATE = 22050


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def shell(commands, folder):
    return subprocess.check_output(["bash", "-ec", "".join(commands)], cwd=folder, text=True)


def write_mp3(path, *sources):
    """The sources, with a second of silence after each."""
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = [np.pad(audio.read(Source(one), RATE), (0, RATE)) for one in sources]
    frame = av.AudioFrame.from_ndarray(np.concatenate(samples)[None], "flt", "mono")
    frame.sample_rate = RATE
    with av.open(str(path), "w") as mp3:
        stream = mp3.add_stream("libmp3lame", RATE, layout="mono")
        mp3.mux([*stream.encode(frame), *stream.encode()])


@pytest.fixture(scope="module")
def clone(tmp_path_factory, corpus, unseen):
    """The project's scripts and a linguist's files, after the tutorial. Spanish plays Ladin."""
    folder = tmp_path_factory.mktemp("clone")
    (folder / "scripts").symlink_to(ROOT / "scripts")
    transcripts = []
    for row in manifest_rows(corpus):
        language = row["language"].replace("es", "ladin")
        path = f"recordings/{language}/{row['speaker']}/{row['utterance'][-1]}.mp3"
        write_mp3(folder / path, row["path"])
        (words,) = pronounce([(row["language"], row["text"])]).words
        text = " ".join("".join(word.pronunciations[0]) for word in words)
        transcripts.append({"path": path, "text": text})
    write_rows(folder / "transcripts.tsv", transcripts[-3:])
    write_mp3(folder / "tapes/market.mp3", *(row["path"] for row in manifest_rows(unseen)[::4]))
    steps = blocks("docs/tutorial.md", "sh")
    shell(steps[:3], folder)
    tape = Eaf(str(folder / "tapes/market.eaf"))
    tape.to_file(str(folder / "tapes/market.eaf"))  # looked through, and saved
    shell(steps[3:], folder)
    return folder


def test_the_tutorial(clone):
    assert (clone / "archive.html").exists() and rows(clone / "timeline.tsv")[0]["name"]
    turns = Eaf(str(clone / "tapes/market.eaf")).get_annotation_data_for_tier("language")
    assert [label for *_, label in sorted(turns)] == ["de", "en", "ladin"]
    data = [row for row in rows(clone / "runs/mine/results/data.tsv") if row["set"] == "training"]
    assert [row["utterances"] for row in data] == ["16"] * 3
    found = rows(clone / "languages.tsv")
    assert len(found) == 45 and all(row["language"] == row["path"].split("/")[1] for row in found)
    assert len(list((clone / "drafts").iterdir())) == 15
    grid = textgrid.openTextgrid(str(max((clone / "aligned").iterdir())), False)
    said = rows(clone / "transcripts.tsv")[-1]["text"].split()
    assert [word.label for word in grid.getTier("words").entries] == said


def test_the_python_page(clone):
    shell(blocks("docs/python.md", "sh"), clone)
    program = "".join(blocks("docs/python.md", "python"))
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=clone, text=True)
    assert printed.startswith("de ")


def test_the_readme(clone, tmp_path):
    """The demo has its own test, and this is the other command of the first block."""
    first, *others = blocks("README.md", "sh")
    assert [line.partition("#")[0].strip() for line in first.splitlines()] == [
        "scripts/phoneloop demo",
        "scripts/test",
    ]
    for name in ("recordings", "tapes"):  # a few files, to save time
        shutil.copytree(
            clone / name, tmp_path / name, ignore=shutil.ignore_patterns("[12].mp3", "en")
        )
    (tmp_path / "scripts").symlink_to(ROOT / "scripts")
    printed = shell(others, tmp_path)
    assert "path\tlanguage\tname\tprobability" in printed and "\tconfidence" in printed


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_and_named_files_exist(page):
    text = page.read_text()
    linked = [page.parent / link for link in re.findall(r"\]\(([^)#:]+)[)#]", text)]
    named = re.findall(r"`((?:conf|scripts|workflow|local|tests)/[\w./-]+)`", text)
    modules = re.findall(r"`(\w+/\w+\.py)`", text)
    paths = linked + [ROOT / name for name in named if "NAME" not in name]
    paths += [ROOT / "src/phoneloop" / name for name in modules if name not in named]
    assert [path for path in paths if not path.exists()] == []
