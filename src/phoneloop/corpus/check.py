"""Every fault in a run's data, found in one pass before any work starts."""

from collections import deque
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

from tqdm import tqdm

from phoneloop.corpus import audio, leaks
from phoneloop.corpus.copies import Copies, find_copies
from phoneloop.corpus.folds import MIN_FOLDS, fold_faults, split_long, to_split
from phoneloop.corpus.memory import Memory
from phoneloop.corpus.own_labels import strays
from phoneloop.corpus.read import duplicate_ids
from phoneloop.corpus.utterance import Source, Utterance, by_language
from phoneloop.errors import AudioError

Decode = Callable[[Source], Iterable[object]]  # raises AudioError for audio that is of no use

SHORTEST = 0.1  # seconds; the front end may refuse longer audio too, once silence is removed
MOST_FOLDS = 20  # calibration trains a model for each pair of them
MOST_LANGUAGES = 500
ESTIMATED = (".mp3", ".mp2", ".aac")  # their headers may only estimate their length


@dataclass
class Findings:
    errors: list[str] = field(default_factory=list)  # these stop a run
    unusable: dict[Source, str] = field(default_factory=dict)  # a run leaves these out
    seconds: dict[Source, float] = field(default_factory=dict)  # of the usable sources
    warnings: list[str] = field(default_factory=list)  # these may be harmless
    copies: dict[Source, Source] = field(default_factory=dict)  # these must share a fold

    def add(self, other: "Findings") -> None:
        self.errors += other.errors
        self.unusable |= other.unusable
        self.seconds |= other.seconds
        self.warnings += other.warnings
        self.copies |= other.copies


def check_corpora(
    training: Sequence[Utterance],
    tests: Mapping[str, Sequence[Utterance]],
    *,
    need: tuple[str, ...] = (),
    open_set: bool = False,
    candidates: Collection[str] = (),
    deep: Decode | Literal[False] | None = False,
    memory: Memory | None = None,
) -> Findings:
    """Check training data and named test sets, each of whose rows `need` these labels.

    `deep` is a function that decodes all of a source. `memory` is added to. `candidates` are
    languages that need no training data.
    """
    findings, memory = Findings(), memory or Memory()
    for corpus in (training, *tests.values()):
        findings.errors += chain(duplicate_ids(corpus), _missing_labels(corpus, need))
    everything = [*training, *chain(*tests.values())]
    _check_audio(everything, to_split(training), deep, memory, findings)
    _check_leaks(training, tests, memory, findings)
    if "language" in need and training:
        findings.errors += _language_faults(training, tests, open_set, candidates, findings)
    findings.errors = list(dict.fromkeys(findings.errors))
    return findings


def check_corpus(utterances: Sequence[Utterance], deep: Decode | None = None) -> Findings:
    """Check one corpus, with its own splits, for the use that its labels suggest."""
    need: tuple[str, ...] = ()
    if len({utterance.language for utterance in utterances}) > 1:
        need = ("language",)
    elif any(utterance.text for utterance in utterances):
        need = ("text",)
    training = [utterance for utterance in utterances if utterance.split in ("", "train")]
    tests = {split: [u for u in utterances if u.split == split] for split in ("dev", "test")}
    findings = check_corpora(training, tests, need=need, deep=deep)
    findings.errors = list(dict.fromkeys(duplicate_ids(utterances) + findings.errors))
    return findings


SUMMARY = ("language", "utterances", "speakers", "hours", "unusable")


def summarize(utterances: Sequence[Utterance], findings: Findings) -> list[tuple[object, ...]]:
    """A row a language, under the header `SUMMARY`."""
    return [
        (
            language,
            len(own),
            len({u.speaker for u in own if u.speaker}),
            f"{sum(findings.seconds.get(u.source, 0) for u in own) / 3600:.4f}",
            sum(u.source in findings.unusable for u in own),
        )
        for language, own in by_language(utterances).items()
    ]


def _missing_labels(utterances: Sequence[Utterance], need: Iterable[str]) -> Iterator[str]:
    for label in need:
        # Phones can stand in for a transcript.
        lacking = [
            u for u in utterances if not getattr(u, label) and not (label == "text" and u.phones)
        ]
        if len(lacking) == len(utterances) > 1:
            hint = ", or sort the audio into a folder a language" if label == "language" else ""
            yield (
                f"{lacking[0].origin}: no {label}, here or for any other utterance; "
                f"give a manifest with a `{label}` column{hint}"
            )
        else:
            yield from (f"{u.origin}: no {label}; add it, or remove the utterance" for u in lacking)


def _check_audio(
    utterances: Sequence[Utterance],
    to_cut: Iterable[Utterance],
    deep: Decode | Literal[False] | None,
    memory: Memory,
    findings: Findings,
) -> None:
    # A file's segments come together and in order, so that it is unpacked only once.
    origins = {utterance.source: utterance.origin for utterance in utterances}
    sources = sorted(origins, key=lambda s: (s.path, s.command or "", s.start or 0))
    counted, cut = set(), {u.source for u in to_cut if u.source.path.lower().endswith(ESTIMATED)}
    decoded, headers = set(), memory.headers
    for source in tqdm(sources, "Checking", unit=" utterances", delay=2, leave=False, disable=None):
        key = source.command or source.path
        try:
            if key not in headers:
                headers[key] = audio.probe(source.path, command=source.command)
            if (source in cut or audio.misfit(source, headers[key])) and key not in counted:
                counted.add(key)
                headers[key] = audio.probe(source.path, exact=True, command=source.command)
            if deep and not source.command and key not in decoded:
                decoded.add(key)
                if message := audio.truncation(source.path):
                    findings.errors.append(message)
            if cause := audio.misfit(source, headers[key]):
                findings.errors.append(f"{origins[source]}: {audio.describe(source)}: {cause}")
                continue
            length = headers[key].seconds
            seconds = min(source.end or length, length) - (source.start or 0)
            if seconds < SHORTEST:
                raise AudioError(
                    f"{audio.describe(source)}: too short, at {seconds * 1000:.0f} ms; leave it out"
                )
            if deep:
                deque(deep(source), maxlen=0)
            memory.fingerprint(source)  # now, while the file is unpacked
            findings.seconds[source] = seconds
        except AudioError as error:
            findings.unusable[source] = str(error)


def _check_leaks(
    training: Sequence[Utterance],
    tests: Mapping[str, Sequence[Utterance]],
    memory: Memory,
    findings: Findings,
) -> None:
    folds: dict[str, list[Utterance]] = {}
    for utterance in filter(lambda u: u.fold, training):
        folds.setdefault(f"fold {utterance.fold}", []).append(utterance)
    contests: list[leaks.Sides] = [folds]
    contests += (
        {"training": training, f"test set {n!r}": test} for n, test in tests.items() if test
    )
    findings.copies = find_copies(findings.seconds, memory)
    for sides in contests:
        findings.add(find_leaks(sides, findings.seconds, findings.copies, memory))
    for corpus in (training, *tests.values()):
        contradictory, harmless = leaks.repeated_recordings(corpus, findings.copies)
        findings.errors += contradictory
        findings.warnings += harmless


def find_leaks(
    sides: leaks.Sides, usable: Container[Source], copies: Copies, memory: Memory
) -> Findings:
    """The speakers and recordings that are on more than one side."""
    sure, unsure = leaks.shared_speakers(sides)
    audible = {side: [u for u in own if u.source in usable] for side, own in sides.items()}
    recordings = leaks.shared_recordings(audible, copies, memory.digests)
    return Findings(errors=[*sure, *recordings], warnings=unsure)


def _language_faults(
    training: Sequence[Utterance],
    tests: Mapping[str, Sequence[Utterance]],
    open_set: bool,
    candidates: Collection[str],
    findings: Findings,
) -> Iterator[str]:
    known = by_language(u for u in training if u.language)
    usable = [u for u in training if u.language and u.source not in findings.unusable]
    if len(known) == 1 and not candidates:
        yield (
            f"{training[0].origin}: the only language is {next(iter(known))!r}; add another, "
            "or those of world with --add-world (add_world in a configuration)"
        )
    if len(known) > MOST_LANGUAGES:
        yield f"{training[0].origin}: there are over {MOST_LANGUAGES} languages; check the labels"
    if len({u.fold for u in training} - {""}) > MOST_FOLDS:
        yield f"{training[0].origin}: there are over {MOST_FOLDS} folds; merge some"
    for language in sorted(known.keys() - {utterance.language for utterance in usable}):
        yield (
            f"{known[language][0].origin}: too little data for language {language!r}: "
            "none of its audio is usable; add recordings, or remove it"
        )
    passed_over = strays(training, MIN_FOLDS)
    usable = [u for u in usable if u.language not in passed_over]
    yield from fold_faults(split_long(usable, findings.seconds), copies=findings.copies)
    answers = {*known, *candidates}
    for name, test in tests.items():
        if open_set and test and answers.isdisjoint(u.language for u in test):
            yield (
                f"{test[0].origin}: no language of test set {name!r} is in training, which has "
                f"{', '.join(known)}; correct the labels, or leave the set out"
            )
        for language, own in by_language(test).items():
            if known and language and language not in answers and not open_set:
                yield (
                    f"{own[0].origin}: language {language!r} is in test set {name!r} but not in "
                    f"training, which has {', '.join(known)}; correct the label, add training "
                    "data, or make the run open-set"
                )
