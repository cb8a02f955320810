"""Labels that phoneloop gave, and that nobody has changed. A test on them flatters."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

from phoneloop.corpus.labels import label_key
from phoneloop.corpus.utterance import Utterance

GIVEN = "phoneloop_label"  # a timeline's column that keeps the language as phoneloop gave it
UNKNOWN = "unknown"


def is_own(utterance: Utterance) -> bool:
    given = utterance.other.get(GIVEN) or _best_scored(utterance.other)
    return bool(given) and label_key(given) == label_key(utterance.language)


def _best_scored(cells: Mapping[str, str]) -> str:
    """In a table of `identify`, whose languages' scores follow the probability."""
    scores = {}
    for name, cell in cells.items() if "probability" in cells else ():
        with suppress(ValueError):
            scores[name] = float(cell.replace(",", "."))
    scores.pop("probability", None)
    return max(scores, key=scores.__getitem__, default="")


def strays(utterances: Sequence[Utterance], fewest: int) -> set[str]:
    """The languages that only phoneloop has named, in fewer utterances than `fewest`."""
    counts = Counter(u.language for u in utterances)
    vouched = {u.language for u in utterances if not is_own(u)}
    return {name for name, count in counts.items() if count < fewest and name not in vouched}


def note(name: str, utterances: Sequence[Utterance]) -> str:
    """Empty if the set of this name has none."""
    if not (count := sum(map(is_own, utterances))):
        return ""
    return (
        f"{count} of the {len(utterances)} labels in {name} are phoneloop's own, untouched. A test "
        "on them flatters, as a model tends to agree with itself."
    )
