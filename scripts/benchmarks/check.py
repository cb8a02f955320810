"""Time `phoneloop check` on many files, beside a bare loop that decodes each with PyAV.

The files are WAV of one length, the worst case for the search for copies. Each is 3 s of noise in
bursts, which is decoded as speech would be, and one in a thousand is a quieter copy.
"""

import resource
import subprocess
import sys
import tempfile
import time
import wave
from pathlib import Path

import click
import numpy as np

from phoneloop.tables import format_table, write_table

COPIES = 1000  # one file in so many
CHECK = "from phoneloop.cli import main; main()"
BARE = """
import av, pathlib, sys
for file in pathlib.Path(sys.argv[1]).glob("*/*.wav"):
    with av.open(str(file)) as container:
        list(container.decode())
"""


def make_corpus(folder: Path, files: int) -> Path:
    random = np.random.default_rng(0)
    bursts = np.sin(np.linspace(0, 20, 3 * 8000)) ** 2
    rows, samples = [], bursts
    for index in range(files):
        speaker = index // 100
        path = folder / f"voice{speaker}" / f"{index}.wav"
        path.parent.mkdir(exist_ok=True)
        is_copy = index % COPIES == 1
        samples = samples / 2 if is_copy else bursts * random.integers(-3000, 3000, len(bursts))
        with wave.open(str(path), "wb") as wav:
            wav.setparams((1, 2, 8000, 0, "NONE", ""))
            wav.writeframes(samples.astype("<i2").tobytes())
        split = "test" if speaker % 5 == 4 else "train"
        rows.append(
            (path.relative_to(folder), f"language{index // 2 % 14}", path.parent.name, split)
        )
    write_table(folder / "manifest.tsv", ("path", "language", "speaker", "split"), rows)
    return folder / "manifest.tsv"


def measure(program: str, *arguments: str | Path) -> tuple[float, float, str]:
    """A whole Python process's seconds on the clock and on the CPU, and its messages."""

    def now() -> np.ndarray:
        return np.array(
            [time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])]
        )

    before = now()
    command = [sys.executable, "-c", program, *arguments]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    wall, cpu = now() - before
    return wall, cpu, said


@click.command(help=__doc__)
@click.option("--files", default=100_000, show_default=True)
def main(files: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        manifest = make_corpus(Path(folder), files)
        *bare, _ = measure(BARE, folder)
        *check, said = measure(CHECK, "check", manifest)
    ratio = np.divide(check, bare)
    rows = {"decoding loop": bare, "phoneloop check": check, "ratio": ratio}
    cells = [(name, f"{wall:.2f}", f"{cpu:.2f}") for name, (wall, cpu) in rows.items()]
    click.echo(format_table(("program", "seconds", "cpu_seconds"), cells), nl=False)
    if said.count("is a copy of") != len(range(1, files, COPIES)):
        sys.exit("check did not find exactly the copies that were planted")
    if ratio[1] > 2:
        sys.exit("check takes more than twice as long as the bare loop")


if __name__ == "__main__":
    main()
