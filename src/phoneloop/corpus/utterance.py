"""The one description of speech that every layout turns into."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from phoneloop.errors import PhoneloopError


class Source(NamedTuple):
    """Where an utterance's samples are. Features depend on this alone, never on labels."""

    path: str  # absolute
    start: float | None = None  # seconds
    end: float | None = None
    channel: int | None = None  # from 0; None mixes the channels down
    command: str | None = None  # a `wav.scp` command that the user has allowed


@dataclass(frozen=True, slots=True)
class Utterance:
    """A manifest's row. Labels are text, and empty where the corpus has none."""

    id: str
    source: Source
    language: str = ""
    speaker: str = ""
    dialect: str = ""
    native_language: str = ""
    text: str = ""
    phones: str = ""  # separated by spaces
    split: str = ""  # train, dev or test
    fold: str = ""
    nominal_duration: str = ""  # such as LRE07's 3, 10 and 30
    given_path: str = field(default="", compare=False)  # as the user wrote it
    origin: str = field(default="", compare=False)  # file and line, for messages
    annotation: str = field(default="", compare=False)  # the file whose tier marks it
    other: dict[str, str] = field(default_factory=dict, compare=False)

    def named_speaker(self) -> str:
        """For adaptation per speaker."""
        if not self.speaker:
            raise PhoneloopError(
                f"{self.origin}: no speaker is named, and adaptation is per speaker; "
                "give a manifest with a `speaker` column"
            )
        return self.speaker


def channel_name(channel: int) -> str:
    """A for channel 0, as NIST names the sides of a call."""
    return chr(ord("A") + channel)


def derived_id(name: str, source: Source) -> str:
    """An id for a file of this name, or for a channel or a stretch of it."""
    if source.channel is not None:
        name += f"-{channel_name(source.channel)}"
    if source.start is not None or source.end is not None:
        name += f"@{source.start or 0:.3f}-" + ("" if source.end is None else f"{source.end:.3f}")
    return name.strip()


def by_language(utterances: Iterable[Utterance]) -> dict[str, list[Utterance]]:
    groups = defaultdict(list)
    for utterance in utterances:
        groups[utterance.language].append(utterance)
    return dict(sorted(groups.items()))
