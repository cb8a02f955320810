"""Finding a pretrained encoder's weights, without importing PyTorch."""

import importlib.util
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from phoneloop.errors import PhoneloopError
from phoneloop.files import digest, file_digest, read_json

FILES = ["config.json", "preprocessor_config.json", "model*.safetensors", "model*.index.json"]


class Weights(NamedTuple):
    name: str  # on Hugging Face, or a folder
    revision: str | None  # the commit, for a name
    digest: str
    folder: str

    @property
    def has_detector(self) -> bool:
        """Whether these are all of Whisper, whose decoder starts by naming the language."""
        kinds = read_json(Path(self.folder, "config.json")).get("architectures") or ()
        return not {"WhisperModel", "WhisperForConditionalGeneration"}.isdisjoint(kinds)


def find_weights(name: str, revision: str | None = None, expected: str = "") -> Weights:
    """Download them if they are not at hand. With `expected`, refuse all others."""
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        raise PhoneloopError(
            "An encoder needs the extra `encoder`. In phoneloop's folder, run: "
            "python -m pip install '.[encoder]'"
        )
    is_folder = Path(name).is_dir() or Path(name).is_absolute()
    folder = Path(name).absolute() if is_folder else _download(name, revision)
    files = sorted(path for pattern in FILES for path in folder.glob(pattern))
    if not _is_whole(folder):
        raise PhoneloopError(f"{name} is no speech encoder: it needs {', '.join(FILES[:3])}.")
    if "sampling_rate" not in read_json(folder / "preprocessor_config.json"):
        raise PhoneloopError(f"{name} does not take speech. Try openai/whisper-base.")
    found = digest([file_digest(path) for path in files if path.suffix == ".safetensors"])
    if expected not in ("", found):
        raise PhoneloopError(
            f"{name} holds other weights ({found}) than those that the model was trained with "
            f"({expected}). Give those with --encoder, or train again."
        )
    return Weights(name, None if is_folder else folder.name, found, str(folder))


def weights_of(encoder: Mapping[str, Any], moved_to: str = "") -> Weights:
    """Those that a model's description records, and no others."""
    revision = None if moved_to else encoder["revision"]
    return find_weights(moved_to or encoder["name"], revision, encoder["front_end"]["encoder"])


def _is_whole(folder: Path) -> bool:
    return all(any(folder.glob(pattern)) for pattern in FILES[:3])


def _download(name: str, revision: str | None) -> Path:
    """A copy in the cache is taken with no network: cluster nodes often have none."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, FILES[0], revision=revision)
        if isinstance(cached, str) and _is_whole(Path(cached).parent):
            return Path(cached).parent
        return Path(snapshot_download(name, revision=revision, allow_patterns=FILES))
    except Exception as error:  # the library has no common base for its errors
        raise PhoneloopError(
            f"The encoder {name} is no folder, and could not be fetched from Hugging Face "
            f"({str(error).splitlines()[0]}). Check its name, such as openai/whisper-base."
        ) from error
