"""Segments of speech, and their samples at any rate."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

FRAMES_A_SECOND = 100
WINDOW_SECONDS = 0.025
MARGIN = 10  # frames of silence kept on each side of speech
LEAST_FRAMES = 10
SHORTEST, LONGEST = 0.9, 1.1  # where a segment is cut, as a share of the length that is asked for
UNCUT = 1.5  # what is no longer than this share stays whole


class Segment(NamedTuple):
    """The speech that is normalized, adapted to and scored together.

    A front end joins the samples of the `spans` end to end, makes a frame every 10 ms of them, and
    keeps the frames `kept`. The others are there as context for the windows and the deltas.
    """

    spans: np.ndarray  # [span, (start, end)], in seconds of the utterance
    kept: np.ndarray  # [frame]: its place among the frames of the gathered samples
    frames: np.ndarray  # [frame]: its place in the utterance, in hundredths of a second


def frame_count(samples: int, rate: int) -> int:
    """The whole windows in so many samples, as Kaldi counts them."""
    return max(0, (samples - int(rate * WINDOW_SECONDS)) // (rate // FRAMES_A_SECOND) + 1)


def gather(
    blocks: Iterable[np.ndarray], rate: int, segments: Iterable[Segment]
) -> Iterator[np.ndarray]:
    """The samples of each segment, from a stream that is read only as far as they reach.

    The spans must be in the order of their starts, and may overlap.
    """
    stream = iter(blocks)
    held: list[tuple[int, np.ndarray]] = []  # blocks, each with the place of its first sample
    reached = 0
    for segment in segments:
        spans = np.rint(segment.spans * rate).astype(int).tolist()
        # Resampling may leave a stream a sample short, which then stays zero.
        samples, at = np.zeros(sum(end - start for start, end in spans), np.float32), 0
        for start, end in spans:
            held = [(first, block) for first, block in held if first + len(block) > start]
            while reached < end and (block := next(stream, None)) is not None:
                if reached + len(block) > start:
                    held.append((reached, block))
                reached += len(block)
            for first, block in held:
                part = block[max(0, start - first) : max(0, end - first)]
                offset = at + max(0, first - start)
                samples[offset : offset + len(part)] = part
            at += end - start
        yield samples
