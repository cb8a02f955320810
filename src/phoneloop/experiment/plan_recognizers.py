"""A run's frame scorers, and the steps that train the new ones."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from phoneloop.acoustic import folder
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.corpus.speakers import speaker_of
from phoneloop.errors import PhoneloopError
from phoneloop.experiment.data import Item
from phoneloop.experiment.plan_network import plan_network, plan_network_accuracy
from phoneloop.experiment.planner import TRANSCRIPT, Planner, hours, listing, usable
from phoneloop.features.settings import Features
from phoneloop.files import file_digest
from phoneloop.pipeline.augmentation import augmented
from phoneloop.pipeline.front_ends import with_network
from phoneloop.pipeline.gmm import GmmScorer
from phoneloop.pipeline.network import Bottleneck, Tandem, gmm_of
from phoneloop.pipeline.projection import Projected
from phoneloop.pipeline.registry import FRAME_SCORERS, class_of
from phoneloop.pipeline.stage import FrameScorer, FrontEnd
from phoneloop.steps.accuracy import Accuracy, Measurement
from phoneloop.steps.network import FitNetwork
from phoneloop.steps.recognizer import FitProjection, FitRecognizer
from phoneloop.steps.report import Fitted
from phoneloop.steps.step import Listing
from phoneloop.systems.definitions import MULTPR

PART_HOURS = 2  # at most, for one thread of a round
HELD_OUT = 10  # with no test split, one speaker in this many is held out
TUNING = 100  # utterances on which the insertion penalty is chosen
PROJECTED = 500  # utterances that give an encoder's principal axes


def plan_recognizers(planner: Planner) -> tuple[dict[str, FrameScorer], Fitted]:
    """The scorers are named as the configuration names them."""
    config, projection = planner.config, _plan_projection(planner)
    scorers: dict[str, FrameScorer] = {}
    trainings: dict[str, FitRecognizer] = {}

    def train(name: str, basis: FitProjection | FitNetwork | None) -> None:
        step = trainings[name] = _plan_training(planner, name, basis)
        scorers[name] = with_network(GmmScorer(step.front_end, (step.recognizer,)), name)

    for name, new in config.new_recognizers.items():
        if not new.neural:
            train(name, projection if new.encoder_frames else None)
    for given in config.folders:
        path = folder.find(given)
        scorers[given] = planner.front_ends.scorer(path, re.sub(r"[^\w.-]", "_", path.name))
        if not folder.read_description(path):
            Recognizer.load(path)  # a stranger's may not fit, and no job should find that out
    if config.neural:
        speech = {name: _speech(planner, name)[0] for name in config.neural}
        network = plan_network(planner, scorers[config.network.start], speech)
        if config.network.start not in {*config.recognizers, *trainings, *config.non_native_parts}:
            del scorers[config.network.start]
        for name in config.neural:
            train(name, network)
    steps = tuple(trainings[name] for name in config.new_recognizers)
    accuracies = filter(
        None, (_plan_accuracy(planner, step, scorers[step.label]) for step in steps)
    )
    for name in filter(FRAME_SCORERS.get, config.recognizers):
        scorers[name] = class_of(name).configure(planner.front_ends)
    names = Counter(scorer.name for scorer in scorers.values())
    if twice := [name for name, count in names.items() if count > 1]:
        raise PhoneloopError(f"Two recognizers are called {twice[0]}. Rename a folder.")
    if config.non_native:
        scorers[MULTPR] = _join([gmm_of(scorers[one]) for one in config.non_native_parts])
    _refuse_unused_features(planner, list(scorers.values()))
    return scorers, Fitted(steps, tuple(accuracies))


def _refuse_unused_features(planner: Planner, scorers: Sequence[FrameScorer]) -> None:
    features, front_ends = planner.config.features, planner.front_ends
    is_set = replace(features, segment_seconds=Features().segment_seconds) != Features()
    is_used = any(front_ends.mfcc in scorer.find(FrontEnd) for scorer in scorers)
    is_used &= front_ends.speech.remove_silence == features.remove_silence
    if is_set and scorers and not is_used and not front_ends.weights:
        raise PhoneloopError(
            f"The settings under features would have no effect: "
            f"{', '.join(scorer.name for scorer in scorers)} must take the features that they "
            "were trained on. Remove them, or train a new recognizer."
        )


def _join(scorers: Sequence[FrameScorer]) -> GmmScorer:
    parts = [scorer for scorer in dict.fromkeys(scorers) if isinstance(scorer, GmmScorer)]
    if len(parts) < len(scorers) or len({part.front_end for part in parts}) > 1:
        raise PhoneloopError(
            "non_native needs a recognizer of its own for each language, all on the same features."
        )
    return GmmScorer(parts[0].front_end, tuple(part.parts[0] for part in parts))


def _plan_training(
    planner: Planner, name: str, basis: FitProjection | FitNetwork | None
) -> FitRecognizer:
    new, front_ends = planner.config.new_recognizers[name], planner.front_ends
    training, augmentations = _speech(planner, name)[0], new.augmentation
    front_end: FrontEnd = front_ends.mfcc
    if isinstance(basis, FitProjection):
        front_end = Projected(front_ends.encoder, basis.axes, front_ends.mfcc.normalization)
    elif basis:
        front_end, augmentations = Tandem(Bottleneck(basis.given, basis.weights)), []
    copies = [augmented(front_end, augmentation) for augmentation in ("", *augmentations)]
    total = hours(training) * len(copies)
    parts = _parts(training, new.parts or 2 * math.ceil(total / PART_HOURS / 2))
    return FitRecognizer(
        name,
        tuple(planner.stored(copy, training) for copy in copies),
        listing(training, *TRANSCRIPT),
        Listing(parts),
        len(parts),
        new.spelling,
        new.lexicon and file_digest(new.lexicon),
        new.gaussians,
        new.rounds,
        new.sat,
        new.credits,
        basis,
        hours=total,
    )


def _plan_accuracy(
    planner: Planner, step: FitRecognizer, scorer: FrameScorer
) -> Measurement | None:
    training, dev, test = _speech(planner, step.label)
    if isinstance(step.basis, FitNetwork):  # it has no penalty to tune, so dev can be its test
        return plan_network_accuracy(planner, step, step.basis, scorer, test or dev)
    if not test:
        return None
    tuning = dev or training
    tuning = tuning[:: math.ceil(len(tuning) / TUNING)]
    features = planner.stored(step.front_end, [*test, *tuning])
    sets = listing(tuning, *TRANSCRIPT), listing(test, *TRANSCRIPT)
    return Accuracy(step, features, *sets, hours=hours(test))


def _plan_projection(planner: Planner) -> FitProjection | None:
    """One for all new recognizers, so that they take the same features and can be joined."""
    names = [name for name, new in planner.config.new_recognizers.items() if new.encoder_frames]
    if not (items := [item for name in names for item in _speech(planner, name)[0]]):
        return None
    keys = Listing([item.key for item in items[:: math.ceil(len(items) / PROJECTED)]])
    return FitProjection(planner.stored(planner.front_ends.encoder, items), keys)


def _speech(planner: Planner, name: str) -> tuple[list[Item], list[Item], list[Item]]:
    new = planner.config.new_recognizers[name]
    training, dev, test = _hold_out(usable(planner.data.transcribed[name]))
    if new.neural and not (dev or test):  # too few speakers to spare one
        test = training[3::HELD_OUT]
        del training[3::HELD_OUT]
    if not training:
        raise PhoneloopError(f"The recognizer {name} has no usable speech in its train split.")
    return _at_most(training, new.language_hours or math.inf), dev, test


def _by_speaker(items: Sequence[Item]) -> list[list[Item]]:
    """With no speaker named, an utterance stands for one."""
    groups = defaultdict(list)
    for item in items:
        u = item.utterance
        groups[speaker_of(u) if u.speaker else (u.id, "", "")].append(item)
    return [groups[speaker] for speaker in sorted(groups)]


def _hold_out(items: Sequence[Item]) -> tuple[list[Item], list[Item], list[Item]]:
    """Training, dev and test speech."""
    dev, test = ([item for item in items if item.utterance.split == s] for s in ("dev", "test"))
    if not any(item.utterance.split for item in items) and len(speakers := _by_speaker(items)) > 3:
        test = [item for speaker in speakers[3::HELD_OUT] for item in speaker]
    held = {item.utterance.id for item in [*dev, *test]}
    training = [item for item in items if item.utterance.id not in held]
    return training, dev, test


def _at_most(items: Sequence[Item], most: float) -> list[Item]:
    """`most` hours of each language: utterances at even steps, so that all speakers stay in."""
    seconds: dict[str, float] = defaultdict(float)
    for item in items:
        seconds[item.utterance.language] += item.seconds
    kept, owed = [], dict.fromkeys(seconds, 0.0)
    for item in items:
        language = item.utterance.language
        owed[language] += min(1, 3600 * most / seconds[language])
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
