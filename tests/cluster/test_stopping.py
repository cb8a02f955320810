"""Runs that are stopped, refused or timed out."""

import os
import signal
import subprocess

import psutil
import pytest
import yaml
from cluster.slurm import ON_SLURM, jobs, needs_slurm, queued, wait_until
from commands import PHONELOOP, metric, run_config

from phoneloop.experiment.start import lock

pytestmark = needs_slurm

IDLE = ["--precommand", "sleep 300", "--retries", "0"]
GENERIC = {
    "executor": "cluster-generic",
    "jobs": 200,
    "cluster-generic-submit-cmd": "sbatch --parsable --output /dev/null --cpus-per-task {threads} "
    "--mem {resources.mem_mb} --time {resources.runtime}",
    "cluster-generic-cancel-cmd": "scancel",
    "seconds-between-status-checks": 1,
}


@pytest.fixture
def settings(corpus):
    return {"train": str(corpus), "recognizers": ["en"]}


@pytest.fixture(scope="module")
def generic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profile")
    (folder / "config.yaml").write_text(yaml.safe_dump(GENERIC))
    return ["--profile", folder, "--"]


def started(folder, settings, options):
    """A run, once one of its jobs is running. They do nothing."""
    (folder / "config.yaml").write_text(yaml.safe_dump(settings))
    command = [PHONELOOP, "run", folder / "config.yaml", "--out", folder / "out", *options, *IDLE]
    command = ["env", "--default-signal", *command]  # a shell's background jobs ignore Ctrl-C
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    wait_until(lambda: jobs(folder / "out", "running") or process.poll() is not None)
    assert process.poll() is None, process.stderr.read()
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_leaves_no_job_even_while_it_submits(settings, tmp_path, number):
    with started(tmp_path, settings | {"shard_hours": 0.001}, ON_SLURM) as process:
        os.killpg(process.pid, number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode and not queued(tmp_path / "out")


@pytest.mark.parametrize("snakemake_too", [False, True])
def test_a_killed_runs_jobs_end_before_its_folder_is_free(settings, tmp_path, snakemake_too):
    with started(tmp_path, settings, ON_SLURM) as process:
        for child in psutil.Process(process.pid).children() if snakemake_too else ():
            child.suspend()
            process.kill()
            child.kill()
        process.kill()
    if not snakemake_too:
        wait_until(lambda: not jobs(tmp_path / "out", "running"))
    with lock(tmp_path / "out"):
        assert not queued(tmp_path / "out")


def test_a_refusal_is_in_slurms_words(settings, tmp_path):
    site = os.environ | {"SBATCH_PARTITION": "nowhere"}
    said = run_config(tmp_path, *ON_SLURM, **settings, env=site, fails=True).stderr
    assert "invalid partition specified: nowhere" in said and "memory" not in said


def test_a_time_out_is_in_slurms_words(settings, tmp_path):
    with started(tmp_path, settings, ON_SLURM) as process:
        (job,) = jobs(tmp_path / "out")
        subprocess.run(["scontrol", "update", f"JobId={job['id']}", "EndTime=now+1"], check=True)
        said = process.stderr.read()
    assert "TIMEOUT" in said and "DUE TO TIME LIMIT" in said and "memory" not in said


def test_the_generic_executor_cancels_its_jobs_and_goes_on(settings, generic, tmp_path):
    with started(tmp_path, settings, generic) as process:
        process.terminate()
    assert not jobs(tmp_path / "out", "pending,running")
    wait_until(lambda: not queued(tmp_path / "out"))
    run_config(tmp_path, *generic, **settings)
    assert [job["state"] for job in jobs(tmp_path / "out")][:2] == ["CANCELLED", "COMPLETED"]
    assert len(jobs(tmp_path / "out")) == 1 + 4 and metric(tmp_path / "out", "accuracy") > 50


def test_the_generic_executors_refusal_is_in_the_schedulers_words(settings, generic, tmp_path):
    site = os.environ | {"SBATCH_PARTITION": "nowhere"}
    said = run_config(tmp_path, *generic, **settings, env=site, fails=True).stderr
    assert "invalid partition specified: nowhere" in said
