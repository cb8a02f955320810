"""The step that labels an archive with a trained model."""

from pathlib import Path

from phoneloop.errors import PhoneloopError
from phoneloop.experiment.planner import Planner
from phoneloop.features.weights import weights_of
from phoneloop.model.folder import read_model


def plan_labels(planner: Planner) -> None:
    assert planner.config.label
    folder, description = read_model(Path(planner.config.label.model))
    if "languages" not in description:
        raise PhoneloopError(
            f"{folder} holds only phone recognizers. `phoneloop train` makes a model that labels."
        )
    if about := description.get("encoder"):  # fetched now, as the jobs may have no network
        weights_of(about)
    planner.steps.add(
        "label",
        "archive",
        settings={
            "model": description["digest"],
            **planner.config.model_dump(include={"open_set", "speech_detection"}),
        },
        kaldi=description["decoding"]["engine"] == "lattice",
        model=str(folder),
        languages=description["languages"],
        shards=planner.shards_of(planner.data.archive),
    )
