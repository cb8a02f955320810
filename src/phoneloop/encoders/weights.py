"""Finding a pretrained encoder's weights, and what is known of it without loading them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phoneloop.encoders import hub
from phoneloop.encoders.cache import remembered_digest
from phoneloop.errors import PhoneloopError
from phoneloop.files import digest, read_json

DEFAULT_ENCODER = "openai/whisper-small"
SINGLE, INDEX, VARIANTS = "model.safetensors", "model.safetensors.index.json", "model*.safetensors"
PROCESSORS = ("preprocessor_config.json", "processor_config.json")  # transformers 4, and 5
FILES = ("config.json", *PROCESSORS, SINGLE, INDEX, "model-*.safetensors")
WITH_DECODER = {"WhisperModel", "WhisperForConditionalGeneration"}
MULTILINGUAL_TOKENS = 51865  # English-only models have one fewer, and large-v3 has one more
MOST_LANGUAGES = 100


@dataclass(frozen=True)
class Weights:
    name: str  # on Hugging Face, or a folder
    revision: str | None  # the commit, for a name
    digest: str
    folder: str
    is_whisper: bool  # or else of the wav2vec 2.0 family
    layers: int
    width: int  # of a frame
    units: int  # of a layer's feed-forward block
    decoder_layers: int
    languages: int  # that its detector knows

    @property
    def has_detector(self) -> bool:
        """Whether this is a multilingual Whisper, whose decoder starts by naming the language."""
        return self.languages > 0

    def needs_torch(self, device: str = "cpu") -> bool:
        return device != "cpu" or not self.is_whisper

    def memory_mb(self, device: str = "cpu") -> int:
        """Enough for a job that runs all of it, and that may have to build its graph."""
        millions = self._layer_weights * (self.layers + 1.4 * self.decoder_layers) / 1e6
        if self.needs_torch(device):
            return round(2000 + 8 * millions)
        return round(500 + 2 * millions + self.width / 2)

    def cpu_seconds(self, audio_seconds: float, device: str = "cpu") -> float:
        """Enough for such a job on a slow core: a limit for a scheduler, and no forecast."""
        products = 50 * self._layer_weights * self.layers  # for a second of speech
        rate = 5e9 if self.needs_torch(device) and device == "cpu" else 2e10
        return (600 + audio_seconds) * products / rate

    @property
    def _layer_weights(self) -> int:
        return self.width * (4 * self.width + 2 * self.units)


def find_weights(name: str, revision: str | None = None, expected: str = "") -> Weights:
    """Download them if they are not at hand. With `expected`, a digest, refuse all others."""
    is_folder = Path(name).is_dir() or Path(name).is_absolute() or name.startswith(".")
    folder = Path(name).absolute() if is_folder else hub.cached_snapshot(name, revision)
    if folder is None or (not is_folder and _missing(folder)):
        folder = hub.download(name, revision, FILES)
    if missing := _missing(folder):
        raise PhoneloopError(
            f"{name} is no speech encoder: it has no {missing}. Give a folder that transformers "
            f"saved, or a name such as {DEFAULT_ENCODER}."
        )
    facts = _facts(name, read_config(folder))
    found = _digest(tensor_files(folder))
    # Models of format 1 name every variant of the weights, such as large-v3's copy in float32.
    if expected not in ("", found) and expected != _digest(sorted(folder.glob(VARIANTS))):
        raise PhoneloopError(
            f"{name} holds other weights ({found}) than those that the model was trained with "
            f"({expected}). Give those with --encoder, or train again."
        )
    return Weights(
        name, None if is_folder else folder.name, expected or found, str(folder), **facts
    )


def read_config(folder: str | Path, file: str = "config.json") -> dict[str, Any]:
    try:
        return dict(read_json(Path(folder, file)))
    except (ValueError, TypeError) as error:
        raise PhoneloopError(f"{Path(folder, file)} is damaged. Fetch or copy it again.") from error


def tensor_files(folder: Path) -> list[Path]:
    if (folder / SINGLE).exists() or not (folder / INDEX).exists():
        return [folder / SINGLE]
    shards = read_config(folder, INDEX).get("weight_map", {}).values()
    return [folder / shard for shard in sorted({*shards} or {SINGLE})]


def _digest(files: list[Path]) -> str:
    return digest(list(map(remembered_digest, files)))


def _missing(folder: Path) -> str:
    """The first file that is needed and absent, as after a download that was cut off."""
    for path in (folder / "config.json", *tensor_files(folder)):
        if not path.is_file():
            return path.name
    if "conv_stride" in read_config(folder) and not any((folder / p).exists() for p in PROCESSORS):
        return PROCESSORS[0]  # it says whether wav2vec 2.0 wants its samples normalized
    return ""


def _facts(name: str, config: dict[str, Any]) -> dict[str, Any]:
    kind = config.get("model_type")
    try:
        if kind == "whisper":
            return _whisper_facts(config)
        if "conv_stride" in config:
            return {
                "is_whisper": False,
                "layers": config["num_hidden_layers"],
                "width": config["hidden_size"],
                "units": config["intermediate_size"],
                "decoder_layers": 0,
                "languages": 0,
            }
    except KeyError as error:
        raise PhoneloopError(f"The config.json of {name} has no {error}. Save it again.") from None
    raise PhoneloopError(
        f"{name} is a {kind} model. Give Whisper or one of the wav2vec 2.0 family, such as "
        f"{DEFAULT_ENCODER}."
    )


def _whisper_facts(config: dict[str, Any]) -> dict[str, Any]:
    has_decoder = not WITH_DECODER.isdisjoint(config.get("architectures") or ())
    languages = 0
    if has_decoder and config["vocab_size"] >= MULTILINGUAL_TOKENS:
        languages = 100 if config["num_mel_bins"] == 128 else 99  # large-v3 added Cantonese
    return {
        "is_whisper": True,
        "layers": config["encoder_layers"],
        "width": config["d_model"],
        "units": config["encoder_ffn_dim"],
        "decoder_layers": config["decoder_layers"] if has_decoder else 0,
        "languages": languages,
    }
