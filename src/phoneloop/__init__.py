"""Spoken language recognition from phone n-grams, and phone recognition of non-native speech.

Each function imports its work only when it is called, so that importing the package costs nothing.
"""

from typing import TYPE_CHECKING

from phoneloop.errors import AudioError, NoSpeechError, PhoneloopError

if TYPE_CHECKING:
    from collections.abc import Sequence

    import pandas as pd

    from phoneloop.corpus.utterance import Utterance
    from phoneloop.experiment.decoded import Run
    from phoneloop.files import StrPath
    from phoneloop.model.api import Model

__all__ = [
    "AudioError",
    "NoSpeechError",
    "PhoneloopError",
    "compare",
    "find_audio",
    "load",
    "open_run",
]


def load(model: "StrPath", encoder: "StrPath | None" = None, device: str = "cpu") -> "Model":
    """A trained model, or a shipped one by its name, to identify and transcribe with."""
    from phoneloop.model.api import Model

    return Model(model, encoder, device)


def find_audio(*paths: "StrPath") -> "list[Utterance]":
    """The utterances in audio files, folders and manifests."""
    from phoneloop.corpus.read import find_audio

    return find_audio(list(map(str, paths)))


def open_run(folder: "StrPath") -> "Run":
    """A finished run, to read its counts, transforms and best paths."""
    from phoneloop.experiment.decoded import Run

    return Run(folder)


def compare(*runs: "StrPath", systems: "str | Sequence[str]" = ()) -> "pd.DataFrame":
    """The runs' metrics, the settings that differ, and paired differences in EER."""
    import pandas as pd

    from phoneloop.metrics.comparison import compare

    return pd.DataFrame(compare(runs, [systems] if isinstance(systems, str) else systems).rows)
