"""A run's corpora: read, checked, and sorted into training speech, folds and tests."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from phoneloop.corpus import own_labels
from phoneloop.corpus.folds import MIN_FOLDS, assign_folds, split_long
from phoneloop.corpus.labels import label_key, unify_labels
from phoneloop.corpus.read import find_audio
from phoneloop.corpus.speakers import Speaker, speaker_of
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.errors import PhoneloopError
from phoneloop.experiment.config import Config
from phoneloop.experiment.inspection import Inspector
from phoneloop.experiment.plan_world import world_languages
from phoneloop.files import digest
from phoneloop.model.api import Model
from phoneloop.steps.report import FOLDS

Corpora = Mapping[str, list[Utterance]]  # by path


class Item(NamedTuple):
    utterance: Utterance
    key: str  # names its audio, as that is now
    seconds: float
    fault: str  # why it is left out, if it is
    group: str  # items of a group are adapted together
    sha256: str  # of its whole file; empty if that cannot be read, or a dry run has not read it
    transcribed: bool = False  # and so used whole, if no speech is found in it


@dataclass
class Data:
    training: list[Item] = field(default_factory=list)  # each with a fold
    tests: dict[str, list[Item]] = field(default_factory=dict)  # FOLDS, if there, is `training`
    transcribed: dict[str, list[Item]] = field(default_factory=dict)  # for each new recognizer
    archive: list[Item] = field(default_factory=list)  # to be labelled
    notes: list[str] = field(default_factory=list)

    def sets(self) -> dict[str, list[Item]]:
        recognizers = {f"recognizer {name}": items for name, items in self.transcribed.items()}
        tests = {name: items for name, items in self.tests.items() if name != FOLDS}
        sets = {"training": self.training, "archive": self.archive} | tests | recognizers
        return {name: items for name, items in sets.items() if items}

    def trials(self) -> dict[str, Any]:
        """All that a back end may know: no test label is in it."""
        rows = [
            [u.fold, u.language, u.dialect, u.speaker, u.id, key]
            for u, key, _, fault, *_ in self.training
            if not fault
        ]
        tested = {item.key for name, items in self.tests.items() for item in items if name != FOLDS}
        return {
            "training": sorted(rows),
            "tests": sorted(tested),
            "cross_validate": FOLDS in self.tests,
        }


def load_data(config: Config, inspector: Inspector) -> Data:
    """The inspector keeps the faults. With any, there are no folds."""
    data, corpora = Data(), _read_corpora(config, inspector)
    for name, new in config.new_recognizers.items():
        utterances = _chosen(_gathered(new.data, corpora), new.languages)
        said = [u for u in utterances if u.text or u.phones]
        if new.neural and 0 < len(said) < len(utterances):  # as in a tape that is partly done
            data.notes.append(f"Left out, with no transcript: {len(utterances) - len(said)}.")
            utterances = said
        training, tests = _by_split(utterances)
        inspector.check(training, tests, need=("text",))
        data.transcribed[name] = items_of(utterances, inspector)
    if config.train:
        _load_languages(config, corpora, inspector, data)
        _keep_recognizers_apart(config, inspector, data)
    if config.label:
        per_speaker = Model(config.label.model).pipeline.per_speaker
        given = config.label.data
        found = {
            path: find_audio([path], config.allow_commands, tiers=config.tiers) for path in given
        }
        utterances = unify_labels(_joined(found))
        inspector.check([], {"archive": utterances})
        data.archive = items_of(utterances, inspector, per_speaker)
    _mark_transcribed(config, data)
    return data


def _mark_transcribed(config: Config, data: Data) -> None:
    """Audio whose transcript any job takes is speech for all of them."""
    tests = [items for name, items in data.tests.items() if config.non_native and name != FOLDS]
    taken = (item.utterance for items in [*data.transcribed.values(), *tests] for item in items)
    known = {u.source for u in taken if u.text or u.phones}
    for items in data.sets().values():
        for i, item in enumerate(items):
            if item.utterance.source in known:
                items[i] = item._replace(key=digest(item.key, "transcribed"), transcribed=True)


def _load_languages(config: Config, corpora: Corpora, inspector: Inspector, data: Data) -> None:
    labelled = _chosen(_gathered(config.train, corpora), config.languages)
    if absent := sorted({*config.languages} - {u.language for u in labelled}):
        inspector.errors.append(f"languages: train has no {absent[0]!r}; correct or remove it")
    if strays := own_labels.strays(labelled, MIN_FOLDS):
        labelled = [u for u in labelled if u.language not in strays] or labelled
        names = ", ".join(sorted(strays))
        data.notes.append(f"Left out, as only phoneloop has named them, and seldom: {names}.")
    training, tests = (labelled, {}) if config.train_on_all_splits else _by_split(labelled)
    if not training:
        raise PhoneloopError(
            f"{labelled[0].origin}: all rows are dev or test. Give some the split train."
        )
    cross_validate = not tests or any(u.fold for u in training)
    for path in config.test:
        utterances = _chosen(_gathered([path], corpora), config.languages)
        name = _unused(_name(path), {FOLDS, "training", "archive", *tests})
        _, splits = _by_split(utterances)
        tests[name] = splits.get("test", utterances)
        if splits.keys() == {"dev", "test"}:
            tests[_unused(f"{name}-dev", tests)] = splits["dev"]
        if any(u.split == "train" for u in utterances) and "test" in splits:
            data.notes.append(f"The train split of {name} is not scored.")
    sets = {"training": training} | tests
    data.notes += filter(None, map(own_labels.note, sets, sets.values()))
    candidates = world_languages() if config.add_world else []
    if candidates and (new := sorted({u.language for u in training} - {*candidates})):
        data.notes.append(f"Added to the {len(candidates)} languages of world: {', '.join(new)}.")
    inspector.check(training, tests, ("language",), config.open_set, candidates)
    if not inspector.errors:
        usable = [u for u in training if u.source not in inspector.unusable]
        usable = inspector.divided(usable, split_long(usable, inspector.seconds))
        folds = assign_folds(usable, copies=inspector.copies)
        if folds.note and cross_validate:
            data.notes.append(folds.note)
        unusable = [u for u in training if u.source in inspector.unusable]
        training = [replace(u, fold=folds.of[u.id]) for u in usable] + unusable
    per_speaker = config.adaptation.per == "speaker"
    data.training = items_of(training, inspector, per_speaker)
    data.tests = {FOLDS: data.training} if cross_validate else {}
    data.tests |= {name: items_of(test, inspector, per_speaker) for name, test in tests.items()}


def _keep_recognizers_apart(config: Config, inspector: Inspector, data: Data) -> None:
    """No figure may come from speech that a new recognizer has trained on.

    The back end's training speech is such a test only where its folds are scored.
    """
    tests = {name: [item.utterance for item in items] for name, items in data.tests.items()}
    folds = tests.pop(FOLDS, [])
    used = {*config.recognizers, *config.non_native_parts}
    if used.intersection(config.neural):  # their network has heard the speech of all
        used.update(config.neural)
    for name, items in data.transcribed.items():
        training, _ = _by_split([item.utterance for item in items])
        heard = {f"the training speech of recognizer {name!r}": training}
        for test, utterances in tests.items():
            inspector.add(inspector.leaks(heard | {f"test set {test!r}": utterances}))
        if name not in used or FOLDS not in data.tests:
            continue
        found = inspector.leaks(heard | {"the folds that are tested": folds})
        if not found.errors:
            inspector.add(found)
        elif tests:
            del data.tests[FOLDS]
            inspector.warnings.insert(
                0, f"The folds are not scored, as recognizer {name} has heard them."
            )
        else:
            inspector.errors.append(
                f"Recognizer {name!r} trains on speech that the folds test, which would flatter "
                "the results. Train it on other speakers, or give a test set, which is then "
                f"scored in place of the folds. The first case is {found.errors[0]}"
            )


def _read_corpora(config: Config, inspector: Inspector) -> Corpora:
    """Each corpus once, with one spelling of each speaker and language across them all."""
    recognizers = config.new_recognizers.values()
    paths = [*(path for new in recognizers for path in new.data), *config.train, *config.test]
    transcribed = {path for new in recognizers for path in new.data}
    corpora = {
        path: inspector.read(
            path,
            config.allow_commands,
            tiers=config.tiers,
            units="speech" if config.non_native or path in transcribed else "timeline",
        )
        for path in dict.fromkeys(paths)
    }
    # The configuration's spelling of a language wins, and then training's. A test's never does.
    training = unify_labels(u for path in config.train for u in corpora[path])
    voiced = (language for new in recognizers for language in new.voices)
    preferred = [*{u.language for u in training}, *voiced, *config.languages]
    preferred += world_languages() if config.add_world else []
    spelling = {label_key(language): language for language in preferred}
    unified = unify_labels(chain(*corpora.values()))
    names = {name: spelling.get(label_key(name), name) for name in {u.language for u in unified}}
    respelt = (
        u if names[u.language] == u.language else replace(u, language=names[u.language])
        for u in unified
    )
    return {path: list(islice(respelt, len(own))) for path, own in corpora.items()}


def _gathered(paths: Sequence[str], corpora: Corpora) -> list[Utterance]:
    named: dict[str, list[Utterance]] = {}
    for path in paths:
        named[_unused(_name(path), named)] = corpora[path]
    return _joined(named)


def _joined(corpora: Mapping[str, list[Utterance]]) -> list[Utterance]:
    """In the order of their ids. Where corpora share an id, all ids get their corpus's name."""
    utterances = [u for corpus in corpora.values() for u in corpus]
    if len(corpora) > 1 and len({u.id for u in utterances}) < len(utterances):
        utterances = [replace(u, id=f"{name}/{u.id}") for name in corpora for u in corpora[name]]
    return sorted(utterances, key=lambda u: u.id)


def items_of(
    utterances: Sequence[Utterance], inspector: Inspector, per_speaker: bool = False
) -> list[Item]:
    keys = {u.source: inspector.key(u.source) for u in utterances}
    groups = _speaker_groups(utterances, keys) if per_speaker else {}

    def items() -> Iterator[Item]:
        for u in utterances:
            # What a speaker's other utterances are changes this one's counts, and so its key.
            group = groups[speaker_of(u)] if per_speaker else keys[u.source]
            key = digest(keys[u.source], group) if per_speaker else keys[u.source]
            fault = inspector.unusable.get(u.source, "")
            seconds = inspector.seconds.get(u.source, 0.0)
            yield Item(u, key, seconds, fault, group, inspector.sha256(u.source.path))

    return list(items())


def _speaker_groups(
    utterances: Iterable[Utterance], keys: Mapping[Source, str]
) -> dict[Speaker, str]:
    spoken = defaultdict(list)
    for u in utterances:
        spoken[speaker_of(u)].append(keys[u.source])
    return {speaker: digest(sorted(own)) for speaker, own in spoken.items()}


def _by_split(
    utterances: Sequence[Utterance],
) -> tuple[list[Utterance], dict[str, list[Utterance]]]:
    splits = {name: [u for u in utterances if u.split == name] for name in ("dev", "test")}
    training = [u for u in utterances if u.split not in splits]
    return training, {name: members for name, members in splits.items() if members}


def _chosen(utterances: list[Utterance], languages: Sequence[str]) -> list[Utterance]:
    chosen = [u for u in utterances if not languages or u.language in languages]
    if not chosen:
        raise PhoneloopError(f"{utterances[0].origin}: no utterance is in one of the languages.")
    return chosen


def _name(path: str) -> str:
    return (Path(path) if Path(path).is_dir() else Path(path).parent).name or "data"


def _unused(name: str, taken: Iterable[str]) -> str:
    names = [name, *(f"{name}-{i}" for i in range(2, 1000))]
    return next(candidate for candidate in names if candidate not in {*taken})
