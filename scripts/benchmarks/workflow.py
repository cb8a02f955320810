"""`train` on commonvoice-14: the whole run, its jobs' own work, and a rerun with nothing to do."""

import re
from pathlib import Path

from common import CORPORA, PHONELOOP, describe_machine, process, row, scratch

CORES = 2


def work_by_rule(out: Path) -> dict[str, list[tuple[float, float]]]:
    """When each job began and ended its own work, once Python had started and imported it."""
    spans: dict[str, list[tuple[float, float]]] = {}
    for log in (out / "logs").rglob("*.log"):
        if found := re.search(r"^Done: (\w+) took ([\d.]+) s", log.read_text(), re.M):
            end = log.stat().st_mtime
            spans.setdefault(found[1], []).append((end - float(found[2]), end))
    return spans


def overhead(out: Path, wall: float) -> float:
    """The share of the run in which no job was at work: planning, scheduling and imports."""
    busy = reached = 0.0
    for start, end in sorted(span for spans in work_by_rule(out).values() for span in spans):
        busy, reached = busy + max(0, end - max(start, reached)), max(reached, end)
    return 1 - busy / wall


def main() -> None:
    describe_machine()
    row("case", "wall_seconds", "cpu_seconds", "peak_mib", "share_with_no_job_at_work")
    for name, options in {
        "train --encoder none": ["--encoder", "none"],
        "train --recognizer en": ["--recognizer", "en"],
    }.items():
        with scratch() as out:
            command = PHONELOOP, "train", CORPORA / "commonvoice-14", "--out", out, "--cores", CORES
            cost = process(*command, *options)
            row(name, cost.wall, cost.cpu, round(cost.peak), overhead(out, cost.wall))
            for rule, spans in work_by_rule(out).items():
                row(f"  {len(spans)} {rule} jobs", sum(end - start for start, end in spans))
            again = process(*command, *options)
            row("  again, with nothing to do", again.wall, again.cpu, round(again.peak))


if __name__ == "__main__":
    main()
