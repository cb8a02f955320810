"""Saving the fitted pipeline as model/."""

from dataclasses import dataclass
from pathlib import Path

from phoneloop.errors import PhoneloopError
from phoneloop.model.folder import DESCRIPTION, read_model, write_model
from phoneloop.pipeline.encoder import Encoder
from phoneloop.pipeline.whole import Pipeline
from phoneloop.steps.publishing import Publisher, publish
from phoneloop.steps.step import Job


@dataclass(frozen=True)
class SaveModel(Publisher):
    pipeline: Pipeline
    encoders: tuple[str, ...]  # where their weights are, which no stage's key holds

    rule = "model"

    @classmethod
    def of(cls, pipeline: Pipeline) -> "SaveModel":
        return cls(pipeline, tuple(encoder.source for encoder in pipeline.find(Encoder)))

    @property
    def outputs(self) -> list[str]:
        models = (f"model/{one.place}/final.mdl" for one in self.pipeline.recognizers)
        return [f"model/{DESCRIPTION}", *models]

    def is_current(self, out: Path) -> bool:
        try:
            read_model(out / "model")
        except PhoneloopError:
            return False
        return super().is_current(out)

    def run(self, job: Job) -> None:
        with publish(job.folder.absolute(), self.rule, self.key) as stage:
            write_model(stage / "model", self.pipeline)
