"""A plain account of why Snakemake failed, from its log events and the jobs' logs."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from phoneloop.steps.job import CAUSE

BOILERPLATE = re.compile("sbatch call:|Detailed failure reason|For further error details")
SLURM_ERROR = re.compile(r"^(?:slurmstepd\S*|srun:|\[[\d:.T-]+\]) error: .*", re.MULTILINE)
Event = dict[str, Any]


def explain_failure(out: Path, failures: Sequence[Event], log: Path) -> str:
    """The jobs of a group fail together, so the one that gives a cause comes first."""
    logs = [(event, out / event["log"][0]) for event in failures if event["log"]]
    said = [(event, path, _text(path)) for event, path in logs]
    said = [job for job in said if not _last_lines(job[2], 1).startswith("Done: ")]
    said.sort(key=lambda job: (CAUSE not in job[2], not job[2], not job[1].exists()))
    if not failures:
        return f"Snakemake failed:\n{_last_lines(_text(log))}\nIts log is {log}"
    event, path, text = said[0] if said else (failures[0], log, "")
    rule, verdict = event["rule_name"], _verdict(out, event, log)
    if text:
        cause = text.partition(CAUSE)[2] or f"{_last_lines(text)}\n{verdict}".strip()
        return f"A {rule} job failed: {cause}\nIts log is {path}"
    cause = verdict or "It was killed, as for want of memory, or its disk is full."
    return f"A {rule} job ended with no message of its own. {cause}\nSnakemake's log is {log}"


def _verdict(out: Path, failure: Event, log: Path) -> str:
    """What a cluster's scheduler said of a job: to Snakemake, and in its own log of the job."""
    message = BOILERPLATE.split(failure["rule_msg"] or "")[0].strip()
    if message.startswith("Error submitting jobscript"):  # the command's words are above that
        before = _text(log).partition("Error in rule")[0]
        return f"{message}\n{_last_lines(before, 4)}"
    own = [_text(out / path) for path in failure["log"][1:] if path]
    errors = [line for text in own for line in SLURM_ERROR.findall(text)]
    return "\n".join([message, *(errors[-5:] or map(_last_lines, own))]).strip()


def _text(path: Path) -> str:
    return path.read_text(errors="replace").strip() if path.is_file() else ""


def _last_lines(text: str, count: int = 8) -> str:
    return "\n".join(text.splitlines()[-count:])
