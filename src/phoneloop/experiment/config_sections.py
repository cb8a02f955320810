"""The sections of a configuration, and the kinds of value that its keys take."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from phoneloop.acoustic.folder import UNIVERSAL, shipped
from phoneloop.experiment.project import corpora_folder
from phoneloop.features.settings import CUTS, PERTURBATIONS
from phoneloop.model.loading import WORLD, holds_model
from phoneloop.pipeline.registry import FRAME_SCORERS
from phoneloop.systems.definitions import MULTPR
from phoneloop.training.settings import Schedule
from phoneloop.training.transcripts import Spelling

CORPORA = "$PHONELOOP_CORPORA/"


def _locate(path: str, info: ValidationInfo) -> str:
    """Paths are relative to the configuration's folder."""
    if path.startswith(CORPORA):
        return os.path.normpath(corpora_folder() / path.removeprefix(CORPORA))
    return os.path.normpath((info.context or Path.cwd()) / os.path.expanduser(path))  # noqa: PTH111


def locate_recognizer(name: str, info: ValidationInfo) -> str:
    known = [MULTPR, *shipped(), *FRAME_SCORERS, *info.data.get("new_recognizers", ())]
    return name if name in known else _locate(name, info)


def _locate_model(name: str, info: ValidationInfo) -> str:
    folder = _locate(name, info)
    return name if name == WORLD and not holds_model(Path(folder)) else folder


def locate_encoder(name: str, info: ValidationInfo) -> str | None:
    if name.lower() == "none":
        return None
    return folder if Path(folder := _locate(name, info)).is_dir() else name


def listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _names(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Location = Annotated[str, AfterValidator(_locate)]
Locations = Annotated[list[Location], BeforeValidator(listed)]
Name = Annotated[str, Field(pattern=r"^\w[\w.-]{0,63}$")]
Names = Annotated[list[str], BeforeValidator(_names)]
_KIND = f"({'|'.join([*PERTURBATIONS, *CUTS])})"
Augmentations = Annotated[
    list[Annotated[str, Field(pattern=rf"^{_KIND}(\+{_KIND})*$")]], BeforeValidator(_names)
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


class NewRecognizer(Section):
    data: Locations = Field(min_length=1)
    """Transcribed speech. Its test split is held out to measure phone accuracy."""
    lexicon: Location | None = None
    """A Kaldi lexicon. Without one, eSpeak NG pronounces the words."""
    ipa: bool = False
    """The text is written in IPA, and so needs neither."""
    voices: dict[str, str] = {}
    """The eSpeak voice for a language label that does not name one."""
    shared_phones: bool | Literal["narrow"] = False
    """Fold the phones of all the data's languages into one set: of 47, or narrow for over 100."""
    languages: Annotated[list[str], BeforeValidator(listed)] = []
    """Take only these languages from the data."""
    language_hours: float | None = Field(None, gt=0)
    """Train on at most about this much of each language, so that none outweighs the rest."""
    neural: bool = False
    """Train a network on an encoder's frames, and the GMMs on its bottleneck. See network."""
    encoder_frames: bool = False
    """Train on the encoder's frames, in place of MFCCs."""
    gaussians: int = Field(32, ge=1, le=256)
    """A state, where it has data enough."""
    rounds: int = Field(30, ge=4, le=200)
    """Of estimation, from the flat start."""
    parts: int | None = Field(None, ge=1)
    """Of the speech, with a thread each. By default one for up to two hours, and at least two."""
    sat: bool = True
    """Also train the SAT model that systems B1 to B3 need."""
    augmentation: Augmentations = []
    """A perturbed copy of the speech for each entry, such as fast+noise."""
    credits: str = ""
    """The corpora's makers and licences, to be kept with the recognizer."""

    @property
    def spelling(self) -> Spelling:
        return Spelling(self.lexicon, self.voices, self.shared_phones, self.ipa)


class IVectors(Section):
    gaussians: int | None = Field(default=None, ge=2, le=8192)
    """Of the UBM. By default 128 for two hours of speech, and up to 2,048."""
    dimension: int | None = Field(default=None, ge=2, le=1000)
    """By default 140 for two hours, and up to 600."""
    rounds: int = Field(default=5, ge=1, le=50)
    """Of the extractor's training."""
    parts: int | None = Field(default=None, ge=1, le=200)
    """Of the speech, with a job each in every round. By default one for ten hours, up to 20."""


class Outside(Section):
    scores: Locations = []
    """Tables like results/scores/. Those of train must come from a model that did not hear it."""
    embeddings: Locations = []
    """A vector for each utterance: Kaldi's ark or scp, or NumPy's npz or npy."""
    posteriors: Locations = []
    """A matrix [frame, phone] for each utterance, in the same formats."""
    log_likelihoods: Locations = []
    """The same in logs. Log posteriors and logits go here too."""
    ctm: Locations = []
    """Each utterance's phones, with their times."""
    phones: Location | None = None
    """For matrices: each column's phone, one a line or as Kaldi's phones.txt."""
    frame_shift: float = Field(0.01, ge=0.005, le=0.1)
    """For matrices: the seconds from one row to the next."""
    acoustic_scale: float | None = Field(None, gt=0, le=10)
    """For each row of a matrix. By default 1 with CTC, and else the decoder's for each 10 ms."""

    @property
    def files(self) -> list[str]:
        return self.scores + self.embeddings + self.posteriors + self.log_likelihoods + self.ctm

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> "Outside":
        kinds = self.scores, self.embeddings, self.posteriors, self.log_likelihoods, self.ctm
        if sum(map(bool, kinds)) != 1:
            raise ValueError("give one of scores, embeddings, posteriors, log_likelihoods and ctm")
        if bool(self.posteriors or self.log_likelihoods) != bool(self.phones):
            raise ValueError(
                "posteriors and log_likelihoods need phones, and nothing else takes it"
            )
        return self


class NetworkTraining(Section):
    start: str = UNIVERSAL
    """The recognizer that aligns the speech first. If it is neural, its network is trained on."""
    layers: list[Annotated[int, Field(ge=1)]] = []
    """The encoder's layers that the network takes, beside those that start takes."""
    narrow_phones: bool = False
    """Give the network the narrow phones, whichever the GMMs and the n-grams have."""
    schedule: Schedule = Schedule()


class FixedCalibration(Section):
    """For training speech whose folds flatter some systems, as when speakers are unnamed."""

    scales: dict[str, Annotated[float, Field(gt=0)]] = Field(min_length=1)
    """For each system, the factor from its margins to log-likelihoods."""
    unknown: float
    """The margin that each system gives to an unknown language."""


class Labelling(Section):
    model: Annotated[str, AfterValidator(_locate_model)]
    """A trained model's folder, or world."""
    data: Locations = Field(min_length=1)
    """Audio files, folders or manifests."""


class NonNative(Section):
    recognizers: dict[str, str] = Field(min_length=2)
    """For each language, its recognizer: new, shipped or a folder."""
    min_seconds: float = Field(5.0, ge=0)
    """Shorter utterances are not scored."""
    nearest_by: Literal["ipa", "acoustics"] = "ipa"
    """How a source language's phone is chosen for each phone of the target."""
    correspondence: Location | None = None
    """A table whose rows replace those choices, like results/correspondence.tsv."""
    prior_frames: float = Field(500.0, ge=0)
    """The weight of the identity in MLLR."""
