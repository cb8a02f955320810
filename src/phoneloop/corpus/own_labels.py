"""Labels that phoneloop gave, and that nobody has changed. A test on them flatters."""

from collections import Counter
from collections.abc import Sequence

from phoneloop.corpus.labels import label_key
from phoneloop.corpus.utterance import Utterance

GIVEN = "phoneloop_label"  # a timeline's column that keeps the language as phoneloop gave it
UNKNOWN = "unknown"


def is_own(utterance: Utterance) -> bool:
    given = utterance.other.get(GIVEN)
    return bool(given) and label_key(given or "") == label_key(utterance.language)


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
