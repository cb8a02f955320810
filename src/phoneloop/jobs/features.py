import functools
import sys
from collections.abc import Iterator
from typing import Any

from phoneloop.corpus.utterance import Source
from phoneloop.errors import AudioError
from phoneloop.experiment.shards import note_lost
from phoneloop.features.front_end import extract
from phoneloop.features.settings import front_end_of
from phoneloop.files import file_digest, read_json, write_json
from phoneloop.store import Record, write_store


def features(shard: str, settings: dict[str, Any], weights: str, segments: str, index: str) -> None:
    """A shard's features, and an index that gives each source's digest, or why it is unusable."""
    front_end, outcomes = front_end_of(settings["front_end"]), {}
    errors: dict[str, AudioError] = {}
    digest_of, sources = functools.cache(file_digest), read_json(shard)["sources"]
    recipe, detection = settings["recipe"], settings["speech_detection"]
    whole = set(sources if settings["whole_if_none"] is True else settings["whole_if_none"])

    def records() -> Iterator[tuple[str, Record]]:
        for key, fields in sources.items():
            source = Source(*fields)
            try:
                found = list(extract(source, front_end, recipe, weights, detection, key in whole))
            except AudioError as error:
                errors[key], outcomes[key] = error, {"error": str(error), "reason": error.reason}
                print(error, file=sys.stderr)
                continue
            outcomes[key] = {"digest": source.command or digest_of(source.path)}
            yield from (
                (key, segment.to_record(settings.get("keep_frames", True))) for segment in found
            )

    write_store(segments, records())
    note_lost(shard, errors)
    write_json(index, outcomes, indent=None)
