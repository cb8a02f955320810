"""What has been learnt of audio files, so that none is opened twice for the same question."""

from collections.abc import Callable
from dataclasses import dataclass, field

from phoneloop.corpus.audio import Header
from phoneloop.corpus.fingerprint import fingerprint, same_sound
from phoneloop.corpus.utterance import Source
from phoneloop.errors import AudioError


@dataclass
class Memory:
    """Whoever keeps it between runs gives a `name` that changes with a source's audio."""

    name: Callable[[Source], str] = repr
    headers: dict[str, Header] = field(default_factory=dict)  # by path, or by command
    digests: dict[str, str] = field(default_factory=dict)  # by path
    fingerprints: dict[str, str] = field(default_factory=dict)  # by name, in hexadecimal
    verdicts: dict[str, bool] = field(default_factory=dict)  # by two names with a space between

    def fingerprint(self, source: Source) -> bytes:
        """Empty for a steady sound, and for damaged audio, which is reported when it is used."""
        name = self.name(source)
        if name not in self.fingerprints:
            try:
                self.fingerprints[name] = fingerprint(source).hex()
            except AudioError:
                return b""
        return bytes.fromhex(self.fingerprints[name])

    def same_sound(self, first: Source, second: Source, seconds: float) -> bool:
        pair = f"{self.name(first)} {self.name(second)}"
        if pair not in self.verdicts:
            try:
                self.verdicts[pair] = same_sound(first, second, seconds)
            except AudioError:
                return False
        return self.verdicts[pair]
