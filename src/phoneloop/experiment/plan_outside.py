"""A lab's own system: the step that imports its files, and the embedder that reads them."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

from phoneloop.corpus.phone_files import BLANK, read_columns
from phoneloop.corpus.utterance import Utterance
from phoneloop.decoding.settings import Decoder, Engine
from phoneloop.errors import PhoneloopError
from phoneloop.experiment.planner import Planner, hours, usable
from phoneloop.pipeline import outside
from phoneloop.pipeline.decode import Decode
from phoneloop.pipeline.ngram_vector import NgramVector
from phoneloop.pipeline.stage import Embedder
from phoneloop.speech import FRAMES_A_SECOND, RATE
from phoneloop.steps import outside as steps
from phoneloop.steps.step import Listing


def plan_outside(planner: Planner, name: str) -> tuple[Embedder, steps.Import]:
    config, given = planner.config, planner.config.outside[name]
    common = name, tuple(given.files), steps.content_of(given.files), _utterances(planner)
    total, timing = hours(planner.data.training), outside.Timing(planner.front_ends.speech, RATE)
    step: steps.Import
    if given.scores:
        step = steps.ImportScores(*common, planner.front_ends.languages, hours=total)
        return outside.OutsideScores(outside.Entries(timing, step.store)), step
    if given.embeddings:
        step = steps.ImportVectors(*common, hours=total)
        return outside.OutsideVectors(outside.Entries(timing, step.store)), step
    if given.ctm:
        step = steps.ImportPhones(*common, hours=total)
        phones = outside.OutsidePhones(outside.Entries(timing, step.store), step.phones_file)
        certain = Decoder(1, order=config.decoder.order, count_floor=0)
        return NgramVector(Decode(phones, "one-best", certain), config.backend.power), step

    columns, shift = tuple(read_columns(Path(given.phones or ""))), given.frame_shift
    step = steps.ImportFrames(*common, columns, not given.posteriors, shift, hours=total)
    entries, decoder = outside.Entries(timing, step.store), config.decoder
    scorer = outside.OutsideFrames(entries, step.phones_file, shift, BLANK in columns)
    if given.acoustic_scale or scorer.is_ctc:
        scale = (given.acoustic_scale or 1) / (shift * FRAMES_A_SECOND)
        decoder = replace(decoder, acoustic_scale=scale)
    engine: Engine = "one-best" if config.engine == "one-best" else "exact"
    return NgramVector(Decode(scorer, engine, decoder), config.backend.power), step


def _utterances(planner: Planner) -> Listing:
    items = usable(chain(planner.data.training, *planner.data.tests.values()))
    named: dict[str, Utterance] = {}
    for u in (item.utterance for item in items):
        if (first := named.setdefault(u.id, u)).source != u.source:
            raise PhoneloopError(
                f"{u.origin}: {u.id!r} names other audio in {first.origin}. Outside files are "
                "matched by id, so give one of them another."
            )
    return Listing(sorted({(item.utterance.id, item.key, item.seconds) for item in items}))
