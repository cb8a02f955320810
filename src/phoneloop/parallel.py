"""Using several cores, with results in the order of their tasks."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from phoneloop.errors import PhoneloopError

Result = TypeVar("Result")
_work: Callable[[int], Any]  # of a forked process


def in_threads(
    function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]], threads: int
) -> Iterator[Result]:
    """For the segments of one long recording: tasks are taken only as threads fall free."""
    if threads == 1:
        yield from (function(*task) for task in tasks)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Result]] = deque()
        for task in tasks:
            running.append(pool.submit(function, *task))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def in_processes(
    function: Callable[[Any], Result], tasks: Sequence[Any], processes: int
) -> Iterator[Result]:
    """For many files, where much of the work holds Python's lock. Forks share the loaded model."""
    context, work = multiprocessing.get_context("fork"), lambda i: function(tasks[i])
    pool = ProcessPoolExecutor(processes, context, _start, (work,))
    try:
        yield from pool.map(
            _run, range(len(tasks)), chunksize=min(8, 1 + len(tasks) // (32 * processes))
        )
    except BrokenProcessPool:
        raise PhoneloopError(
            "A worker process was killed, perhaps for want of memory. Try fewer cores."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(work: Callable[[int], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it with no traceback
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _run(task: int) -> Any:
    return _work(task)
