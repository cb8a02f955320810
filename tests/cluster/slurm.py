"""The cluster that .ci/slurm starts, as the tests see it."""

import os
import subprocess
import time

import pytest

needs_slurm = pytest.mark.skipif("PHONELOOP_TEST_SLURM" not in os.environ, reason="needs .ci/slurm")

ON_SLURM = ["--profile", "slurm", "--", "--slurm-init-seconds-before-status-checks", "1"]
ON_SLURM += ["--seconds-between-status-checks", "1"]
FIELDS = {"id": "%i", "state": "%T", "partition": "%P", "cores": "%C", "rules": "%k", "in": "%Z"}


def jobs(out, states="all"):
    """Those that were submitted from a run's folder, the first one first."""
    layout = "|".join(FIELDS.values())
    command = ["squeue", "--noheader", f"--states={states}", "--sort=i", f"--format={layout}"]
    lines = subprocess.check_output(command, text=True).splitlines()
    found = (dict(zip(FIELDS, line.split("|"), strict=True)) for line in lines)
    return [job for job in found if job["in"] == str(out)]


def queued(out):
    return jobs(out, "pending,running,completing")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found
