"""Training a diagonal UBM and an i-vector extractor with Kaldi's programs, as egs/lre07 does."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from phoneloop.acoustic.ivector import LEAST_POSTERIOR, SELECTED
from phoneloop.errors import PhoneloopError
from phoneloop.files import StrPath, atomic
from phoneloop.kaldi.archives import pack
from phoneloop.kaldi.programs import run

UBM_ROUNDS = 20
FRAMES_A_GAUSSIAN, LEAST_FRAMES_A_GAUSSIAN = 300, 20


def train_ubm(segments: Iterable[np.ndarray], count: int, gaussians: int, out: StrPath) -> None:
    """On frames at even steps in each of these `count` segments."""
    each = math.ceil(FRAMES_A_GAUSSIAN * gaussians / max(1, count))
    frames = [features[:: max(1, len(features) // each)].copy() for features in segments]
    if (total := sum(map(len, frames))) < LEAST_FRAMES_A_GAUSSIAN * gaussians:
        raise PhoneloopError(
            f"{total} frames of speech are too few for a UBM of {gaussians} Gaussians. "
            "Add speech, or lower ivector.gaussians."
        )
    options = [f"--num-gauss={gaussians}", f"--num-gauss-init={gaussians // 2}"]
    options += [f"--num-iters={UBM_ROUNDS}", f"--num-frames={total}", "--num-threads=1"]
    archive = pack([("frames", np.concatenate(frames))])
    with atomic(out) as partial:
        run("gmm-global-init-from-feats", *options, "ark:-", partial, stdin=archive)


def start_extractor(ubm: StrPath, dimension: int, out: StrPath) -> None:
    full = run("gmm-global-to-fgmm", ubm, "-").stdout
    options = f"--ivector-dim={dimension}", "--use-weights=false"
    with atomic(out) as partial:
        run("ivector-extractor-init", *options, "-", partial, stdin=full)


def write_features(segments: Iterable[np.ndarray], out: StrPath) -> None:
    with atomic(out) as partial, partial.open("wb") as file:
        file.writelines(pack([(f"{i:09}", features)]) for i, features in enumerate(segments))


def write_posteriors(ubm: StrPath, features: StrPath, out: StrPath) -> None:
    options = f"--n={SELECTED}", f"--min-post={LEAST_POSTERIOR}"
    with atomic(out) as partial:
        run("gmm-global-get-post", *options, ubm, f"ark:{features}", f"ark:{partial}")


def accumulate(extractor: StrPath, features: StrPath, posteriors: StrPath, out: StrPath) -> None:
    tables = f"ark:{features}", f"ark,s,cs:{posteriors}"
    with atomic(out) as partial:
        run("ivector-extractor-acc-stats", "--compute-auxf=false", extractor, *tables, partial)


def update(extractor: StrPath, statistics: Sequence[StrPath], out: StrPath) -> None:
    with atomic(out) as partial, TemporaryDirectory(dir=Path(statistics[0]).parent) as scratch:
        run("ivector-extractor-sum-accs", *statistics, total := f"{scratch}/total")
        run("ivector-extractor-est", "--num-threads=1", extractor, total, partial)
