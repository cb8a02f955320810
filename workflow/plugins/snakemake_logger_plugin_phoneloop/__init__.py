"""Sends Snakemake's log events to `phoneloop run`, each as a line of JSON."""

import json
import os
from contextlib import suppress
from logging import LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase

FIELDS = ("event", "rule_name", "rule_msg", "log", "stats", "done", "total")


class LogHandler(LogHandlerBase):
    writes_to_stream = writes_to_file = has_formatter = needs_rulegraph = False
    has_filter = True  # none, so that --quiet holds nothing back

    def __post_init__(self) -> None:
        descriptor = int(os.environ.pop("PHONELOOP_EVENTS"))
        os.set_inheritable(descriptor, False)
        self.pipe = os.fdopen(descriptor, "w", encoding="utf-8")

    def emit(self, record: LogRecord) -> None:
        if hasattr(record, "event"):
            event = {name: getattr(record, name, None) for name in FIELDS}
            with suppress(BrokenPipeError):  # the command has ended, and jobs are being cancelled
                print(json.dumps(event, default=str), file=self.pipe, flush=True)
