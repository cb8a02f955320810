"""From what the user calls a model to its pipeline."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from phoneloop.acoustic.folder import SHIPPED, SI, UNIVERSAL, find, read_description, shipped
from phoneloop.encoders.encoder import check_runtime
from phoneloop.errors import PhoneloopError
from phoneloop.model.folder import DESCRIPTION, from_json, read_model
from phoneloop.pipeline.encoder import Encoder
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.speech import Speech
from phoneloop.pipeline.whole import Pipeline

WORLD = "world"
MODELS = SHIPPED.with_name("models")
FALLBACK_RECOGNIZER = "en"


def load_pipeline(given: Path, encoder: str = "", device: str = "cpu") -> tuple[Path, Pipeline]:
    """`given` is a model, a run, a recognizer or a shipped name. Weights may be in `encoder`."""
    is_name = not holds_model(given)
    if is_name and (str(given) in shipped() or (given / SI).is_file()):
        folder = given if str(given) in shipped() else given.absolute()
        pipeline = _with_recognizer(Pipeline(None, None), find(str(folder)))
    else:
        folder, description = read_model(
            MODELS / given if is_name and str(given) == WORLD else given
        )
        if description["format"] == 1:
            from phoneloop.model.format_1 import migrate

            pipeline = migrate(folder, description, encoder)
        else:
            pipeline = from_json(description["stages"], folder)
    if encoder and not pipeline.find(Encoder):
        raise PhoneloopError(f"{given} was trained with no encoder. Leave the encoder out.")
    changes: dict[str, Any] = {"source": encoder, "revision": None} if encoder else {}
    pipeline = pipeline.substitute(Encoder, lambda stage: replace(stage, device=device, **changes))
    for stage in pipeline.find(Encoder):  # fetched and checked now, and not in the middle of work
        check_runtime(stage.weights, device)
    return folder, pipeline


def with_transcriber(pipeline: Pipeline) -> Pipeline:
    """A model with no recognizer gets `universal` if that needs no further download."""
    if pipeline.transcriber:
        return pipeline
    network = read_description(SHIPPED / UNIVERSAL)["front_end"]
    if all(encoder.digest != network["encoder"] for encoder in pipeline.find(Encoder)):
        return _with_recognizer(pipeline, SHIPPED / FALLBACK_RECOGNIZER)

    def tapped(encoder: Encoder) -> Encoder:
        if encoder.taps.passes != network["passes"]:  # it cannot be shared
            return encoder
        return replace(encoder, taps=replace(encoder.taps, frames=network["layers"]))

    return _with_recognizer(pipeline.substitute(Encoder, tapped), SHIPPED / UNIVERSAL)


def _with_recognizer(pipeline: Pipeline, folder: Path) -> Pipeline:
    from phoneloop.pipeline.front_ends import FrontEnds
    from phoneloop.pipeline.network import finest, gmm_of
    from phoneloop.pipeline.transcribe import Transcriber

    removes = read_description(folder).get("front_end", {}).get("remove_silence", True)
    front_ends = FrontEnds(next(iter(pipeline.find(Speech)), Speech(remove_silence=removes)))
    for one in pipeline.find(Encoder):
        front_ends = replace(front_ends, weights=one.weights, taps=one.taps, device=one.device)
    scorer = front_ends.scorer(folder, folder.name)
    learnt = tuple(one for one in gmm_of(scorer).find(Learnt) if one.files)
    return replace(pipeline, transcriber=Transcriber(finest(scorer)), recognizers=learnt)


def holds_model(folder: Path) -> bool:
    return (folder / DESCRIPTION).exists() or (folder / "model" / DESCRIPTION).exists()
