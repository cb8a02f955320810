"""Whether the pronunciations of a recognizer's training words are enough to train on."""

from collections import Counter
from collections.abc import Sequence

from phoneloop.errors import PhoneloopError
from phoneloop.phonetics.pronounce import Word

MOST_UNKNOWN = 0.5  # of the words


def unknown_words(spoken: Sequence[Sequence[Word]]) -> Counter[str]:
    """The words of these transcripts that have no pronunciation. Too many are an error."""
    unknown = Counter(word.text for words in spoken for word in words if not word.pronunciations)
    if unknown.total() >= MOST_UNKNOWN * sum(map(len, spoken)):
        examples = ", ".join(word for word, _ in unknown.most_common(5))
        raise PhoneloopError(
            f"Most words have no pronunciation ({examples}). Check the lexicon or the voice."
        )
    return unknown
