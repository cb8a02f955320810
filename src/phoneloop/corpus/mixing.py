"""From blocks of any sample type, shaped (channels, time), to mono with full scale at 1."""

from collections.abc import Iterable, Iterator

import numpy as np

MAX_PEAK = 16.0  # lossy codecs overshoot full scale, but not by this much
INVERTED = -0.5  # the correlation with the first channel below which another is turned over


def mix(blocks: Iterable[np.ndarray], bits: int | None = None) -> Iterator[np.ndarray]:
    """The mean of the channels, as float32. Integers span `bits`, or else their type's range."""
    scatter = np.zeros((0, 0))
    for block in blocks:
        samples = _scaled(block, bits)
        if len(samples) == 1:
            yield samples[0]
            continue
        # A miswired channel would cancel the speech. All that was heard so far decides.
        centred = samples - samples.mean(axis=1, keepdims=True)
        scatter = np.einsum("it,jt->ij", centred, centred) + (
            scatter if len(scatter) == len(samples) else 0.0
        )
        levels = np.sqrt(scatter.diagonal())
        samples[scatter[0] < INVERTED * levels[0] * levels] *= -1
        yield sum(samples[1:], samples[0]) / len(samples)


def bits_in_use(samples: np.ndarray) -> int | None:
    """The width of integer audio that may be in a wider type, as 16-bit values are in a list."""
    if samples.dtype.kind != "i" or samples.dtype.itemsize <= 2:
        return None
    peak = max(int(samples.max()), -int(samples.min()))
    if peak <= 1 << 15:
        return 16
    if peak <= 1 << 23 and (samples & 0xFF).any():  # else it is quiet, and padded to 32 bits
        return 24
    return 32 if peak <= 1 << 31 else None


def _scaled(block: np.ndarray, bits: int | None) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):
        samples = block.astype(np.float32, order="C")
    if block.dtype.kind != "f":
        samples *= 2.0 ** (1 - (bits or 8 * block.dtype.itemsize))
        return samples - 1 if block.dtype.kind == "u" else samples
    peak = np.abs(samples).max()
    if not np.isfinite(peak):
        raise ValueError("some samples are NaN or infinite; export the audio again")
    if peak > MAX_PEAK:
        raise ValueError(f"floating-point samples reach {peak:g}; scale them to [-1, 1]")
    return samples
