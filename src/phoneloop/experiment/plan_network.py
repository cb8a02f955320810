"""The step that trains the network of a run's new neural recognizers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from phoneloop.errors import PhoneloopError
from phoneloop.experiment.data import Item
from phoneloop.experiment.planner import TRANSCRIPT, Planner, hours, listing
from phoneloop.files import file_digest
from phoneloop.pipeline.augmentation import augmented
from phoneloop.pipeline.encoder import Encoder
from phoneloop.pipeline.network import NetworkScorer, finest
from phoneloop.pipeline.stage import FrameScorer
from phoneloop.startup import require_extra
from phoneloop.steps.network import FitNetwork, Lesson
from phoneloop.steps.network_accuracy import NetworkAccuracy
from phoneloop.steps.recognizer import FitRecognizer


def plan_network(
    planner: Planner, start: FrameScorer, speech: Mapping[str, Sequence[Item]]
) -> FitNetwork:
    """`speech` is each neural recognizer's training speech."""
    require_extra("Training a neural recognizer", "torch")
    options, front_ends, start = planner.config.network, planner.front_ends, finest(start)
    layers = {*options.layers}
    if isinstance(start, NetworkScorer):
        layers.update(start.bottleneck.given.layers)
        encoder = front_ends.encoder_for(start.bottleneck.given.describe(), sorted(layers))
        encoder.taps.check(encoder.weights)
        start = start.substitute(Encoder, lambda _: encoder)
    elif layers:
        encoder = front_ends.encoder
    else:
        raise PhoneloopError(f"{start.name} has no network to start from. Give network.layers.")
    given, lessons = front_ends.network_inputs(sorted(layers), encoder), []
    for name, items in speech.items():
        new = planner.config.new_recognizers[name]
        copies = (augmented(given, kinds) for kinds in ("", *new.augmentation))
        lessons.append(
            Lesson(
                name,
                tuple(planner.stored(copy, items) for copy in copies),
                planner.stored(start, items),
                listing(items, *TRANSCRIPT),
                replace(new.spelling, shared_phones="narrow")
                if options.narrow_phones
                else new.spelling,
                new.lexicon and file_digest(new.lexicon),
            )
        )
    total = sum(hours(speech[lesson.label]) * len(lesson.copies) for lesson in lessons)
    return FitNetwork(tuple(lessons), start, given, options.schedule, hours=total)


def plan_network_accuracy(
    planner: Planner,
    training: FitRecognizer,
    network: FitNetwork,
    scorer: FrameScorer,
    test: Sequence[Item],
) -> NetworkAccuracy | None:
    if not test:
        return None
    is_neural = isinstance(network.start, NetworkScorer)
    return NetworkAccuracy(
        training,
        planner.stored(finest(scorer), test),
        planner.stored(network.start, test) if is_neural else None,
        next(one.spelling for one in network.lessons if one.label == training.label),
        listing(test, *TRANSCRIPT),
        hours=hours(test),
    )
