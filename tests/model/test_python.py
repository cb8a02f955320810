"""A model in other people's programs, and its worker processes."""

import os
import pickle
import signal
import subprocess
import time

import numpy as np
import psutil
import pytest
from commands import PHONELOOP, manifest_rows, phoneloop
from scipy.io import wavfile

import phoneloop as library


@pytest.fixture(scope="module")
def paths(unseen):
    return [row["path"] for row in manifest_rows(unseen)]


def test_a_model_is_pickled_shows_itself_and_takes_paths_and_lists(trained, unseen, paths):
    model = library.load(trained)
    expected = model.identify(paths[0])
    assert "3 languages (de, en, es)" in repr(model) and str(trained) in repr(model)
    assert pickle.loads(pickle.dumps(model.identify))(paths[0]) == expected
    assert next(model.identify_all(paths)) == next(model.identify_all(unseen)) == expected
    rate, samples = wavfile.read(paths[0])
    assert model.identify(samples.tolist(), rate) == expected
    assert model.identify(samples.astype(np.int32), rate) == expected


@pytest.mark.parametrize("victim", ["command", "worker"])
def test_workers_end_with_the_command_and_die_without_a_traceback(trained, paths, victim):
    command = [PHONELOOP, "identify", trained, *paths * 200, "--cores", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        while len(workers := psutil.Process(process.pid).children()) < 2:
            assert process.poll() is None
            time.sleep(0.05)
        os.kill((process if victim == "command" else workers[0]).pid, signal.SIGKILL)
        _, said = process.communicate(timeout=120)  # the pipes stay open while a worker lives
    assert "Traceback" not in said and ("worker process was killed" in said) == (victim == "worker")


def test_ctm_keeps_namesakes_apart(paths, tmp_path):
    for name, path in zip("ab", paths, strict=False):
        (tmp_path / name).mkdir()
        (tmp_path / name / "story.wav").symlink_to(path)
    lines = phoneloop("transcribe", "en", tmp_path, "--format", "ctm").stdout.splitlines()
    assert {line.split()[0] for line in lines} == {"a/story", "b/story"}
