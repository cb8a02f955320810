"""From what the user calls a model to its pipeline."""

from dataclasses import replace
from pathlib import Path

from phoneloop.acoustic.folder import SHIPPED, shipped
from phoneloop.errors import PhoneloopError
from phoneloop.model.folder import DESCRIPTION, from_json, read_model
from phoneloop.pipeline.encoder import Encoder
from phoneloop.pipeline.whole import Pipeline


def load_pipeline(given: Path, encoder: str = "") -> tuple[Path, Pipeline]:
    """`given` is a model, a run or a shipped recognizer's name. `encoder` has moved weights."""
    if str(given) in shipped() and not _holds_model(given):
        folder, pipeline = given, _of_recognizer(str(given))
    else:
        folder, description = read_model(given)
        if description["format"] == 1:
            from phoneloop.model.format_1 import migrate

            pipeline = migrate(folder, description, encoder)
        else:
            pipeline = from_json(description["stages"], folder)
    if encoder and not pipeline.find(Encoder):
        raise PhoneloopError(f"{given} was trained with no encoder. Leave the encoder out.")
    if encoder:
        pipeline = pipeline.substitute(Encoder, lambda e: replace(e, source=encoder, revision=None))
    for stage in pipeline.find(Encoder):
        _ = stage.weights  # fetched and checked now, and not in the middle of the work
    return folder, pipeline


def _of_recognizer(name: str) -> Pipeline:
    from phoneloop.pipeline.front_ends import FrontEnds
    from phoneloop.pipeline.transcribe import Transcriber

    return Pipeline(None, Transcriber(FrontEnds().gmm(SHIPPED / name, name)))


def _holds_model(folder: Path) -> bool:
    return (folder / DESCRIPTION).exists() or (folder / "model" / DESCRIPTION).exists()
