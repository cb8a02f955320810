"""Running Snakemake, with progress and a plain account of a failure.

Both come from its log events, which the plugin in workflow/plugins sends down a pipe.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from phoneloop.errors import PhoneloopError
from phoneloop.experiment.project import PROJECT
from phoneloop.steps.job import CAUSE

PIPE = "PHONELOOP_EVENTS"  # names the descriptor for the plugin
PR_SET_PDEATHSIG = 1
Event = dict[str, Any]


def snakemake(
    out: Path, plan: Path, options: Sequence[str], log: Path, prints: bool = False
) -> Iterator[Event]:
    """Its events, as they come. It ends when this process does, even by `kill -9`.

    With `prints`, its standard output is ours.
    """
    command: list[Any] = [sys.executable, "-P", "-m", "snakemake", "--nocolor"]
    command += ["--snakefile", PROJECT / "Snakefile", "--config", f"plan={plan}"]
    command += ["--workflow-profile", PROJECT / "profiles/default", "--logger", "phoneloop"]
    reading, writing = os.pipe()
    plugins = [str(PROJECT / "workflow/plugins"), os.environ.get("PYTHONPATH", "")]
    environment = os.environ | {
        "PATH": os.pathsep.join([*os.get_exec_path(), sys.prefix + "/bin"]),
        "PYTHONPATH": os.pathsep.join(filter(None, plugins)),
        PIPE: str(writing),
    }
    log.parent.mkdir(exist_ok=True)
    failures = []
    with log.open("wb") as file, os.fdopen(reading, encoding="utf-8") as events:
        process = subprocess.Popen(
            [*command, *options],
            cwd=out,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=None if prints else file,
            stderr=file,
            pass_fds=[writing],
            preexec_fn=_die_with_parent if sys.platform == "linux" else None,
        )
        os.close(writing)
        with process:
            for event in map(json.loads, events):
                if event["event"] == "job_error":
                    failures.append(event)
                yield event
    if process.returncode:
        raise PhoneloopError(_failure(out, failures, log))


def show_progress(events: Iterable[Event]) -> None:
    """A bar on a terminal, and elsewhere a line for each tenth."""
    layout = "{desc:<11}{bar} {n}/{total_fmt} jobs, {elapsed}"
    with tqdm(desc="starting", bar_format=layout, leave=False, disable=None) as bar:
        tenth = 0
        for event in events:
            match event:
                case {"event": "run_info", "stats": {"total": total}}:
                    bar.total = total
                case {"event": "job_info", "rule_name": rule}:
                    bar.set_description_str(rule)
                case {"event": "progress", "done": done, "total": total}:
                    bar.update(done - bar.n)
                    if bar.disable and 10 * done // total > tenth:
                        tenth = 10 * done // total
                        print(f"{done} of {total} jobs done", file=sys.stderr)


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _failure(out: Path, failures: Sequence[Event], log: Path) -> str:
    """The jobs of a group fail together, so the one that gives a cause comes first."""
    logs = [(event["rule_name"], out / event["log"][0]) for event in failures if event["log"]]
    said = [(rule, path, _text(path)) for rule, path in logs]
    for rule, path, text in sorted(said, key=lambda job: CAUSE not in job[2]):
        if text and not text.rpartition("\n")[2].startswith("Done: "):
            cause = text.partition(CAUSE)[2] or _last_lines(text)
            return f"A {rule} job failed: {cause}\nIts log is {path}"
    if failures:
        rule, message = failures[0]["rule_name"], failures[0]["rule_msg"]
        cause = message or "It was killed, as for want of memory, or its disk is full."
        return f"A {rule} job ended with no message. {cause}\nSnakemake's log is {log}"
    return f"Snakemake failed:\n{_last_lines(_text(log))}\nIts log is {log}"


def _text(path: Path) -> str:
    return path.read_text(errors="replace").strip() if path.is_file() else ""


def _last_lines(text: str) -> str:
    return "\n".join(text.splitlines()[-8:])
