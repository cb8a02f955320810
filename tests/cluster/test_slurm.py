"""Needs the cluster that .ci/slurm starts."""

import os
import subprocess

import pytest
from commands import run_config

from phoneloop.corpus.synthetic import synthesize

pytestmark = pytest.mark.skipif("PHONELOOP_TEST_SLURM" not in os.environ, reason="needs .ci/slurm")

# This cluster has no accounting database, and the test should not wait long.
ON_SLURM = (
    "--profile slurm -- --slurm-status-command squeue --slurm-init-seconds-before-status-checks 1"
)


def submitted():
    return len(subprocess.check_output(["squeue", "--noheader", "--states=all"]).splitlines())


def test_slurm_gives_the_scores_of_a_local_run(corpus, tmp_path):
    others = synthesize(tmp_path / "others", [("en", "en")], speakers=5, utterances=9, seed=3)
    new = {"data": str(others), "gaussians": 2, "rounds": 4, "sat": False}
    settings = {"train": str(corpus), "new_recognizers": {"new": new}, "recognizers": ["new", "en"]}
    run_config(tmp_path / "local", **settings, systems=["A1", "A3"])
    before = submitted()
    run_config(tmp_path / "slurm", *ON_SLURM.split(), **settings, systems=["A1", "A3"])
    assert 6 <= submitted() - before <= 14  # all the rounds of training are one job
    local, slurm = (tmp_path / name / "out/results/scores/folds" for name in ("local", "slurm"))
    for name in ("default.tsv", "new/A3.tsv"):
        assert (slurm / name).read_text() == (local / name).read_text()


def test_a_shards_steps_are_one_job(corpus, tmp_path):
    before = submitted()
    run_config(tmp_path, *ON_SLURM.split(), train=str(corpus), recognizers=["en"], systems=["B2"])
    assert submitted() - before == 4  # the shard, the back end, the fusion and the report
