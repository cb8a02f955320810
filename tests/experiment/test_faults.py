"""Kills, full disks, rival runs, and other people's files."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from base64 import urlsafe_b64encode
from contextlib import suppress

import numpy as np
import psutil
import pytest
from commands import PHONELOOP, manifest_rows, metric, phoneloop, rows, run_config, write_rows
from scipy.io import wavfile

from phoneloop.experiment.start import lock

SCORES = "results/scores/folds/default.tsv"


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, corpus):
    """A configuration, its scores, and how long it takes."""
    folder, started = tmp_path_factory.mktemp("faults"), time.monotonic()
    run_config(folder, train=str(corpus), recognizers=["en"], systems=["A3"], shard_hours=0.03)
    return (
        folder / "experiment.yaml",
        (folder / "out" / SCORES).read_text(),
        time.monotonic() - started,
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_run_survives_four_kills(undisturbed, tmp_path, seed):
    """Of everything at once, or of the command alone, whose jobs then outlive it."""
    config, expected, seconds = undisturbed
    moments, quiet = (
        random.Random(seed),
        {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL},
    )
    for kill in range(4):
        with subprocess.Popen([PHONELOOP, "run", config, "--out", tmp_path], **quiet) as process:
            time.sleep(moments.uniform(0.1, 0.5) * seconds)
            family = psutil.Process(process.pid).children(recursive=True) if kill % 2 else []
            for member in [process, *family]:
                with suppress(psutil.NoSuchProcess):
                    member.send_signal(signal.SIGKILL)
    phoneloop("run", config, "--out", tmp_path)
    assert (tmp_path / SCORES).read_text() == expected


def test_a_kill_just_after_a_job_has_written_does_not_end_the_next_run(undisturbed, tmp_path):
    """Snakemake then still has its mark on the whole output."""
    config, expected, _ = undisturbed
    out = shutil.copytree(config.with_name("out"), tmp_path / "out")
    written = next(out.glob("work/cache/decode/*/*.store")).relative_to(out)
    (out / ".snakemake/incomplete").mkdir(exist_ok=True)
    (out / ".snakemake/incomplete" / urlsafe_b64encode(bytes(written)).decode()).write_text("{}")
    shutil.rmtree(out / "results")
    phoneloop("run", config, "--out", out)
    assert (out / SCORES).read_text() == expected


def test_a_run_goes_on_after_a_write_fails(undisturbed, tmp_path):
    config, expected, _ = undisturbed

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    failed = phoneloop("run", config, "--out", tmp_path, fails=True, preexec_fn=little_room)
    assert "File too large" in failed.stderr
    assert os.path.isfile(failed.stderr.split()[-1])  # noqa: PTH113
    assert not list(tmp_path.rglob(".partial*")) and not (tmp_path / "report.html").exists()
    phoneloop("run", config, "--out", tmp_path)
    assert (tmp_path / SCORES).read_text() == expected


def test_a_folder_in_use_is_refused(undisturbed, tmp_path):
    with lock(tmp_path):
        assert "in use" in phoneloop("run", undisturbed[0], "--out", tmp_path, fails=True).stderr


def test_nothing_of_the_users_is_deleted_or_overwritten(corpus, tmp_path):
    out = shutil.copytree(corpus.parent, tmp_path / "corpus")
    for name in (
        "results/notes.txt",
        "model/mine.txt",
        "work/draft.txt",
        "logs/old.log",
        "report.html",
    ):
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_text("mine")
    arguments = "train", out / "manifest.tsv", "--out", out, "--recognizer"
    assert "report.html is in the way" in phoneloop(*arguments, "en", fails=True).stderr
    (out / "report.html").rename(out / "my report.html")
    before = {
        path: path.read_bytes()
        for path in out.rglob("*")
        if path.is_file() and path.suffix != ".json"
    }
    before.pop(out / "config.yaml", None)
    phoneloop(*arguments, "en")
    phoneloop(*arguments, "zh")
    assert not (out / "model/recognizers/en").exists()
    assert all(path.read_bytes() == content for path, content in before.items())


def test_unusable_audio_is_listed_and_its_trials_count(corpus, tmp_path):
    records = manifest_rows(corpus)
    wavfile.write(tmp_path / "silent.wav", 8000, np.zeros(16000, np.int16))
    records[0]["path"], records[20]["path"] = (
        str(tmp_path / "silent.wav"),
        str(tmp_path / "gone.wav"),
    )
    settings = {"train": str(write_rows(tmp_path / "list.tsv", records)), "recognizers": ["en"]}
    result, out = run_config(tmp_path, **settings), tmp_path / "out"
    for text in (result.stderr, (out / "report.html").read_text()):
        assert "silent.wav" in text and "gone.wav" in text
    assert len(rows(out / "results/left_out.tsv")) == metric(out, "unscored") == 2
    assert metric(out, "trials") == len(records) and metric(out, "accuracy") < 96
    stopped = run_config(tmp_path, fails=True, **settings, most_left_out=0.03)
    assert "2 of the 45 utterances in training are unusable" in stopped.stderr


def test_faults_in_the_data_stop_the_run_before_any_job(corpus, tmp_path):
    records = manifest_rows(corpus)
    test = write_rows(tmp_path / "test.tsv", [records[0] | {"language": "xx"}])
    result = phoneloop("train", corpus, "--test", test, "--out", tmp_path / "out", fails=True)
    assert "'xx' is in test set" in result.stderr and records[0]["utterance"] in result.stderr
    assert not (tmp_path / "out/logs").exists()
