"""The steps of language recognition: passes, back ends and their fusions."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

from phoneloop.errors import PhoneloopError
from phoneloop.experiment.config import Config
from phoneloop.experiment.plan_recognizers import Planned
from phoneloop.experiment.planner import Planner
from phoneloop.features.settings import PIECES
from phoneloop.systems.definitions import (
    DETECTOR,
    ENCODER_MEMBERS,
    ENCODER_SYSTEMS,
    Decoding,
    System,
)

PAPER_FUSIONS = ("A3+A4", "B2+B3")
SMALL_HOURS, LONG_SECONDS = 4, 10  # of a corpus, and of an utterance
ENCODED_COPIES = (f"{PIECES}+slow+channel+noise", f"{PIECES}+fast+reverb+channel")


def single_systems(fusions: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name for fusion in fusions for name in fusion.split("+")))


def decoding_of(config: Config) -> Decoding:
    """Without the lattice engine, its settings are no part of any key."""
    lattices = config.lattices if config.engine == "lattice" else Decoding().lattices
    return Decoding(config.engine, config.decoder, lattices, config.adaptation)


def plan_languages(planner: Planner, recognizers: Sequence[Planned]) -> str:
    """Returns the key of the last step, which fuses the systems."""
    config, data = planner.config, planner.data
    systems = _systems(planner)
    decoded = [name for name in systems if name not in ENCODER_SYSTEMS]
    recipes = {name: _recipes(planner, name) for name in systems}
    # For each member of the fusion, the steps that give its vectors: one for each recipe.
    vectors = {
        f"{recognizer.name}/{name}": {
            "decode": [plan_pass(planner, recognizer, name, r) for r in recipes[name]]
        }
        for recognizer in recognizers
        for name in decoded
    }
    features = [recognizer.features(planner) for recognizer in recognizers if decoded]
    for member, name in ENCODER_MEMBERS.items():
        if name in systems:
            front_end = planner.encoder_front_end
            encoded = [planner.features(front_end, recipe) for recipe in recipes[name]]
            vectors[member] = {"features": encoded}
            features.append(encoded[0])
    training = planner.shards_of(data.training, *features)
    tested = sorted(
        {s for items in data.tests.values() for s in planner.shards_of(items, *features)}
    )
    if len(decoded) > 1 or any(config.definitions[name].steps for name in decoded):
        for recognizer in recognizers:
            passes = [vectors[f"{recognizer.name}/{name}"]["decode"][0] for name in decoded]
            settings = {"floor": config.diversity_floor, "systems": decoded}
            planner.steps.add(
                "diversity",
                recognizer.name,
                settings=settings,
                after={"decode": passes},
                shards=tested,
            )
    trials, hours, backends = data.trials(), planner.hours(data.training), []
    for member, after in vectors.items():
        own = recipes[member.split("/")[1]]
        unperturbed = [recipe in ("", PIECES) for recipe in own]
        given = {"vector": ENCODER_MEMBERS.get(member), "unperturbed": unperturbed}
        backends.append(
            planner.steps.add(
                "backend",
                member,
                settings=asdict(config.backend) | given,
                data=trials,
                after=after,
                shards=[sorted({*training, *tested}), *[training] * (len(own) - 1)],
                hours=hours * len(own),
            )
        )
    settings = _fusions(config, systems, list(vectors))
    return planner.steps.add(
        "fuse", "systems", settings=settings, data=trials, after={"backend": backends}, hours=hours
    )


def _systems(planner: Planner) -> list[str]:
    config, weights = planner.config, planner.weights
    named = single_systems([*config.systems, *config.default_systems])
    if weights and weights.has_detector:
        return single_systems([*named, DETECTOR])
    if DETECTOR in named:
        raise PhoneloopError(
            f"The system {DETECTOR} needs Whisper, with its decoder. Leave it out."
        )
    return named


def _recipes(planner: Planner, system: str) -> list[str]:
    """The copies of the training speech that a back end takes. The first is the speech itself."""
    given, training = planner.config.augmentation, planner.data.training
    hours = planner.hours(training)
    if given is not None or hours > SMALL_HOURS:
        return ["", *(given or ())]
    mostly_long = planner.hours(i for i in training if i.seconds > LONG_SECONDS) > hours / 2
    return ["", *[PIECES] * mostly_long, *ENCODED_COPIES * (system in ENCODER_SYSTEMS)]


def plan_pass(planner: Planner, recognizer: Planned, name: str, recipe: str) -> str:
    system = planner.config.definitions[name]
    if system.model == "sat" and not recognizer.has_sat:
        raise PhoneloopError(
            f"System {name} needs a SAT model, and the recognizer {recognizer.name} has none. "
            "Leave the system out, or train the recognizer with sat: true."
        )
    return _plan_chain(planner, recognizer, system, recipe)


def _plan_chain(planner: Planner, recognizer: Planned, system: System, recipe: str) -> str:
    decoding = decoding_of(planner.config)
    if not system.steps:  # a first pass serves every way of adapting
        decoding = Decoding(decoding.engine, decoding.decoder, decoding.lattices)
    before = [_plan_chain(planner, recognizer, system.before, recipe)] if system.before else []
    return planner.steps.add(
        "decode",
        f"{recognizer.name}/{system}" + f" on {recipe}" * bool(recipe),
        settings={"system": asdict(system), **asdict(decoding)},
        after={
            "features": recognizer.features(planner, recipe),
            "recognizer": recognizer.key,
            "before": before,
        },
        kaldi=decoding.engine == "lattice",
        recognizer=recognizer.details(),
    )


def _fusions(config: Config, systems: Sequence[str], members: Sequence[str]) -> dict[str, Any]:
    """Each row of the results, and each pair, as the weights P(f, a) of Eq. 5."""
    names = {part for member in members for part in (member, *member.split("/"))}
    if unknown := sorted(config.weights.keys() - names):
        raise PhoneloopError(
            f"weights: {unknown[0]} is not in this run. Choose from {', '.join(sorted(names))}."
        )

    def row(chosen: Sequence[str], given: Mapping[str, float] = config.weights) -> list[float]:
        weights = []
        for member in members:
            recognizer, system = member.split("/")
            weight = given.get(member, given.get(recognizer, 1) * given.get(system, 1))
            weights.append(weight * (system in chosen))
        return [weight / sum(weights) for weight in weights]

    papers = [fusion for fusion in PAPER_FUSIONS if {*fusion.split("+")} <= {*systems}]
    rows = {name: row(name.split("+")) for name in [*systems, *config.systems, *papers]}
    if len(members) > len(systems):
        alone = (member for member in members if member not in ENCODER_MEMBERS)
        rows |= {member: [float(member == other) for other in members] for member in alone}
    return {
        "members": members,
        "rows": list(rows.items()),
        "default": row(single_systems(config.default_systems) or systems),
        "trained": config.fusion == "trained" and not config.weights,
        "open_set": config.open_set,
        "pairs": [[*pair, row(pair, {})] for pair in combinations(systems, 2)],
    }
