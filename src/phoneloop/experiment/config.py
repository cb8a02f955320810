"""The configuration's schema. `phoneloop init` and the JSON schema are made from it."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from phoneloop.acoustic.folder import UNIVERSAL, shipped
from phoneloop.backend.settings import FUSED, Backend
from phoneloop.corpus.tier_names import Role
from phoneloop.decoding.settings import Decoder, Engine, Lattices
from phoneloop.encoders.weights import DEFAULT_ENCODER
from phoneloop.experiment.project import corpora_folder
from phoneloop.features.settings import CUTS, PERTURBATIONS, Features
from phoneloop.model.loading import WORLD, holds_model
from phoneloop.pipeline.registry import EMBEDDERS, FRAME_SCORERS
from phoneloop.speech import Detection
from phoneloop.systems.definitions import MULTPR, TABLE_1, Adaptation, System
from phoneloop.training.settings import Schedule
from phoneloop.training.transcripts import Spelling

CORPORA = "$PHONELOOP_CORPORA/"
DEFAULT_RECOGNIZERS = ["en", "zh", "multi"]


def _locate(path: str, info: ValidationInfo) -> str:
    """Paths are relative to the configuration's folder."""
    if path.startswith(CORPORA):
        return os.path.normpath(corpora_folder() / path.removeprefix(CORPORA))
    return os.path.normpath((info.context or Path.cwd()) / os.path.expanduser(path))  # noqa: PTH111


def _locate_recognizer(name: str, info: ValidationInfo) -> str:
    known = [MULTPR, *shipped(), *FRAME_SCORERS, *info.data.get("new_recognizers", ())]
    return name if name in known else _locate(name, info)


def _locate_model(name: str, info: ValidationInfo) -> str:
    folder = _locate(name, info)
    return name if name == WORLD and not holds_model(Path(folder)) else folder


def _locate_encoder(name: str, info: ValidationInfo) -> str | None:
    if name.lower() == "none":
        return None
    return folder if Path(folder := _locate(name, info)).is_dir() else name


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _names(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Location = Annotated[str, AfterValidator(_locate)]
Locations = Annotated[list[Location], BeforeValidator(_listed)]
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
    languages: Annotated[list[str], BeforeValidator(_listed)] = []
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


class Config(Section):
    title: str = "Results"
    """The report's heading."""
    notes: Annotated[list[str], BeforeValidator(_listed)] = []
    """Sentences to show beside the results."""
    embed_audio: bool = False
    """Put the suspect and wrongly named clips into the report, in place of links to them."""
    train: Locations = []
    """Speech with language labels: manifests, or folders in a known layout."""
    test: Locations = []
    """Further sets to test on."""
    languages: Annotated[list[str], BeforeValidator(_listed)] = []
    """Take only these languages from train and test."""
    tiers: dict[Role, Annotated[list[str], BeforeValidator(_listed)]] = {}
    """The tiers of ELAN's and Praat's files by their roles, such as language: Sprache."""
    language_names: dict[str, str] = {}
    """A name for each label, which identify prints beside it."""
    add_world: bool = False
    """Make the 102 languages of world candidates too. train may then have just one language."""
    train_on_all_splits: bool = False
    """Train on the dev and test splits of train too, in place of scoring them."""
    new_recognizers: dict[Name, NewRecognizer] = {}
    """Recognizers to train with Kaldi, by name."""
    network: NetworkTraining = NetworkTraining()
    """The one network that the new neural recognizers share."""
    recognizers: Annotated[
        list[Annotated[str, AfterValidator(_locate_recognizer)]], BeforeValidator(_listed)
    ] = []
    """Shipped, new or a folder. By default the new ones, or else the shipped ones. An encoder
    with no systems or engine needs none."""
    systems: Names = []
    """A1 to A5, B1 to B3, ivector, your own chains, and fusions such as A3+A4. By default A1, and
    with the default recognizers B1 too."""
    chains: dict[Name, System] = {}
    """Systems of your own, such as C1: {model: sat, steps: [cmllr, mean, variance]}."""
    ivector: IVectors = IVectors()
    """The size of the system ivector."""
    outside: dict[Name, Outside] = {}
    """Systems that were computed elsewhere, by name. They join systems."""
    default_systems: Names = []
    """The systems that model/ fuses. By default, all."""
    weights: dict[str, Annotated[float, Field(gt=0)]] = {}
    """Fusion weights for a recognizer, a system or NAME/SYSTEM. Others weigh 1."""
    fusion: Literal["trained", "equal"] = "trained"
    """How model/ weighs its systems, unless weights are given."""
    calibration: FixedCalibration | None = None
    """For model/, in place of one that is fitted on held-out folds."""
    engine: Engine = "exact"
    """Counts over all paths, from Kaldi's lattices, or from the best path."""
    likelihoods: Literal["int16", "float32"] = "int16"
    """The arithmetic of the Gaussians behind n-grams. int16 is faster, and within about 0.002."""
    acoustic_model: Literal["network", "gmm"] = "network"
    """Of a neural recognizer, for systems with no adaptation. The others always take its GMMs."""
    encoder: Annotated[str, AfterValidator(_locate_encoder)] | None = None
    """A speech encoder, such as openai/whisper-small or a folder. It adds the system pooled."""
    encoder_setup: Literal["fast", "full"] = "fast"
    """full pools the last two thirds of the layers, in passes of 30 s, and adds Whisper's detector.
    A recognizer on the encoder's frames implies it."""
    encoder_layers: list[Annotated[int, Field(ge=1)]] = []
    """The layers that pooled takes, from 1. By default, those that suit the encoder."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where the encoder runs. cuda needs the extra encoder."""
    augmentation: Augmentations | None = None
    """A copy of the back end's training speech for each entry, such as pieces+noise. By default,
    those that help a small corpus."""
    open_set: bool = False
    """Allow test languages that training lacks, and report the open-set Cavg."""
    diversity_floor: float = Field(0.01, gt=0)
    """The count from which Eq. 9 takes an n-gram as seen."""
    speech_detection: Detection = "neural"
    """How speech is found. energy is the papers' rule, which takes noise and music for speech."""
    features: Features = Features()
    """For recognizers that are trained here or elsewhere. Others bring their own."""
    decoder: Decoder = Decoder()
    lattices: Lattices = Lattices()
    adaptation: Adaptation = Adaptation()
    backend: Backend = Backend()
    non_native: NonNative | None = None
    """Also recognize the tests' phones, with the language recognizer as the observer."""
    label: Labelling | None = None
    """Only label an archive with a trained model."""
    sweep: dict[str, Any] = {}
    """Lists of values, such as backend.power: [0.5, 1]. Each combination of them is a run."""
    cache: Location | None = None
    """A folder of features, counts and recognizers that experiments share."""
    shard_hours: float = Field(4.0, gt=0, le=24)
    """The most audio in one job."""
    most_left_out: float = Field(0.1, ge=0, le=1)
    """The run stops when a larger share of a set's utterances is unusable."""
    data_digest: str = ""
    """Stop unless the data has this digest, as the record of an earlier run gives it."""
    allow_commands: bool = False
    """Run the commands in a wav.scp that phoneloop does not understand."""

    _runs: dict[str, "Config"] = {}

    @property
    def runs(self) -> dict[str, "Config"]:
        """A sweep's, by name. Its own settings are those of the first."""
        return self._runs

    def sweeping(self, sweep: dict[str, Any], runs: dict[str, "Config"]) -> "Config":
        config = self.model_copy(update={"sweep": sweep})
        config._runs = runs
        return config

    @property
    def definitions(self) -> dict[str, System]:
        return TABLE_1 | self.chains

    @property
    def named_systems(self) -> list[str]:
        """Each single system."""
        fusions = self.systems + self.default_systems
        return list(dict.fromkeys(name for fusion in fusions for name in fusion.split("+")))

    @property
    def neural(self) -> list[str]:
        """The new recognizers that have a network."""
        return [name for name, new in self.new_recognizers.items() if new.neural]

    @property
    def non_native_parts(self) -> list[str]:
        return [*self.non_native.recognizers.values()] if self.non_native else []

    @property
    def folders(self) -> list[str]:
        """The Kaldi recognizers that are there already: shipped, or in a folder."""
        parts = [*self.non_native_parts, *([self.network.start] if self.neural else [])]
        others = {*self.new_recognizers, *FRAME_SCORERS, MULTPR}
        return [
            given for given in dict.fromkeys([*parts, *self.recognizers]) if given not in others
        ]

    @field_validator("non_native")
    @classmethod
    def _locate_parts(cls, section: NonNative | None, info: ValidationInfo) -> NonNative | None:
        if section:
            given = section.recognizers.items()
            section.recognizers = {language: _locate_recognizer(r, info) for language, r in given}
        return section

    @field_validator("network")
    @classmethod
    def _locate_start(cls, section: NetworkTraining, info: ValidationInfo) -> NetworkTraining:
        section.start = _locate_recognizer(section.start, info)
        return section

    @model_validator(mode="after")
    def _is_consistent(self) -> "Config":
        if not (self.train or self.new_recognizers or self.label):
            raise ValueError("there is nothing to do. Give train, new_recognizers or label")
        if self.label and (self.train or self.new_recognizers):
            raise ValueError("label uses a finished model, so it needs a run of its own")
        if self.test and not self.train:
            raise ValueError("test needs train")
        if self.outside and (self.non_native or not self.train):
            raise ValueError("outside needs train, and cannot be the observer of non_native")
        taken = ["default", *self.definitions, *EMBEDDERS, *self.outside]
        for name in self.outside:
            if [*map(str.upper, taken)].count(name.upper()) > 1:
                raise ValueError(f"the name {name} is taken. Give the outside system another")
        for name, chain in self.chains.items():
            if name.upper() in {*TABLE_1, "DEFAULT", *map(str.upper, EMBEDDERS)}:
                raise ValueError(f"the name {name} is taken. Give the chain another")
            if chain.model == "sat" and chain.steps[:1] != ("cmllr",):
                raise ValueError(f"chain {name} uses the SAT model, so it must start with cmllr")
        if self.non_native:
            self.recognizers = self.recognizers or [MULTPR]
            self.languages = self.languages or list(self.non_native.recognizers)
            if not self.train or {*self.languages} != {*self.non_native.recognizers}:
                raise ValueError("non_native needs train for its observer, in the same languages")
        if MULTPR in self.recognizers and (not self.non_native or self.engine == "lattice"):
            raise ValueError(f"{MULTPR} needs non_native, and an engine other than lattice")
        if self.add_world:
            self._take_worlds_systems()
        self._choose_systems()
        if len(self.recognizers) > 1 and not self.backend.regularization:
            self.backend = replace(self.backend, regularization=FUSED)
        if not self.encoder and any(new.encoder_frames for new in self.new_recognizers.values()):
            raise ValueError("encoder_frames needs encoder")
        for name in self.neural:
            new = self.new_recognizers[name]
            if new.encoder_frames or name == self.network.start:
                raise ValueError(f"{name} is neural, so it cannot be start or take encoder_frames")
            if any("crop" in kinds for kinds in new.augmentation):
                raise ValueError(f"crop would part {name}'s speech from its transcript. Use scraps")
        return self

    def _take_worlds_systems(self) -> None:
        own = ["pooled", "whisper"]
        fixed = ["encoder_layers", "default_systems", "weights"]
        fixed += ["recognizers", "new_recognizers", "outside", "non_native", "calibration"]
        given = [name for name in fixed if getattr(self, name)]
        if given or self.systems not in ([], own):
            name = given[0] if given else "systems"
            raise ValueError(f"add_world takes the systems of world as they are. Leave {name} out")
        self.systems, self.encoder = own, self.encoder or DEFAULT_ENCODER

    def _choose_systems(self) -> None:
        """Only systems that decode phones, or the choice of an engine, call for recognizers."""
        self.systems = list(map(self._spell, self.systems))
        self.default_systems = list(map(self._spell, self.default_systems))
        self.recognizers = list(dict.fromkeys(self.recognizers or self.new_recognizers))
        joining = ["pooled", *self.outside] if self.encoder else [*self.outside]
        if not self.systems and self.recognizers:
            self.systems = ["A1"]
        elif not self.systems and (not joining or "engine" in self.model_fields_set):
            self.systems = ["A1", "B1"]
        if not self.recognizers and self.definitions.keys() & self.named_systems:
            self.recognizers = DEFAULT_RECOGNIZERS.copy()
        self.systems = list(dict.fromkeys([*self.systems, *joining]))

    def _spell(self, fusion: str) -> str:
        known = {name.upper(): name for name in [*self.definitions, *EMBEDDERS, *self.outside]}
        for name in fusion.split("+"):
            if name.strip().upper() not in known:
                raise ValueError(f"{name!r} is no system. Choose from {', '.join(known.values())}")
        return "+".join(known[name.strip().upper()] for name in fusion.split("+"))
