"""The steps of language recognition: passes, back ends and their fusions."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

from phoneloop.errors import PhoneloopError
from phoneloop.experiment.config import Config
from phoneloop.experiment.plan_recognizers import Planned
from phoneloop.experiment.planner import Planner
from phoneloop.systems.definitions import POOLED, POOLED_MEMBER, Decoding, System

PAPER_FUSIONS = ("A3+A4", "B2+B3")


def single_systems(fusions: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name for fusion in fusions for name in fusion.split("+")))


def decoding_of(config: Config) -> Decoding:
    """Without the lattice engine, its settings are no part of any key."""
    lattices = config.lattices if config.engine == "lattice" else Decoding().lattices
    return Decoding(config.engine, config.decoder, lattices, config.adaptation)


def plan_languages(planner: Planner, recognizers: Sequence[Planned]) -> str:
    """Returns the key of the last step, which fuses the systems."""
    config, data = planner.config, planner.data
    systems = single_systems([*config.systems, *config.default_systems])
    decoded, recipes = [name for name in systems if name != POOLED], ("", *config.augmentation)
    # For each member of the fusion, the steps that give its vectors: one for each recipe.
    vectors = {
        f"{recognizer.name}/{name}": {
            "decode": [plan_pass(planner, recognizer, name, r) for r in recipes]
        }
        for recognizer in recognizers
        for name in decoded
    }
    features = [recognizer.features(planner) for recognizer in recognizers if decoded]
    if POOLED in systems:
        more = dict.fromkeys([*recipes, *config.pooled_augmentation])
        encoded = [planner.features(planner.encoder_front_end, recipe) for recipe in more]
        vectors[POOLED_MEMBER] = {"features": encoded}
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
        ((_, *copies),) = after.values()
        backends.append(
            planner.steps.add(
                "backend",
                member,
                settings=asdict(config.backend),
                data=trials,
                after=after,
                shards=[sorted({*training, *tested}), *[training] * len(copies)],
                hours=hours * (1 + len(copies)),
            )
        )
    settings = _fusions(config, systems, list(vectors))
    return planner.steps.add(
        "fuse", "systems", settings=settings, data=trials, after={"backend": backends}, hours=hours
    )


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
        alone = (member for member in members if member != POOLED_MEMBER)
        rows |= {member: [float(member == other) for other in members] for member in alone}
    return {
        "members": members,
        "rows": list(rows.items()),
        "default": row(single_systems(config.default_systems) or systems),
        "trained": config.fusion == "trained" and not config.weights,
        "open_set": config.open_set,
        "pairs": [[*pair, row(pair, {})] for pair in combinations(systems, 2)],
    }
