"""Running Snakemake, with progress and a plain account of a failure.

Both come from its log events, which the plugin in workflow/plugins sends down a pipe.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from phoneloop.errors import PhoneloopError
from phoneloop.experiment.failure import Event, explain_failure
from phoneloop.experiment.project import PROJECT

PIPE = "PHONELOOP_EVENTS"  # names the descriptor for the plugin
PR_SET_PDEATHSIG = 1


def snakemake(
    out: Path,
    plan: Path,
    options: Sequence[str],
    log: Path,
    prints: bool = False,
    submits: bool = False,
) -> Generator[Event, None, None]:
    """Its events, as they come. It ends when this process does, even by `kill -9`.

    With `prints`, its standard output is ours. If it `submits` jobs, it is interrupted and not
    killed, so that it cancels them; and it gets no signal from the terminal, as a second one would
    cut that short.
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
    failures = {}
    stop = signal.SIGINT if submits else signal.SIGKILL
    with log.open("wb") as file, os.fdopen(reading, encoding="utf-8") as events:
        process = subprocess.Popen(
            [*command, *options],
            cwd=out,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=None if prints else file,
            stderr=file,
            pass_fds=[writing],
            start_new_session=submits,
            preexec_fn=lambda: _end_with_parent(stop),
        )
        os.close(writing)
        try:
            with _exit_on_signals():
                for event in map(json.loads, events):
                    if event["event"] == "job_error":
                        failures[tuple(event["log"][:1])] = event  # its last attempt
                    yield event
        except BaseException:
            events.close()
            with suppress(OSError):  # it may have ended, or the terminal may have gone
                (os.killpg if submits else os.kill)(process.pid, stop)
                if submits:
                    print("Cancelling the run's jobs.", file=sys.stderr)
            raise
        finally:
            process.wait()
    if process.returncode:
        raise PhoneloopError(explain_failure(out, list(failures.values()), log))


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


@contextmanager
def _exit_on_signals() -> Iterator[None]:
    """So that `kill` and a closed terminal unwind the stack, as Ctrl-C does."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGTERM, signal.SIGHUP) if is_main else ()
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def _end_with_parent(stop: signal.Signals) -> None:
    if stop == signal.SIGINT:
        signal.signal(stop, signal.SIG_DFL)  # a script's background commands ignore it
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, stop)
