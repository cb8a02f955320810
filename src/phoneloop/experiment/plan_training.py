"""The steps that train a new recognizer, and the speech that they take."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict

from phoneloop.acoustic.folder import PROJECTION
from phoneloop.errors import PhoneloopError
from phoneloop.experiment.data import Item
from phoneloop.experiment.planner import Planner, Projection
from phoneloop.features.settings import FrontEnd
from phoneloop.files import digest, file_digest
from phoneloop.training.schedule import schedule

PART_HOURS = 2  # at most, in one job of a round
HELD_OUT = 10  # with no test split, one speaker in this many is held out
TUNING = 100  # utterances on which the insertion penalty is chosen
PROJECTED = 500  # utterances that give an encoder's principal axes


def plan_training(
    planner: Planner, name: str, front_end: FrontEnd, projection: Projection | None
) -> str:
    new = planner.config.new_recognizers[name]
    training, dev, test = _speech(planner, name)
    features = [
        planner.features(front_end, recipe, projection, transcribed=True)
        for recipe in ("", *new.augmentation)
    ]
    hours = planner.hours(training) * len(features)
    rounds = schedule(new.rounds, new.gaussians, new.sat)
    spelling = new.model_dump(include={"lexicon", "voices", "shared_phones"})
    parts = _parts(training, new.parts or 2 * math.ceil(hours / PART_HOURS / 2))
    key = planner.steps.add(
        "training",
        name,
        settings={
            "front_end": asdict(front_end),
            "spelling": spelling,
            "lexicon": new.lexicon and file_digest(new.lexicon),
            "credits": new.credits,
            "copies": len(features),
            "schedule": rounds,
            "parts": digest(parts),
        },
        data=transcripts(training),
        after={"features": features},
        kaldi=True,
        projections=[projection.path] if projection else [],
        hours=hours,
        shards=planner.shards_of(training, features[0]),
        parts=list(map(planner.steps.document, parts)),
        rounds=rounds,
        finished=[new.rounds, len(rounds) - 1, len(rounds)] if new.sat else [new.rounds],
    )
    if test:
        tuning = dev or training
        tuning = tuning[:: math.ceil(len(tuning) / TUNING)]
        planner.steps.add(
            "accuracy",
            name,
            data={"tuning": transcripts(tuning), "test": transcripts(test)},
            after={"training": key, "features": features[0]},
            hours=planner.hours(test),
            shards=planner.shards_of([*test, *tuning], features[0]),
        )
    return key


def plan_projection(planner: Planner, names: Sequence[str]) -> Projection:
    """One for all these recognizers, so that they take the same features and can be joined."""
    items = [item for name in names for item in _speech(planner, name)[0]]
    features = planner.features(planner.encoder_front_end, transcribed=True)
    key = planner.steps.add(
        "projection",
        "encoder",
        data=[item.key for item in items[:: math.ceil(len(items) / PROJECTED)]],
        after={"features": features},
        shards=planner.shards_of(items, features),
    )
    return Projection(key, f"work/cache/projections/{key}/{PROJECTION}", planned=True)


def _speech(planner: Planner, name: str) -> tuple[list[Item], list[Item], list[Item]]:
    training, dev, test = _hold_out(planner.usable(planner.data.transcribed[name]))
    if not training:
        raise PhoneloopError(f"The recognizer {name} has no usable speech in its train split.")
    hours = planner.config.new_recognizers[name].language_hours
    return _at_most(training, hours or math.inf), dev, test


def transcripts(items: Sequence[Item]) -> list[dict[str, str]]:
    fields = ("language", "speaker", "text", "phones")
    return [{"key": i.key} | {name: getattr(i.utterance, name) for name in fields} for i in items]


def _by_speaker(items: Sequence[Item]) -> list[list[Item]]:
    """With no speaker named, an utterance stands for one."""
    groups = defaultdict(list)
    for item in items:
        groups[item.utterance.speaker or item.utterance.id].append(item)
    return [groups[speaker] for speaker in sorted(groups)]


def _hold_out(items: Sequence[Item]) -> tuple[list[Item], list[Item], list[Item]]:
    """Training, dev and test speech."""
    dev, test = ([item for item in items if item.utterance.split == s] for s in ("dev", "test"))
    if not any(item.utterance.split for item in items) and len(speakers := _by_speaker(items)) > 3:
        test = [item for speaker in speakers[3::HELD_OUT] for item in speaker]
    held = {item.utterance.id for item in [*dev, *test]}
    training = [item for item in items if item.utterance.id not in held]
    return training, dev, test


def _at_most(items: Sequence[Item], hours: float) -> list[Item]:
    """Of each language, utterances at even steps, so that all speakers stay in."""
    seconds: dict[str, float] = defaultdict(float)
    for item in items:
        seconds[item.utterance.language] += item.seconds
    kept, owed = [], dict.fromkeys(seconds, 0.0)
    for item in items:
        language = item.utterance.language
        owed[language] += min(1, 3600 * hours / seconds[language])
        if owed[language] >= 1:
            owed[language] -= 1
            kept.append(item)
    return kept


def _parts(items: Sequence[Item], count: int) -> list[list[list[str]]]:
    """Deal the speakers out, the longest first, each to the part with the least speech so far."""
    speakers = sorted(_by_speaker(items), key=lambda group: -sum(item.seconds for item in group))
    parts: list[list[list[str]]] = [[] for _ in speakers[:count]]
    seconds = [0.0] * len(parts)
    for group in speakers:
        lightest = seconds.index(min(seconds))
        parts[lightest].append([item.key for item in group])
        seconds[lightest] += sum(item.seconds for item in group)
    return parts
