"""What a Snakemake user expects, and what a run must not lose."""

import os
import re
import shutil
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from commands import ROOT, copy_project, jobs_run, manifest_rows, phoneloop, run_config, write_rows
from scipy import signal
from scipy.io import wavfile

from phoneloop.corpus.synthetic import synthesize
from phoneloop.experiment.history import PLANNED
from phoneloop.experiment.start import HEADERS, PLAN, lock


@pytest.fixture(scope="module")
def settings(tmp_path_factory, corpus):
    speech = synthesize(
        tmp_path_factory.mktemp("en"), [("en", "en")], speakers=3, utterances=4, seed=7
    )
    new = {"data": str(speech), "gaussians": 2, "rounds": 4, "sat": False}
    return {"train": str(corpus), "new_recognizers": {"new": new}}


def test_the_rule_graph_shows_the_experiment(settings, tmp_path):
    dot = run_config(tmp_path, "--", "--rulegraph", **settings).stdout
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', dot))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", dot)}
    chain = "speech", "features", "mono", "decode", "backend", "fuse", "report"
    assert edges >= set(pairwise(chain))
    assert not (tmp_path / "out").exists()


def test_a_plain_dry_run_neither_takes_the_lock_nor_writes_a_plan(corpus, tmp_path):
    (tmp_path / "config.yaml").write_text(f"train: {corpus}\nrecognizers: [en]")
    out, command = tmp_path / "out", [sys.executable, "-m", "snakemake", "--dry-run"]
    command += ["--configfile", tmp_path / "config.yaml", "--directory", out]
    with lock(out):  # as by a run in progress
        said = subprocess.check_output(command, cwd=ROOT, text=True, stderr=subprocess.STDOUT)
    assert "rule decode" in said
    assert not any((out / name).exists() for name in (PLAN, PLANNED, HEADERS))


def test_results_can_be_asked_for_by_name_in_a_project_under_any_path(settings, tmp_path):
    project = copy_project(tmp_path / "my {own} 'clone'")
    elsewhere, out = os.environ | {"PYTHONPATH": str(project / "src")}, tmp_path / "out"
    run_config(tmp_path, "--", "results/metrics.tsv", **settings, env=elsewhere)
    assert (out / "results/metrics.tsv").exists() and not (out / "model").exists()
    run_config(tmp_path, "--", "model/recognizers/new/final.mdl", **settings, env=elsewhere)
    assert jobs_run(out) == {"model": 1} and (out / "model/recognizers/new/final.mdl").exists()


def test_a_job_that_cannot_start_shows_why(corpus, tmp_path):
    project = copy_project(tmp_path / "project")
    (project / "src/phoneloop/steps/job.py").write_text(
        "CAUSE = DAMAGED = 'unused'\nif __name__ == '__main__': raise SystemExit('no such library')"
    )
    broken = os.environ | {"PYTHONPATH": str(project / "src")}
    result = run_config(tmp_path, train=str(corpus), recognizers=["en"], env=broken, fails=True)
    assert "A speech job failed: no such library" in result.stderr


def test_a_run_of_another_kind_or_a_typing_mistake_costs_nothing(trained, unseen, tmp_path):
    out = shutil.copytree(trained, tmp_path / "out", ignore=shutil.ignore_patterns("work"))
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    refused = run_config(tmp_path, label={"model": str(out), "data": str(unseen)}, fails=True)
    assert "would delete" in refused.stderr
    assert "no such" in phoneloop("train", tmp_path / "typo", "--out", out, fails=True).stderr
    assert all(path.read_bytes() == content for path, content in before.items())


def test_the_headline_warns_of_a_channel_for_each_language(corpus, trained, tmp_path):
    records = [row for row in manifest_rows(corpus) if row["language"] != "en"]
    for row in (row for row in records if row["language"] == "es"):
        rate, samples = wavfile.read(row["path"])
        band = signal.butter(8, [300, 3400], "bandpass", fs=rate, output="sos")
        row["path"] = str(tmp_path / f"{row['utterance']}.wav")
        wavfile.write(row["path"], rate, signal.sosfilt(band, samples).astype(np.int16))
    result = run_config(
        tmp_path, train=str(write_rows(tmp_path / "list.tsv", records)), recognizers=["en"]
    )
    for text in (result.stdout, (tmp_path / "out/report.html").read_text()):
        assert "may have learnt the channel" in text
    assert "long-term spectrum alone" in (trained / "report.html").read_text()
