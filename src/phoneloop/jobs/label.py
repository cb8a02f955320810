import functools
from pathlib import Path
from typing import Any

from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.errors import AudioError
from phoneloop.experiment.shards import note_lost
from phoneloop.files import file_digest, read_json, write_json
from phoneloop.model import rows
from phoneloop.model.api import Model


def label(shard: str, model: str, settings: dict[str, Any], index: str) -> None:
    """`identify` on a shard. Its index is like that of the features, with each source's row too."""
    listed, digest_of = read_json(shard), functools.cache(file_digest)
    utterances = [
        Utterance(key, Source(*listed["sources"][key]), speaker=group[0])
        for group in listed["groups"]
        for key in group
    ]
    loaded = Model(Path(model))
    if settings["speech_detection"] == "energy":  # else the model's own
        loaded.speech_detection = "energy"
    results = loaded.identify_all(utterances, open_set=settings["open_set"])
    outcomes: dict[str, dict[str, Any]] = {}
    errors: dict[str, AudioError] = {}
    for u, result in zip(utterances, results, strict=True):
        if isinstance(result, AudioError):
            errors[u.id], outcomes[u.id] = result, {"error": str(result), "reason": result.reason}
        else:
            content = u.source.command or digest_of(u.source.path)
            outcomes[u.id] = {"digest": content, "row": next(rows.identification(u, result))}
    note_lost(shard, errors)
    write_json(index, outcomes, indent=None)
