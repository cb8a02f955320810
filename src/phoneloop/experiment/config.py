"""The configuration's schema. `phoneloop init` and the JSON schema are made from it."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from phoneloop.backend.settings import FUSED, Backend
from phoneloop.corpus.tier_names import Role
from phoneloop.decoding.settings import Decoder, Engine, Lattices
from phoneloop.encoders.weights import DEFAULT_ENCODER
from phoneloop.experiment.config_sections import (
    Augmentations,
    FixedCalibration,
    IVectors,
    Labelling,
    Location,
    Locations,
    Name,
    Names,
    NetworkTraining,
    NewRecognizer,
    NonNative,
    Outside,
    Section,
    listed,
    locate_encoder,
    locate_recognizer,
)
from phoneloop.features.settings import Features
from phoneloop.pipeline.registry import EMBEDDERS, FRAME_SCORERS
from phoneloop.speech import Detection
from phoneloop.systems.definitions import MULTPR, TABLE_1, Adaptation, System

DEFAULT_RECOGNIZERS = ["en", "zh", "multi"]


class Config(Section):
    title: str = "Results"
    """The report's heading."""
    notes: Annotated[list[str], BeforeValidator(listed)] = []
    """Sentences to show beside the results."""
    embed_audio: bool = False
    """Put the suspect and wrongly named clips into the report, in place of links to them."""
    train: Locations = []
    """Speech with language labels: manifests, or folders in a known layout."""
    test: Locations = []
    """Further sets to test on."""
    languages: Annotated[list[str], BeforeValidator(listed)] = []
    """Take only these languages from train and test."""
    tiers: dict[Role, Annotated[list[str], BeforeValidator(listed)]] = {}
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
        list[Annotated[str, AfterValidator(locate_recognizer)]], BeforeValidator(listed)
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
    encoder: Annotated[str, AfterValidator(locate_encoder)] | None = None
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
            section.recognizers = {language: locate_recognizer(r, info) for language, r in given}
        return section

    @field_validator("network")
    @classmethod
    def _locate_start(cls, section: NetworkTraining, info: ValidationInfo) -> NetworkTraining:
        section.start = locate_recognizer(section.start, info)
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
