"""Who a speaker's name stands for. Many corpora, and languages in one, have a speaker `1`."""

import re
from collections.abc import Hashable

from phoneloop.corpus.layouts import SPLITS, absolute
from phoneloop.corpus.utterance import Utterance

# Names that any corpus may use, such as 1, s02 and speaker_3.
SERIAL = re.compile(
    r"(?:[a-z]|sp|spk|spkr|speaker|talker|subject|participant|informant|(?:fe)?male)?[-_ ]?\d{0,3}",
    re.IGNORECASE,
)
SPLIT_WORD = re.compile(rf"(?<![a-z])(?:{'|'.join(SPLITS)})(?![a-z])", re.IGNORECASE)

Speaker = tuple[str, str, str]  # a name, and for a serial one its corpus and language


def speaker_of(utterance: Utterance) -> Speaker:
    """Equal for utterances that are surely by one person, and so may be adapted together.

    A name such as Anna is one person everywhere. A serial name is one person only within a
    language of a corpus. An utterance with no speaker is an error.
    """
    name = utterance.named_speaker()
    if not (SERIAL.fullmatch(name) or name.isdigit()):
        return name, "", ""
    above, own_folder, _ = utterance.source.path.rpartition(f"/{name}/")
    corpus = above if own_folder else listing(utterance) or _folder(utterance.source.path)
    return name, corpus, utterance.language


def scopes(utterance: Utterance) -> list[Hashable]:
    """Where the speaker's name is likely to mean one person, who must stay on one side."""
    if not SERIAL.fullmatch(utterance.speaker):
        return [None]
    table = listing(utterance)
    folders = (_folder(file) for file in (table, utterance.source.path) if file)
    # data/train and data/test are one corpus, but its languages may each count speakers from 1.
    nearby = [(SPLIT_WORD.sub("", folder), utterance.language) for folder in folders]
    return [*nearby, table] if table else [*nearby]


def listing(utterance: Utterance) -> str:
    """The table that has the utterance as a row, if any."""
    return utterance.origin.rpartition(", line ")[0]


def _folder(file: str) -> str:
    return absolute(file).rpartition("/")[0]
