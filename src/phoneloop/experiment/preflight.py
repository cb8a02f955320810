"""Faults that a run meets only in its jobs, and that `check` can find without decoding."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from phoneloop.acoustic import folder
from phoneloop.corpus.utterance import Utterance
from phoneloop.errors import PhoneloopError
from phoneloop.experiment.config import Config
from phoneloop.experiment.config_sections import NonNative
from phoneloop.phonetics.pronounce import Word
from phoneloop.training.coverage import unknown_words
from phoneloop.training.lang import phone_ids
from phoneloop.training.transcripts import Spelling, words_of


def job_faults(config: Config, sets: Mapping[str, Sequence[Utterance]]) -> Iterator[str]:
    """`sets` are named as in `Data.sets`."""
    trials: dict[str, Callable[[], object]] = {}
    for name, new in config.new_recognizers.items():
        spelling = new.spelling
        speech = sets.get(f"recognizer {name}", ())
        trials[f"recognizer {name}"] = partial(_try_training, speech, spelling)
    if options := config.non_native:
        others = {"training", *trials}
        tests = [u for name, own in sets.items() if name not in others for u in own]
        for language, name in options.recognizers.items():
            own = [u for u in tests if u.language == language]
            trials[f"non_native, {language}"] = partial(_try_references, own, config, name)
        if (
            options.correspondence
            and not config.new_recognizers.keys() & options.recognizers.values()
        ):
            trials["non_native"] = partial(_try_correspondence, options)
    for name, trial in trials.items():
        try:
            trial()
        except PhoneloopError as error:
            yield f"{name}: {error}"


def _try_training(utterances: Sequence[Utterance], spelling: Spelling) -> None:
    spoken = zip(utterances, _pronounce(utterances, spelling), strict=True)
    if training := [words for u, words in spoken if u.split not in ("dev", "test")]:
        unknown_words(training)
        phone_ids([word.pronunciations for words in training for word in words])


def _try_references(utterances: Sequence[Utterance], config: Config, recognizer: str) -> None:
    if new := config.new_recognizers.get(recognizer):
        spelling = new.spelling
    else:
        spelling = Spelling(**folder.read_description(folder.find(recognizer)).get("spelling", {}))
    _pronounce(utterances, spelling)


def _try_correspondence(options: NonNative) -> None:
    from phoneloop.acoustic.correspondence import nearest_by_acoustics, overridden
    from phoneloop.acoustic.recognizer import Recognizer

    parts = {label: Recognizer.load(folder.find(r)) for label, r in options.recognizers.items()}
    overridden(nearest_by_acoustics(parts), options.correspondence or "")


def _pronounce(utterances: Sequence[Utterance], spelling: Spelling) -> list[list[Word]]:
    rows = [{"language": u.language, "text": u.text, "phones": u.phones} for u in utterances]
    return words_of(rows, spelling)
