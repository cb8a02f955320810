"""The commands in the README, the tutorial and the Python page, word for word."""

import re
import subprocess
import sys

import av
import pytest
from commands import ROOT, manifest_rows, rows


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


@pytest.fixture(scope="module")
def clone(tmp_path_factory, corpus):
    """The project's scripts, beside a folder of MP3 files."""
    folder = tmp_path_factory.mktemp("clone")
    (folder / "scripts").symlink_to(ROOT / "scripts")
    for row in manifest_rows(corpus):
        path = (
            folder / "recordings" / row["language"] / row["speaker"] / f"{row['utterance'][-1]}.mp3"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        with av.open(row["path"]) as wav, av.open(str(path), "w") as mp3:
            stream = mp3.add_stream("libmp3lame", 22050, layout="mono")
            for frame in [*wav.decode(audio=0), None]:
                mp3.mux(stream.encode(frame))
    subprocess.run(
        ["bash", "-ec", "".join(blocks("docs/tutorial.md", "sh"))], cwd=folder, check=True
    )
    return folder


def test_the_tutorial(clone):
    found = rows(clone / "languages.tsv")
    assert len(found) == len(list((clone / "grids").iterdir())) == 45
    assert all(row["language"] == row["path"].split("/")[1] for row in found)
    assert {row["path"] for row in rows(clone / "timeline.tsv")} == {row["path"] for row in found}


def test_the_python_page(clone):
    subprocess.run(["bash", "-ec", "".join(blocks("docs/python.md", "sh"))], cwd=clone, check=True)
    program = "".join(blocks("docs/python.md", "python"))
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=clone, text=True)
    assert printed.startswith("de ")


def test_the_readme(clone):
    """The demo has its own test, and this is the other command of the first block."""
    first, *others = blocks("README.md", "sh")
    assert [line.partition("#")[0].strip() for line in first.splitlines()] == [
        "scripts/phoneloop demo",
        "scripts/test",
    ]
    printed = subprocess.check_output(["bash", "-ec", "".join(others)], cwd=clone, text=True)
    assert "path\tlanguage\tprobability" in printed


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
