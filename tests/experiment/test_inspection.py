"""The keys of a run's audio, and the memory of it between runs."""

import hashlib
import os
import shutil

import pytest
from corpus.sounds import speech, write_wav

from phoneloop.corpus import audio
from phoneloop.corpus.read import read_corpus
from phoneloop.experiment import inspection
from phoneloop.experiment.inspection import Inspector


@pytest.fixture
def folder(tmp_path):
    for seed in (0, 1, 2, 3):
        write_wav(tmp_path / f"audio/{seed}.wav", speech(1, seed % 3) // (1 + seed))
    return tmp_path / "audio"


def inspect(folder, **options):
    inspector, utterances = Inspector(folder.parent / "memory.json", **options), read_corpus(folder)
    inspector.check(utterances, {})
    keys = [inspector.key(u.source) for u in utterances]
    inspector.save()
    return keys, len(inspector.warnings)


def test_keys_follow_the_content_alone(folder):
    keys, _ = inspect(folder)
    (folder / "0.wav").chmod(0o400)
    assert inspect(folder)[0] == inspect(shutil.copytree(folder, folder.parent / "b"))[0] == keys
    inspect(folder)
    status = (folder / "1.wav").stat()
    path = write_wav(folder / "1.wav", speech(1, 9))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert [a == b for a, b in zip(keys, inspect(folder)[0], strict=True)] == [1, 0, 1, 1]
    assert Inspector().sha256(str(path)) == hashlib.sha256(path.read_bytes()).hexdigest()


def test_a_second_run_opens_no_audio(folder, monkeypatch):
    first = inspect(folder)
    assert first[1] == 1  # the copy
    for module, name in ((audio, "probe"), (audio, "stream"), (inspection, "file_digest")):
        monkeypatch.delattr(module, name)
    assert inspect(folder) == first


@pytest.mark.parametrize(
    "damage",
    [lambda _: "", lambda _: "[]", lambda t: t[:-30], lambda t: t.replace("true", "false")],
)
def test_a_damaged_memory_is_ignored(folder, damage):
    first, memory = inspect(folder), folder.parent / "memory.json"
    memory.write_text(damage(memory.read_text()))
    assert inspect(folder) == first


def test_a_dry_run_over_many_files_reads_a_sample(folder, monkeypatch):
    monkeypatch.setattr(inspection, "MANY", 3)
    monkeypatch.delattr(inspection, "file_digest")
    monkeypatch.delattr(audio, "stream")
    assert len(set(inspect(folder, estimate=True)[0])) == 4
