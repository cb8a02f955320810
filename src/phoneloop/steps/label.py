"""`identify` on a shard of an archive."""

from dataclasses import dataclass, field, replace
from typing import Any

from phoneloop.corpus.utterance import Utterance
from phoneloop.errors import AudioError
from phoneloop.files import write_json
from phoneloop.model.api import Model
from phoneloop.model.rows import Rows
from phoneloop.pipeline.identify import Identifier
from phoneloop.pipeline.speech import Speech
from phoneloop.pipeline.stored import read_shard
from phoneloop.steps.speech import fault_of, index_of
from phoneloop.steps.step import Job, Step


@dataclass(frozen=True)
class Label(Step):
    identifier: Identifier  # of the model, for the key
    names: tuple[tuple[str, str], ...]
    model: str = field(compare=False)
    open_set: bool
    energy: bool  # find speech by the energy rule, whatever the model does
    device: str

    rule = "label"

    @property
    def header(self) -> list[str]:
        return [*Rows(dict(self.names)).answer_header, *self.identifier.languages]

    def run(self, job: Job) -> None:
        model = Model(self.model, device=self.device)
        if self.energy:
            by_energy = model.pipeline.substitute(Speech, lambda s: replace(s, detection="energy"))
            model.pipeline = by_energy
        rows = Rows(dict(self.names))
        index: dict[str, dict[str, Any]] = {}
        for group in read_shard(job.shard):
            utterances = [Utterance(one.key, one.checked_source(), speaker="all") for one in group]
            results = model.identify_all(utterances, open_set=self.open_set)
            for member, utterance, result in zip(group, utterances, results, strict=True):
                if isinstance(result, AudioError):
                    index[member.key] = fault_of(member, result)
                else:
                    index[member.key] = {"row": next(rows.identification(utterance, result))}
        write_json(index_of(self, job.shard), index, indent=None)
