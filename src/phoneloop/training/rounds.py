"""Rounds of EM with Kaldi: align and accumulate on each part in parallel, then update the model."""

import functools
import math
import re
import shutil
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from phoneloop.errors import PhoneloopError
from phoneloop.files import write_bytes
from phoneloop.kaldi.programs import run
from phoneloop.training.parts import Part
from phoneloop.training.schedule import Round

FRAMES_A_GAUSSIAN = 20  # at least, before a state's mixture grows
SILENCE_ID = "1"
ALIGNMENT_OPTIONS = (
    "--transition-scale=1.0",
    "--acoustic-scale=0.1",
    "--self-loop-scale=0.1",
    "--beam=8",
)


class Trainer:
    def __init__(self, parts: Sequence[Part], scratch: Path, threads: int) -> None:
        self._parts, self._scratch, self._threads = parts, scratch, threads
        self.log_likelihoods: list[float] = []  # of a frame, under the model before each round
        self.frames = 0.0  # that the first round took

    def train(self, rounds: Iterable[Round], start: Path, finished: Path) -> None:
        model = shutil.copyfile(start, self._scratch / "model")
        with ThreadPoolExecutor(self._threads) as pool:
            for step in rounds:
                statistics = pool.map(functools.partial(accumulate, step, model), self._parts)
                mean, frames = update(step, model, list(statistics))
                self.log_likelihoods.append(mean + sum(p.jacobian for p in self._parts) / frames)
                self.frames = self.frames or frames
        write_bytes(finished, model.read_bytes())


def accumulate(step: Round, model: Path, part: Part) -> Path:
    """Align, adapt and accumulate as `step` says."""
    if step.alignment != "kept":
        part.alignments = _align(step, model, part)
    if step.fmllr:
        _adapt(model, part)
    out = part.folder / "accumulators"
    if step.model == "alignment":
        tables, posteriors = (part.features, part.raw_features), _posteriors(part.alignments)
        run("gmm-acc-stats-twofeats", model, *tables, "ark,s,cs:-", out, stdin=posteriors)
    else:
        run("gmm-acc-stats-ali", model, part.features, "ark,s,cs:-", out, stdin=part.alignments)
    return out


def update(step: Round, model: Path, statistics: Sequence[Path]) -> tuple[float, float]:
    """Replace the model. Returns the mean log-likelihood under the last one, and the frames."""
    total, counts = run("gmm-sum-accs", "-", *statistics).stdout, model.with_name("occupancies")
    # The three models share their transitions, and the last two their Gaussians too.
    options = [] if step.model == "si" else ["--update-flags=mvw"]
    if step.model == "alignment":
        options.append("--remove-low-count-gaussians=false")
    log = run("gmm-est", *options, f"--write-occs={counts}", model, "-", model, stdin=total).stderr
    if step.gaussians:
        _mix_up(model, counts, step.gaussians)
    found = re.search(rb"like per frame = (\S+) over (\S+) frames", log)
    assert found, "gmm-est always reports the likelihood"
    return float(found[1]), float(found[2])


def _align(step: Round, model: Path, part: Part) -> bytes:
    tables = f"ark:{part.folder}/graphs", part.features, "ark:-"
    if step.alignment == "equal":
        result = run("align-equal-compiled", *tables)
    else:
        beam = f"--retry-beam={part.retry_beam}"
        result = run("gmm-align-compiled", *ALIGNMENT_OPTIONS, beam, model, *tables)
    log = result.stderr.decode(errors="replace")
    counted = re.search(r"Done (\d+)\D+(\d+)", log)
    if counted and int(counted[2]) > int(counted[1]):
        raise PhoneloopError(
            f"Kaldi could align only {counted[1]} transcripts with their audio, and not the other "
            f"{counted[2]}. Check that each text belongs to its recording."
        )
    return result.stdout


def _posteriors(alignments: bytes) -> bytes:
    return run("ali-to-post", "ark:-", "ark:-", stdin=alignments).stdout


def _adapt(model: Path, part: Part) -> None:
    """One transform a speaker, from all but the silence, on top of the one before."""
    weighting = "0.0", SILENCE_ID, model, "ark:-", "ark:-"
    posteriors = run("weight-silence-post", *weighting, stdin=_posteriors(part.alignments)).stdout
    tables = f"--spk2utt=ark:{part.folder}/spk2utt", model, part.features, "ark,s,cs:-", "ark:-"
    transforms = run("gmm-est-fmllr", *tables, stdin=posteriors).stdout
    if part.transforms:
        (part.folder / "before").write_bytes(part.transforms)
        both = "--b-is-affine=true", "ark:-", f"ark:{part.folder}/before", "ark:-"
        transforms = run("compose-transforms", *both, stdin=transforms).stdout
    part.transforms = transforms
    owners, adapted = f"--utt2spk=ark:{part.folder}/utt2spk", f"ark:{part.folder}/adapted"
    log = run(
        "transform-feats", owners, "ark:-", part.raw_features, adapted, stdin=transforms
    ).stderr
    found = re.search(rb"Overall average logdet is (\S+) over (\S+) frames", log)
    assert found, "transform-feats always reports it"
    part.jacobian = float(found[1]) * float(found[2])


def _mix_up(model: Path, counts: Path, gaussians: int) -> None:
    """Grow each state's mixture to `gaussians`, or as far as its data allows, and no further."""
    occupancies = run("copy-vector", "--binary=false", counts, "-").stdout.strip(b" []\n").split()
    allowed = (math.ceil(float(frames) / FRAMES_A_GAUSSIAN) - 1 for frames in occupancies)
    target = sum(max(1, min(gaussians, most)) for most in allowed)
    options = f"--mix-up={target}", "--power=0", f"--min-count={FRAMES_A_GAUSSIAN}"
    run("gmm-mixup", *options, model, counts, model)
