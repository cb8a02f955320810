"""The names of the tiers that phoneloop writes, such as `phoneloop-words (channel B)`."""

import re
from collections.abc import Collection, Sequence
from itertools import count
from typing import Literal, NamedTuple

from phoneloop.corpus.utterance import channel_name

Role = Literal["language", "speaker", "text", "phones", "ignore"]  # that a user may give a tier
PROBABILITY = "probability"  # of a timeline, with labels such as "de 0.97"
PREFIX = re.compile(r"^phoneloop(\d*)-")
QUALIFIED = re.compile(r"(.*?)(?: \(channel ([A-Z])\))?(?: \(overlap (\d+)\))?", re.DOTALL)


class TierName(NamedTuple):
    plain: str
    round: int  # 0 with no prefix, 1 for `phoneloop-`, 2 for `phoneloop2-`
    channel: int | None


def qualified(name: str, channel: int | None, lane: int) -> str:
    if channel is not None:
        name += f" (channel {channel_name(channel)})"
    return name if lane == 1 else f"{name} (overlap {lane})"


def apart(names: Sequence[str], taken: Collection[str], always: bool) -> list[str]:
    """The names, all with the first prefix that keeps them apart from those taken."""
    plain = [PREFIX.sub("", name) for name in names]
    prefixes = ({0: "", 1: "phoneloop-"}.get(n, f"phoneloop{n}-") for n in count(int(always)))
    choices = ([prefix + name for name in plain] for prefix in prefixes)
    return next(own for own in choices if {*own}.isdisjoint(taken))


def parse(name: str) -> TierName:
    prefix, parts = PREFIX.match(name), QUALIFIED.fullmatch(PREFIX.sub("", name))
    assert parts
    channel = ord(parts[2]) - ord("A") if parts[2] else None
    return TierName(parts[1], int(prefix[1] or 1) if prefix else 0, channel)
