"""What is wanted of an encoder. It runs no further than that needs."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from phoneloop.encoders.weights import Weights
from phoneloop.errors import PhoneloopError

LONGEST = 29.5  # seconds in one pass: Whisper has positions for 30


@dataclass(frozen=True)
class Taps:
    """Layers count from 1."""

    pooled: tuple[int, ...] = ()
    """The layers whose feed-forward activations are pooled over time."""
    frames: tuple[int, ...] = ()
    """The layers whose outputs are given for each frame, layer-normalized."""
    detector: bool = False
    """Whether Whisper's decoder scores its own languages. That needs every layer."""
    languages: int | None = None
    """The detector scores only this many, the first. By default, all."""
    stand_ins: int = 32
    """The number of frames that stand for Whisper's padding to 30 s. 1500 gives each its own."""
    spacing: Literal["even", "ends"] = "even"
    """Of the stand-ins. `ends` crowds both ends of the padding, which suits small's detector."""
    seconds: float = LONGEST
    """Longer speech is cut into equal passes, as the cost of attention grows with the square."""

    def __post_init__(self) -> None:
        for field in ("pooled", "frames"):  # JSON gives lists
            object.__setattr__(self, field, tuple(getattr(self, field)))

    @classmethod
    def of_format_1(cls, weights: Weights) -> "Taps":
        """What the models and recognizers of format 1 were trained on."""
        return cls(
            pooled=tuple(range(round(weights.layers / 3) + 1, weights.layers + 1)),
            frames=(round(weights.layers * 5 / 6),),
            detector=weights.decoder_layers > 0,
            languages=99,
        )

    @classmethod
    def fast(cls, weights: Weights) -> "Taps":
        """In a deep Whisper, language is clearest just past the middle, and the rest can go."""
        full = cls.of_format_1(weights)
        if not weights.is_whisper:
            return cls(full.pooled)
        short = cls(full.pooled, detector=weights.has_detector, spacing="ends", seconds=8)
        if weights.layers < 12:
            return short
        middle = range(weights.layers // 2, round(0.6 * weights.layers) + 1)
        return replace(short, pooled=tuple(middle), detector=False, stand_ins=8)

    @property
    def is_full(self) -> bool:
        """Whether its passes are those of `of_format_1`."""
        return self.spacing == "even"

    @property
    def passes(self) -> dict[str, Any]:
        """The settings that change what a layer gives."""
        return {"stand_ins": self.stand_ins, "spacing": self.spacing, "seconds": self.seconds}

    def depth(self, weights: Weights) -> int:
        """The number of layers that run."""
        return weights.layers if self.detector else max(self.pooled + self.frames)

    def check(self, weights: Weights) -> None:
        if not (self.pooled or self.frames or self.detector):
            raise ValueError("The taps ask for nothing.")
        if self.stand_ins < 1 or not 0 < self.seconds <= LONGEST:
            raise ValueError(f"A pass needs a stand-in, and lasts {LONGEST} s at most.")
        for layer in self.pooled + self.frames:
            if not 1 <= layer <= weights.layers:
                raise PhoneloopError(
                    f"{weights.name} has no layer {layer}. Choose from 1 to {weights.layers}."
                )
        if self.detector and not (weights.decoder_layers and (self.languages or weights.languages)):
            raise PhoneloopError(
                f"{weights.name} has no detector, which needs a multilingual Whisper with its "
                "decoder. Leave that system out."
            )
