"""The steps of language recognition: a back end for each embedder, and their fusions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from phoneloop.acoustic.folder import ALIGNMENT
from phoneloop.decoding.settings import Lattices
from phoneloop.errors import PhoneloopError
from phoneloop.experiment.config import Config
from phoneloop.experiment.data import Item
from phoneloop.experiment.plan_ivector import IVECTOR, plan_extractors
from phoneloop.experiment.plan_outside import plan_outside
from phoneloop.experiment.planner import Planner, hours
from phoneloop.features.settings import PIECES
from phoneloop.pipeline.augmentation import augmented
from phoneloop.pipeline.decode import Decode
from phoneloop.pipeline.gmm import GmmScorer, chain
from phoneloop.pipeline.network import gmm_of
from phoneloop.pipeline.ngram_vector import NgramVector
from phoneloop.pipeline.outside import Entries
from phoneloop.pipeline.registry import class_of
from phoneloop.pipeline.stage import Embedder, FrameScorer
from phoneloop.steps.backend import FitBackend
from phoneloop.steps.diversity import Diversity
from phoneloop.steps.fuse import Fuse, Fusion
from phoneloop.steps.step import Listing, Step

PAPER_FUSIONS = ("A3+A4", "B2+B3")
SMALL_HOURS, LONG_SECONDS = 4, 10  # of a corpus, and of an utterance


def plan_languages(planner: Planner, scorers: Sequence[FrameScorer]) -> Fuse:
    config, data, systems = planner.config, planner.data, _systems(planner)
    embedders: dict[str, Embedder] = {
        f"{scorer.name}/{name}": NgramVector(_last_pass(config, scorer, name), config.backend.power)
        for scorer in scorers
        for name in systems
        if name in config.definitions
    }
    steps: dict[str, tuple[Step, ...]] = {}  # that an embedder's files come from
    by_fold: dict[str, list[Embedder]] = {}
    for name in (name for name in systems if name not in config.definitions):
        if name in config.outside:
            embedder, step = plan_outside(planner, name)
            steps[member := f"outside/{name}"] = (step,)
        elif name == IVECTOR:
            extractors = plan_extractors(planner)
            embedder, *others = (extractor.embedder for extractor in extractors)
            member = f"{embedder.family}/{name}"
            steps[member], by_fold[member] = tuple(extractors), [*others]
        else:
            embedder = class_of(name).configure(planner.front_ends)
            member = f"{embedder.family}/{name}"
        embedders[member] = embedder
    trials, backends = Listing(data.trials()), []
    for member, embedder in embedders.items():
        kinds = _augmentations(planner, embedder)
        if embedder.find(Entries):  # nobody has computed them for perturbed speech
            kinds = [kind for kind in kinds if kind == PIECES]
        copies = [planner.stored(augmented(embedder, kind), data.training) for kind in kinds]
        # The training speech is sharded first and by itself, so that no test is perturbed.
        planner.cover(data.training, embedder)
        itself = planner.stored(embedder, [*data.training, *_tested(planner)])
        natural = (True, *(kind == PIECES for kind in kinds))
        total = hours(data.training) * len(natural)
        settings = replace(config.backend, subspace=config.backend.subspace or embedder.exact_up_to)
        unheard = tuple(
            planner.stored(augmented(own, kind), data.training)
            for own in by_fold.get(member, ())
            for kind in ("", *kinds)
        )
        fields = member, (itself, *copies), natural, trials, settings
        backends.append(FitBackend(*fields, unheard, steps.get(member, ()), hours=total))
    rows, pairs = _fusions(config, systems, list(embedders))
    return Fuse(tuple(backends), rows, pairs, trials, config.open_set, hours=hours(data.training))


def plan_diversities(planner: Planner, scorers: Sequence[FrameScorer]) -> Iterator[Diversity]:
    config = planner.config
    systems = tuple(name for name in _systems(planner) if name in config.definitions)
    if len(systems) > 1 or any(config.definitions[name].steps for name in systems):
        for scorer in scorers:
            passes = tuple(_last_pass(config, scorer, name) for name in systems)
            shards = planner.cover(_tested(planner), *passes)
            yield Diversity(systems, passes, config.diversity_floor, shards)


def _tested(planner: Planner) -> list[Item]:
    return [item for items in planner.data.tests.values() for item in items]


def _systems(planner: Planner) -> list[str]:
    """Each single system. Whisper's detector joins where it runs and has no other use."""
    named = planner.config.named_systems
    is_spare = planner.front_ends.taps.detector and {"detector", "whisper"}.isdisjoint(named)
    return [*named, "detector"] if is_spare else named


def _singles(fusions: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name for fusion in fusions for name in fusion.split("+")))


def _augmentations(planner: Planner, embedder: Embedder) -> list[str]:
    given, training = planner.config.augmentation, planner.data.training
    if given is not None or hours(training) > SMALL_HOURS:
        return given or []
    mostly_long = hours(i for i in training if i.seconds > LONG_SECONDS) > hours(training) / 2
    return [PIECES, *embedder.augmentation] if mostly_long else list(embedder.augmentation)


def _last_pass(config: Config, scorer: FrameScorer, name: str) -> Decode:
    system = config.definitions[name]
    if system.steps or config.acoustic_model == "gmm":
        scorer = gmm_of(scorer)
    if system.steps and not isinstance(scorer, GmmScorer):
        raise PhoneloopError(
            f"System {name} adapts Gaussians, and {scorer.name} has none. Leave one of them out."
        )
    if system.model == "sat" and not _has_sat(scorer):
        raise PhoneloopError(
            f"System {name} needs a SAT model, and the recognizer {scorer.name} has none. "
            "Leave the system out, or train the recognizer with sat: true."
        )
    if isinstance(scorer, GmmScorer):
        scorer = replace(scorer, quantized=config.likelihoods == "int16")
    lattices = config.lattices if config.engine == "lattice" else Lattices()
    return chain(Decode(scorer, config.engine, config.decoder, lattices), system, config.adaptation)


def _has_sat(scorer: FrameScorer) -> bool:
    parts = scorer.parts if isinstance(scorer, GmmScorer) else ()
    return len(parts) == 1 and ALIGNMENT in parts[0].files


def _fusions(
    config: Config, systems: Sequence[str], members: Sequence[str]
) -> tuple[tuple[Fusion, ...], tuple[Fusion, ...]]:
    """Each row of the results, and each pair of systems."""
    names = {part for member in members for part in (member, *member.split("/"))}
    if unknown := sorted(config.weights.keys() - names):
        raise PhoneloopError(
            f"weights: {unknown[0]} is not in this run. Choose from {', '.join(sorted(names))}."
        )

    def weights(chosen: Sequence[str], given: Mapping[str, float]) -> tuple[float, ...]:
        found = []
        for member in members:
            family, system = member.split("/")
            weight = given.get(member, given.get(family, 1) * given.get(system, 1))
            found.append(weight if system in chosen or member in chosen else 0)
        return tuple(weight / sum(found) for weight in found)

    papers = [fusion for fusion in PAPER_FUSIONS if {*fusion.split("+")} <= {*systems}]
    shown = [*systems, *config.systems, *papers]
    if len(members) > len(systems):
        shown += [member for member in members if member.split("/")[1] in config.definitions]
    rows = [Fusion(name, weights(name.split("+"), config.weights)) for name in dict.fromkeys(shown)]
    default = weights(_singles(config.default_systems) or systems, config.weights)
    if fixed := config.calibration:
        if strangers := fixed.scales.keys() - {*systems}:
            raise PhoneloopError(f"calibration: {min(strangers)} is no system of this run.")
        scales = tuple(fixed.scales.get(member.split("/")[1], 0) for member in members)
        rows.append(Fusion("default", scales, unknown=fixed.unknown))
    else:
        rows.append(Fusion("default", default, config.fusion == "trained" and not config.weights))
    pairs = [Fusion("+".join(pair), weights(pair, {})) for pair in combinations(systems, 2)]
    return tuple(rows), tuple(pairs)
