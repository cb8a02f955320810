"""What each level of a corpus's folders stands for: a split, a language, a session or a speaker."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from phoneloop.corpus.labels import label_key
from phoneloop.corpus.layouts import SPLITS

# Folders that only group files. The second line is from cameras' memory cards.
PLAIN = re.compile(
    r"audios?|videos?|clips|wavs?|mp3|flac|recordings|data"
    r"|private|avchd|bdmv|stream|dcim|m4root|video_ts",
    re.IGNORECASE,
)
SPLIT = re.compile(rf"({'|'.join(SPLITS)})(?:[-_ ]?(?:set|data|split|clean|other))?")
SPEAKER = re.compile(r"(?:speaker|spkr?|talker|participant|consultant|informant)(?![a-z]).*")
# Occasions, tasks and sexes, which several speakers may share.
SESSION = re.compile(
    r"(?:session|sitzung|interview|recording|elicitation|story|stories|narrative|conversation"
    r"|word ?list|reading|spontaneous|male|female)s?(?![a-z]).*"
    r"|(?:sess?|day|week|tape|rec|take|visit|trip|part|chapter|dis[ck]|cd|side|batch|task) ?\d.*"
    r"|(?:19|20)\d\d[-_.][01]\d(?!\d).*|(?:19|20)\d\d[01]\d[0-3]\d(?!\d).*"
    r"|\d\d?[-_.]\d\d?[-_.](?:19|20)\d\d(?!\d).*"
)


class Place(NamedTuple):
    """What a folder's path says of the recordings in it."""

    split: str = ""
    language: str = ""
    speaker: str = ""
    is_session: bool = False  # no folder names a person, so the session stands in for one
    fault: str = ""  # why the split is unclear
    doubt: str = ""  # why the speaker is unclear


def read_levels(root: Path, folders: Iterable[Path]) -> dict[Path, Place]:
    """The place of each of these folders, which lie under the root."""
    names = {
        folder: [n.strip() for n in folder.relative_to(root).parts if not PLAIN.fullmatch(n)]
        for folder in folders
    }
    splits_at = defaultdict(set)
    for own in names.values():
        for depth, name in enumerate(own):
            splits_at[depth].add(_split(name))

    places, candidates = {}, {}
    for folder, own in names.items():
        splits, rest = [], []
        for depth, name in enumerate(own):
            # With no train or test beside them, `val` is a language and `Dev` a person.
            is_name = _split(name) == "dev" and splits_at[depth] == {"dev", ""}
            if _split(name) and not is_name:
                splits.append(_split(name))
            else:
                rest.append(name)
        language, *below = rest or [""]
        people = [name for name in below if not SESSION.fullmatch(label_key(name))]
        people = [name for name in people if SPEAKER.fullmatch(label_key(name))][:1] or people
        fault = ""
        if len(set(splits)) > 1:
            fault = f"{folder}: it is in both {splits[0]} and {splits[-1]}; rename one folder"
        speaker = (people or below or [""])[0]
        places[folder] = Place("".join(splits[:1]), language, speaker, not people, fault)
        candidates[folder] = people
    return _with_doubts(places, candidates)


def _split(name: str) -> str:
    return SPLITS[match[1]] if (match := SPLIT.fullmatch(name.lower())) else ""


def _with_doubts(places: dict[Path, Place], candidates: dict[Path, list[str]]) -> dict[Path, Place]:
    """The upper level is safe as the speaker, unless a name recurs under two of its folders."""
    homes: dict[tuple[str, str], dict[str, Path]] = defaultdict(dict)
    for folder, place in places.items():
        for name in candidates[folder]:
            key = label_key(place.language), label_key(name)
            homes[key].setdefault(label_key(place.speaker), folder)
    for folder, place in places.items():
        for name in candidates[folder][1:]:
            first, *others = homes[label_key(place.language), label_key(name)].values()
            if others:
                doubt = (
                    f"{first}: {name!r} is also in {others[0]}, so the folders may be "
                    "LANGUAGE/SESSION/SPEAKER or LANGUAGE/SPEAKER/SESSION; start the names of "
                    "the sessions' folders with `session `, or give a manifest"
                )
                places[folder] = place._replace(doubt=doubt)
    return places
