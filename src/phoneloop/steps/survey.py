"""What a run leaves out, and a digest of the rest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from phoneloop.errors import AudioError, NoSpeechError, PhoneloopError
from phoneloop.files import digest, read_json, write_json
from phoneloop.pipeline.graph import Node
from phoneloop.steps.speech import index_of
from phoneloop.steps.step import Job, Listing, Step

SHOWN = 20


@dataclass(frozen=True)
class Survey(Step):
    """Joins what the check of the headers found with what decoding the audio did."""

    sets: Listing
    decoder: Node  # the step that first decodes the audio
    shards: tuple[str, ...] = field(compare=False)
    most_left_out: float
    data_digest: str

    rule = "survey"

    @property
    def indexes(self) -> list[str]:
        return [index_of(self.decoder, shard) for shard in self.shards]

    @property
    def found(self) -> str:
        return self.path("survey.json")

    def outcomes(self) -> dict[str, dict[str, Any]]:
        return {key: outcome for path in self.indexes for key, outcome in read_json(path).items()}

    def run(self, job: Job) -> None:
        outcomes, left_out, content, usable = self.outcomes(), [], [], defaultdict(list)
        for name, rows in self.sets.read().items():
            faults = []
            for row in rows:
                outcome = outcomes.get(row["key"], {})
                if not row["fault"] and "fault" not in outcome:
                    usable[name, row["language"]].append(row)
                    content.append([name, row["labels"], row["digest"] if outcome else None])
                    continue
                cause = row["fault"] or row["source"] + outcome["fault"]
                reason = outcome.get("reason", AudioError.reason)
                left_out.append([name, row["id"], row["path"], cause, reason])
                if (name, reason) != ("archive", NoSpeechError.reason):  # archives hold many
                    faults.append(cause)
            refuse_too_many(name, faults, len(rows), self.most_left_out)
        data_digest = digest(sorted(content))
        if self.data_digest not in ("", data_digest):
            raise PhoneloopError(
                f"The data has the digest {data_digest}, and the recorded run had "
                f"{self.data_digest}. Restore the audio and labels, or remove data_digest."
            )
        amounts = [[*group, *_amount(rows)] for group, rows in sorted(usable.items())]
        write_json(self.found, {"left_out": left_out, "data": amounts, "data_digest": data_digest})


def refuse_too_many(name: str, faults: Sequence[str], utterances: int, share: float) -> None:
    if len(faults) > share * utterances:
        raise PhoneloopError(
            f"{len(faults)} of the {utterances} utterances in {name} are unusable, more than "
            f"{share:.0%}. Repair or remove them, or raise most_left_out.\n{indented(faults)}"
        )


def indented(faults: Sequence[str]) -> str:
    lines = list(faults[:SHOWN])
    if len(faults) > SHOWN:
        lines.append(f"and {len(faults) - SHOWN} more")
    return "\n".join(f"  {line}" for line in lines)


def _amount(rows: Sequence[dict[str, Any]]) -> tuple[int, int, str]:
    """Utterances, speakers and hours."""
    speakers = {row["speaker"] for row in rows} - {""}
    return len(rows), len(speakers), f"{sum(row['seconds'] for row in rows) / 3600:.4f}"
