"""From what the user calls a model to its pipeline."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from phoneloop.acoustic.folder import SHIPPED, shipped
from phoneloop.encoders.encoder import check_runtime
from phoneloop.errors import PhoneloopError
from phoneloop.model.folder import DESCRIPTION, from_json, read_model
from phoneloop.pipeline.encoder import Encoder
from phoneloop.pipeline.speech import Speech
from phoneloop.pipeline.stage import Stage
from phoneloop.pipeline.whole import Pipeline

WORLD = "world"
MODELS = SHIPPED.with_name("models")
FALLBACK_RECOGNIZER = "en"


def load_pipeline(given: Path, encoder: str = "", device: str = "cpu") -> tuple[Path, Pipeline]:
    """`given` is a model, a run or a shipped one's name. `encoder` is where weights have moved."""
    is_name = not holds_model(given)
    if is_name and str(given) in shipped():
        folder, pipeline = given, Pipeline(None, shipped_transcriber(str(given), Speech()))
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


def shipped_transcriber(name: str, speech: Speech) -> Stage:
    from phoneloop.pipeline.front_ends import FrontEnds
    from phoneloop.pipeline.transcribe import Transcriber

    return Transcriber(FrontEnds(speech).gmm(SHIPPED / name, name))


def holds_model(folder: Path) -> bool:
    return (folder / DESCRIPTION).exists() or (folder / "model" / DESCRIPTION).exists()
