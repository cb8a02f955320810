"""A run's jobs on a cluster: where they go, and that none outlives the run.

Snakemake's own cancelling misses the jobs that it is submitting or asking about at that moment.
"""

import logging
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

from phoneloop.errors import PhoneloopError
from phoneloop.files import read_json, write_json

QUEUED = "work/queued.json"  # the name of the run's Slurm jobs, until they are known to have ended
PATIENCE = 120  # seconds for cancelled jobs to end


def has_accounting() -> bool:
    return bool(shutil.which("sacct")) and not _call("sacct", "--starttime=now").returncode


def site_resources() -> dict[str, str]:
    """As Python expressions. The plugin's guesses would override sbatch's own variables."""
    variables = {"slurm_partition": "SBATCH_PARTITION", "slurm_account": "SBATCH_ACCOUNT"}
    return {name: repr(os.environ[own]) for name, own in variables.items() if os.getenv(own)}


class Submissions(logging.Handler):
    """Learns from Snakemake's log what it has submitted."""

    def __init__(self, out: Path) -> None:
        super().__init__()
        self.out = out
        self.ids: list[str] = []  # of the generic executor's jobs

    def emit(self, record: logging.LogRecord) -> None:
        if found := re.fullmatch(r"SLURM run ID: (\S+)", str(record.msg)):
            write_json(self.out / QUEUED, {"run": str(self.out.resolve()), "name": found[1]})
        elif found := re.fullmatch(r"Submitted .* with external jobid '(.+)'\.", str(record.msg)):
            self.ids.append(found[1])

    def cancel(self, command: str | None) -> None:
        """As Snakemake ends. `command` cancels the generic executor's jobs."""
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if command and self.ids:
            _call(command, *self.ids)  # it may complain of those that have ended
        cancel_queued(self.out)


def cancel_queued(out: Path) -> None:
    """Cancel the Slurm jobs of the folder's last run, and wait for them to end."""
    if not (note := out / QUEUED).exists():
        return
    queued = read_json(note)
    if queued["run"] == str(out.resolve()) and shutil.which("squeue"):  # or else it is a copy
        name, deadline = f"--name={queued['name']}", time.monotonic() + PATIENCE
        while (left := _call("squeue", name, "--noheader", "--all")).stdout or left.returncode:
            if left.returncode or time.monotonic() > deadline:
                raise PhoneloopError(
                    f"The last run's Slurm jobs may still be running:\n{left.stdout}{left.stderr}"
                    f"Try again later or, if you know that they have ended, delete {note}."
                )
            _call("scancel", name)
            time.sleep(1)
    note.unlink()


def _call(*command: str) -> subprocess.CompletedProcess[str]:
    """Without the user's defaults, such as SQUEUE_PARTITION, which would hide jobs."""
    environment = {k: v for k, v in os.environ.items() if not re.match("SQUEUE_|SCANCEL_", k)}
    return subprocess.run(command, capture_output=True, text=True, env=environment)
