"""The steps of non-native phone recognition, on top of a language observer."""

from phoneloop.errors import PhoneloopError
from phoneloop.experiment.config_sections import NonNative
from phoneloop.experiment.data import FOLDS
from phoneloop.experiment.planner import TRANSCRIPT, Planner, hours, row, usable
from phoneloop.files import file_digest
from phoneloop.pipeline.gmm import GmmScorer
from phoneloop.pipeline.identify import Identifier
from phoneloop.pipeline.stage import FrameScorer
from phoneloop.pipeline.transcribe import NonNativeTranscriber
from phoneloop.steps.non_native import Correspond, ScorePhones, Transcribe
from phoneloop.steps.step import Listing


def plan_non_native(
    planner: Planner, options: NonNative, joined: FrameScorer, observer: Identifier
) -> ScorePhones:
    assert isinstance(joined, GmmScorer)
    tested = [
        (name, item)
        for name, items in planner.data.tests.items()
        for item in items
        if name != FOLDS and (item.fault or item.seconds >= options.min_seconds)
    ]
    items = [item for _, item in tested]
    if not usable(items):
        raise PhoneloopError(
            f"non_native has no test utterance of {options.min_seconds:g} s or more. "
            "Give test, or lower non_native.min_seconds."
        )
    languages, table = tuple(options.recognizers), options.correspondence
    correspond = Correspond(
        languages, joined.parts, options.nearest_by, table, table and file_digest(table)
    )
    transcriber = NonNativeTranscriber(
        joined.front_end,
        languages,
        joined.parts,
        observer,
        correspond.pairs,
        options.prior_frames,
        planner.config.decoder,
    )
    spoken = Listing({item.key: item.utterance.language for item in items})
    transcribe = Transcribe(transcriber, correspond, spoken, planner.cover(items, transcriber))
    labels = (*TRANSCRIPT, "id", "native_language", "split")
    references = Listing([row(item, *labels) | {"test": name} for name, item in tested])
    return ScorePhones(transcribe, references, hours=hours(items))
