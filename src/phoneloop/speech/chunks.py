"""Speech in chunks so short that each is likely to be in one language."""

from collections.abc import Iterator, Sequence

import numpy as np

from phoneloop.speech.bursts import runs_of
from phoneloop.speech.network import RATE
from phoneloop.speech.neural import FRAMES_A_SCORE, Activity
from phoneloop.speech.segments import (
    FRAMES_A_SECOND,
    LEAST_FRAMES,
    MARGIN,
    WINDOW_SECONDS,
    Segment,
    frame_count,
)

# Lengths are in frames.
LONGEST = 200
PAUSE = 20  # one as long always ends a chunk
SMOOTHING = 5  # scores over which a dip in the odds of speech is measured
# Speech under loud noise: a gap between two stretches, in which the mean log odds stay high.
FAINT, SHORTEST_FAINT, LONGEST_FAINT = -2.3, 80, 800


def chunks(activity: Activity) -> list[Segment]:
    """Cut at pauses, and then where speech is least likely. Neighbours' margins may overlap."""
    count = frame_count(activity.samples, RATE)
    if count < LEAST_FRAMES or not len(activity.stretches):
        return []
    odds = np.repeat(
        np.convolve(activity.log_odds, np.ones(SMOOTHING) / SMOOTHING, "same"), FRAMES_A_SCORE
    )
    starts, ends = np.rint(activity.stretches * FRAMES_A_SECOND).astype(int).T
    is_cut = np.array(
        [_is_pause(odds[end:start]) for end, start in zip(ends, starts[1:], strict=False)], bool
    )
    phrases = zip(starts[np.r_[True, is_cut]], ends[np.r_[is_cut, True]], strict=True)
    return [
        activity.segment(np.arange(max(0, start - MARGIN), min(end + MARGIN, count)))
        for phrase in phrases
        for start, end in _parts(*phrase, odds)
    ]


def activity_of(segments: Sequence[Segment]) -> Activity:
    """For the energy rule, which gives only the frames that it keeps."""
    frames = np.concatenate([segment.frames for segment in segments])
    is_kept = np.bincount(frames) > 0
    log_odds = np.where(is_kept[::FRAMES_A_SCORE], 0.0, 2 * FAINT)
    samples = round(RATE * (frames[-1] / FRAMES_A_SECOND + WINDOW_SECONDS))
    return Activity(runs_of(is_kept) / FRAMES_A_SECOND, log_odds, samples)


def _is_pause(odds: np.ndarray) -> bool:
    is_faint_speech = SHORTEST_FAINT <= len(odds) <= LONGEST_FAINT and odds.mean() > FAINT
    return len(odds) >= PAUSE and not is_faint_speech


def _parts(start: int, end: int, odds: np.ndarray) -> Iterator[tuple[int, int]]:
    shortest = LONGEST // 3
    while end - start > LONGEST:
        low, high = start + shortest, min(start + LONGEST, end - shortest)
        cut = low + int(odds[low : high + 1].argmin())
        yield start, cut
        start = cut
    yield start, end
