"""A corpus as a Kaldi data directory."""

import re
import shlex
import shutil
import sysconfig
import wave
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from phoneloop.corpus import audio
from phoneloop.corpus.layouts.kaldi import LABEL_FILES, NAME_FILES
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.errors import PhoneloopError
from phoneloop.files import StrPath, write_text

TOKEN = re.compile(r"[\w.@+-]+", re.ASCII)


def write_kaldi(folder: StrPath, utterances: Sequence[Utterance], rate: int | None = None) -> None:
    """Write a new data directory. Audio stays where it is, behind a command if Kaldi needs one."""
    folder = Path(folder)
    if folder.exists() and any(folder.iterdir()):
        raise PhoneloopError(f"{folder}: the folder is not empty; name a new one")
    keys = _keys(utterances)
    rows = {key: utterance for (key, _), utterance in zip(keys, utterances, strict=True)}
    files = _audio_files({key: utterance.source for key, utterance in rows.items()}, rate)
    for label, name in LABEL_FILES.items():
        if any(getattr(utterance, label) for utterance in utterances):
            files[name] = {key: getattr(utterance, label) for key, utterance in rows.items()}
    if any("." in utterance.language for utterance in utterances):
        files.setdefault(LABEL_FILES["dialect"], {})  # or else the dot would start a dialect

    files["utt2spk"] = dict(keys)
    members = defaultdict(list)
    for key, speaker in sorted(keys):
        members[speaker].append(key)
    files["spk2utt"] = {speaker: " ".join(own) for speaker, own in members.items()}
    if any(key != utterance.id for key, utterance in rows.items()):
        files[NAME_FILES["id"]] = {key: utterance.id for key, utterance in rows.items()}
        files[NAME_FILES["speaker"]] = {speaker: rows[key].speaker for key, speaker in keys}

    for name, entries in files.items():
        lines = (f"{key} {entries[key]}".replace("\n", " ").strip() for key in sorted(entries))
        write_text(folder / name, "".join(f"{line}\n" for line in lines))


def write_wav(file: IO[bytes], source: Source, rate: int | None = None) -> None:
    """Write a source as the 16-bit mono WAV that Kaldi reads."""
    rate = rate or audio.probe(source.path).rate
    blocks = (np.rint(block * 32768).clip(max=32767) for block in audio.stream(source, rate))
    data = b"".join(block.astype("<i2").tobytes() for block in blocks)
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, rate, len(data) // 2, "NONE", ""))
        wav.writeframes(data)


def _keys(utterances: Sequence[Utterance]) -> list[tuple[str, str]]:
    """Utterance and speaker ids that sort alike: the user's if they do, or else numbers."""
    given = [(u.id, u.speaker or u.id) for u in utterances]
    in_order = [speaker for _, speaker in sorted(given)]
    if (
        all(TOKEN.fullmatch(name) for pair in given for name in pair)
        and in_order == sorted(in_order)
        and not any(u.id == u.speaker for u in utterances)  # which would read as no speaker
    ):
        return given
    speakers = {name: f"s{i:07d}" for i, name in enumerate(sorted({u.speaker for u in utterances}))}
    numbers = {name: i for i, name in enumerate(sorted(u.id for u in utterances))}
    keys = (f"{speakers[u.speaker]}-u{numbers[u.id]:08d}" for u in utterances)
    return [
        (k, speakers[u.speaker] if u.speaker else k) for k, u in zip(keys, utterances, strict=True)
    ]


def _audio_files(sources: Mapping[str, Source], rate: int | None) -> dict[str, dict[str, str]]:
    wholes = {key: source._replace(start=None, end=None) for key, source in sources.items()}
    if wholes == sources:
        return {"wav.scp": {key: _entry(source, rate) for key, source in sources.items()}}
    in_order = dict.fromkeys(wholes[key] for key in sorted(wholes))
    recordings = {whole: f"r{index:07d}" for index, whole in enumerate(in_order)}
    return {
        "wav.scp": {name: _entry(whole, rate) for whole, name in recordings.items()},
        "segments": {
            key: f"{recordings[wholes[key]]} {source.start or 0} {source.end or -1}"
            for key, source in sources.items()
        },
    }


def _entry(source: Source, rate: int | None) -> str:
    if "\n" in source.path:
        raise PhoneloopError(f"{source.path!r}: Kaldi cannot take a newline in a path; rename it")
    if source.command is not None:
        if source.channel is not None or rate:
            raise PhoneloopError(
                f"{audio.describe(source)}: a command's channel and rate cannot be changed; "
                "set them in the command"
            )
        return f"{source.command} |"
    if source.channel is None and _is_plain_wav(source.path, rate):
        return source.path
    program = shutil.which("phoneloop", path=sysconfig.get_path("scripts")) or "phoneloop"
    words = [program, "export", "wav"]
    words += ["--rate", str(rate)] if rate else []
    words += [] if source.channel is None else ["--channel", str(source.channel + 1)]
    return f"{shlex.join([*words, source.path])} |"


def _is_plain_wav(path: str, rate: int | None) -> bool:
    if not path.lower().endswith(".wav"):  # Kaldi gives some other endings a meaning
        return False
    try:
        with wave.open(path) as wav:
            shape = wav.getnchannels(), wav.getsampwidth(), rate or wav.getframerate()
            return shape == (1, 2, wav.getframerate())
    except (wave.Error, EOFError, OSError, RuntimeError):
        return False
