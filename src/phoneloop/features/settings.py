"""How audio becomes features."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval, MultipleOf

DIMENSION = 39
PERTURBATIONS = (
    *("noise", "channel", "reverb", "slow", "fast", "crop"),
    *("telephone", "codec", "room", "babble", "hum", "clip", "anywhere"),
)
PIECES = "pieces"
# In an augmentation: each segment becomes several of about so many seconds.
CUTS = {PIECES: 4.0, "phrases": 2.0, "scraps": 1.2}


@dataclass(frozen=True)
class Features:
    sample_rate: Annotated[int, Interval(ge=8000, le=48000), MultipleOf(200)] = 8000
    """All audio is resampled to this rate."""
    normalization: Literal["equalize", "standardize", "centre"] = "equalize"
    """Within each segment: histogram equalization, zero mean and unit variance, or zero mean."""
    remove_silence: bool = True
    """Drop silences of more than 0.2 s."""
    segment_seconds: Annotated[float, Interval(ge=3, le=120)] = 30.0
    """Recordings of more than 1.5 times this are cut into segments of about this length."""
