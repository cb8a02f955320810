"""identify and transcribe, as commands and from Python, on small and large inputs.

Each line gives its own baseline: what the same machine needs for the least that could be done.
The parts are small, large and cores. Only cores takes elapsed time, and needs an idle machine.
"""

import sys
from pathlib import Path

import numpy as np
from common import (
    CORPORA,
    PHONELOOP,
    Cost,
    best,
    call,
    clips,
    describe_machine,
    process,
    row,
    scratch,
    stock_lattices,
    write_audio,
)

import phoneloop
from phoneloop.acoustic.folder import SHIPPED
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.kaldi.programs import locate

RATE = 16000
FLOOR = """
import av, numba, numpy
print(numba.njit(cache=True)(lambda x: x.sum())(numpy.ones(3)))
"""
DECODE_ONLY = """
import pathlib, sys, av
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    with av.open(str(path)) as file:
        for _ in file.decode(audio=0): pass
"""


def line(case: str, ours: Cost, baseline: str, theirs: Cost, clock: str = "cpu") -> None:
    mine, other = getattr(ours, clock), getattr(theirs, clock)
    row(case, clock, mine, round(ours.peak), baseline, other, mine / max(other, 0.01))  # a tick


def stock_from_audio(folder: Path) -> Cost:
    paths = sorted((folder / "half hour").iterdir())
    (folder / "wav.scp").write_text("".join(f"u{i} {path}\n" for i, path in enumerate(paths)))
    steps = [
        [
            "compute-mfcc-feats",
            "--dither=0",
            "--sample-frequency=8000",
            "scp:wav.scp",
            "ark:mfcc.ark",
        ],
        ["add-deltas", "ark:mfcc.ark", "ark:deltas.ark"],
        [
            "apply-cmvn-sliding",
            "--norm-vars=true",
            "--center=true",
            "ark:deltas.ark",
            "ark:feats.ark",
        ],
    ]
    costs = [process(locate(name), *rest, one_core=True, cwd=folder) for name, *rest in steps]
    return sum(costs, stock_lattices(Recognizer.load(SHIPPED / "en"), folder))


def starts(folder: Path, model: Path, speech: list[np.ndarray]) -> None:
    short = write_audio(folder / "short.wav", [speech[3][: 3 * RATE]], RATE)
    (folder / "floor.py").write_text(FLOOR)
    python = best(lambda: process(sys.executable, "-c", "pass"), 5)
    line("--help", best(lambda: process(PHONELOOP, "--help"), 5), "Python alone", python)
    floor = best(lambda: process(sys.executable, folder / "floor.py"), 5)
    for command in ("identify", "transcribe"):
        ours = best(lambda command=command: process(PHONELOOP, command, model, short), 5)
        line(f"{command}, one file of 3 s", ours, "imports and one Numba call", floor)


def half_hour(folder: Path, model: Path) -> None:
    identify = PHONELOOP, "identify", model, folder / "half hour"
    one, kaldi = best(lambda: process(*identify, one_core=True)), stock_from_audio(folder)
    line("identify, 30 min of WAV", one, "stock Kaldi to lattice posteriors", kaldi)
    loaded, files = phoneloop.load(model), phoneloop.find_audio(folder / "half hour")
    warm = best(lambda: call(lambda: [loaded.identify(file.source) for file in files]))
    line("the same from Python, loaded", warm, "stock Kaldi to lattice posteriors", kaldi)
    phones = call(lambda: [loaded.transcribe(file.source) for file in files])
    line("transcribe from Python", phones, "stock Kaldi to lattice posteriors", kaldi)


def large_inputs(folder: Path, model: Path, speech: list[np.ndarray]) -> None:
    joined = np.concatenate(speech)
    middles = [x[len(x) // 2 - 3 * RATE // 2 :][: 3 * RATE] for x in speech if len(x) > 3 * RATE]
    for suffix in ("wav", "mp3", "opus"):
        many, long = folder / f"2,000 {suffix} files", folder / f"one hour of {suffix}"
        distinct = [write_audio(many / f"{i}.{suffix}", [x], RATE) for i, x in enumerate(middles)]
        for i in range(len(distinct), 2000):
            (many / f"{i}.{suffix}").hardlink_to(distinct[i % len(distinct)])
        write_audio(long / f"long.{suffix}", [joined[: 600 * RATE]] * 6, RATE)
        for inputs in (many, long):
            decoding = process(sys.executable, "-c", DECODE_ONLY, inputs, one_core=True)
            one = process(PHONELOOP, "identify", model, inputs, one_core=True)
            line(f"identify, {inputs.name}", one, "decoding the audio alone", decoding)
            if suffix == "wav":
                phones = process(PHONELOOP, "transcribe", model, inputs, one_core=True)
                line(f"transcribe, {inputs.name}", phones, "decoding the audio alone", decoding)
    write_audio(folder / "ten" / "hours.wav", [joined[: 600 * RATE]] * 60, RATE)
    hour, ten = (
        process(PHONELOOP, "identify", model, folder / name, one_core=True)
        for name in ("one hour of wav", "ten")
    )
    line("identify, ten hours of wav", ten, "one hour", hour)


def two_cores(folder: Path, model: Path) -> None:
    for inputs in (folder / "half hour", *folder.glob("2,000 *"), *folder.glob("one hour *")):
        one, two = (process(PHONELOOP, "identify", model, inputs, "--cores", n) for n in (1, 2))
        line(f"identify, {inputs.name}, two cores", two, "one core", one, "wall")
    loaded, files = phoneloop.load(model), phoneloop.find_audio(folder / "half hour")
    one, two = (
        best(lambda n=n: call(lambda: list(loaded.identify_all(files, cores=n)))) for n in (1, 2)
    )
    line("half hour from Python, two cores", two, "one core", one, "wall")


def main(*parts: str) -> None:
    describe_machine()
    row("case", "clock", "seconds", "peak_mib", "baseline", "its_seconds", "ratio")
    with scratch() as folder:
        process(
            PHONELOOP,
            "train",
            CORPORA / "commonvoice-extra",
            "--recognizer",
            "en",
            "--out",
            folder / "run",
        )
        model, speech = folder / "run" / "model", clips(600, RATE)
        for i, clip in enumerate(clips(1800, 8000)):
            write_audio(folder / "half hour" / f"{i}.wav", [clip], 8000)
        if "small" in parts:
            starts(folder, model, speech)
            half_hour(folder, model)
        if "large" in parts:
            large_inputs(folder, model, speech)
        if "cores" in parts:
            two_cores(folder, model)


if __name__ == "__main__":
    main(*sys.argv[1:] or ("small", "large", "cores"))
