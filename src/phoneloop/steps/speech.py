"""Finding the speech in a shard, and what is known of each utterance once it has been decoded."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from phoneloop.corpus import audio
from phoneloop.corpus.channel import ChannelMeter
from phoneloop.corpus.recording import Recording
from phoneloop.errors import AudioError, PhoneloopError
from phoneloop.files import write_json
from phoneloop.pipeline.graph import Node
from phoneloop.pipeline.speech import Speech
from phoneloop.pipeline.stored import Member, read_shard, store_of
from phoneloop.store import Record, write_store


def index_of(node: Node, shard: str) -> str:
    """For each utterance of a shard, why it is unusable, or else what was found."""
    return node.path(f"{shard}.json")


def find_speech(speech: Speech, shard: str) -> None:
    index: dict[str, dict[str, Any]] = {}

    def records() -> Iterator[tuple[str, Record]]:
        for member in chain(*read_shard(shard)):
            recording, meter = Recording(member.checked_source()), ChannelMeter()
            try:
                blocks = meter.watch(recording.blocks(speech.rate))
                found = speech.detect(blocks, recording.name, member.transcribed)
            except AudioError as error:
                index[member.key] = fault_of(member, error)
                continue
            index[member.key] = {"channel": meter.vector().astype(float).round(2).tolist()}
            yield from ((member.key, segment._asdict()) for segment in found)

    write_store(store_of(speech, shard), records())
    write_json(index_of(speech, shard), index, indent=None)


def fault_of(member: Member, error: AudioError) -> dict[str, Any]:
    """Without the file's name, which may change. A fault that may pass is not kept at all."""
    if isinstance(error.__cause__, OSError):
        raise PhoneloopError(str(error))
    return {"fault": str(error).removeprefix(audio.describe(member.source)), "reason": error.reason}
