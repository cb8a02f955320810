"""Recognizer training and SAT on two cores, beside the same Kaldi steps on one."""

import sys

from common import CORPORA, PHONELOOP, describe_machine, process, row, scratch

from phoneloop.files import write_json


def main(corpus: str = "mandarin") -> None:
    describe_machine()
    row("case", "wall_seconds", "cpu_seconds")
    with scratch() as folder:
        new = {"new_recognizers": {"new": {"data": str(CORPORA / corpus)}}}
        write_json(folder / "config.yaml", new)
        run = PHONELOOP, "run", folder / "config.yaml", "--out", folder / "out", "--cores"
        row(
            "features and lexicon", *process(*run, 2, "--", "--until", "features", "lang")[:2][::-1]
        )
        for cores in (2, 1):
            cost = process(*run, cores, "--", "--until", "sat", "--forcerun", "mono", "sat")
            row(f"both models on {cores} core(s)", cost.wall, cost.cpu)


if __name__ == "__main__":
    main(*sys.argv[1:])
