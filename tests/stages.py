"""Running stages in memory, on features or samples that a test has at hand."""

import numpy as np

from phoneloop.acoustic.folder import SHIPPED
from phoneloop.corpus.recording import Recording
from phoneloop.pipeline.decode import Decode
from phoneloop.pipeline.front_ends import FrontEnds
from phoneloop.pipeline.gmm import chain
from phoneloop.pipeline.stage import Batch, Segment
from phoneloop.pipeline.whole import segments_of
from phoneloop.systems.definitions import TABLE_1, Adaptation

ENGLISH = FrontEnds().gmm(SHIPPED / "en", "en")


def values(stage, audio, rate=None):
    """Each segment's frames, and the stage's value."""
    segments = list(segments_of(stage, Recording(audio, rate)))
    return list(zip((s.frames for s in segments), Batch([segments])[stage], strict=True))


def batch_of(*speakers):
    """Each speaker is a list of segments' features for `ENGLISH`."""
    return Batch(
        [[Segment(np.arange(len(x)), {ENGLISH.front_end: x}) for x in own] for own in speakers]
    )


def last_pass(system, **adaptation):
    return chain(Decode(ENGLISH), TABLE_1[system], Adaptation(**adaptation))
