"""What to do after training, the most useful first. The terminal uses it too, so no pandas."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from phoneloop.backend.learning_curve import FEW, MANY
from phoneloop.metrics.folder import ResultsFolder
from phoneloop.systems.definitions import TABLE_1

DEFAULT = "default"  # the system that model/ holds
ENOUGH_SPEAKERS = 5  # a language, for folds that share none
GOOD = 90  # percent
NAMED = 5  # languages, in a sentence


class Advice(NamedTuple):
    title: str
    text: str
    command: str = ""


def is_experiment(results: ResultsFolder) -> bool:
    """Whether the run compares adaptations or baselines, beyond a plain run's A1 and B1."""
    config = results.record["config"]
    compared = {*TABLE_1, "ivector", *config.get("chains", ()), *config.get("outside", ())}
    systems = {name for row in results.rows("metrics") for name in row["system"].split("+")}
    return "observer" in results.names or bool(systems & compared - {"A1", "B1"})


def next_steps(results: ResultsFolder, model: str) -> Iterator[Advice]:
    tests = results.rows("metrics", system=DEFAULT)
    if suspects := len(results.rows("suspect_labels")):
        yield Advice(
            "Check the suspect labels",
            f"Listen to {'them' if suspects > 1 else 'it'} in the report, correct what is wrong, "
            "and train again, which is quick.",
        )
    if apart := results.record.get("own_channel"):
        yield Advice(
            "Vary the recording conditions",
            f"Record {listed(apart)} with the microphones and rooms of the other languages.",
        )
    if not results.record["config"].get("encoder") and float(tests[0]["accuracy"] or 0) < GOOD:
        yield Advice(
            "Use the pretrained encoder",
            "It makes far fewer errors than phone n-grams, for one download.",
            "phoneloop train DATA --out DIR",
        )
    yield from _more_data(results, tests[0])
    if [row["test"] for row in tests] == ["folds"]:
        yield Advice(
            "Test on other recordings",
            "Speech from another place, year or microphone shows what to expect in use.",
            "phoneloop train DATA --test OTHER_DATA --out DIR",
        )
    yield Advice(
        "Label your recordings",
        "This gives each language's stretches, and a page on which to check them.",
        f"phoneloop identify {shlex.quote(model)} AUDIO --report archive.html",
    )


def _more_data(results: ResultsFolder, test: dict[str, str]) -> Iterator[Advice]:
    speakers = {
        row["language"]: int(row["speakers"]) for row in results.rows("data", set="training")
    }
    if unnamed := [language for language, count in speakers.items() if not count]:
        yield Advice(
            "Name the speakers",
            f"Give {listed(unnamed)} a folder for each speaker, or a speaker column, so that no "
            "voice is tested that was also trained on.",
        )
    halves = {row["taken_from"]: row for row in results.rows("learning_curve", share="0.5000")}
    rising = {kind for kind, row in halves.items() if float(row["gain_low"] or 0) > 0}
    if few := [language for language, count in speakers.items() if 0 < count < ENOUGH_SPEAKERS]:
        yield Advice("Record more speakers", f"Aim for five or more of {listed(few)}.")
    elif rising:
        kind = FEW if FEW in rising else MANY
        what = "speakers" if kind == FEW else "speech"
        gain = float(halves[kind]["gain"])
        yield Advice(
            f"Record more {what}", f"The last doubling gained {gain:.1f} points of accuracy."
        )
    languages = results.rows("languages", test=test["test"], system=DEFAULT)
    weak = [
        row for row in languages if float(row["accuracy_high"] or 100) < float(test["accuracy"])
    ]
    if weak:
        names = [row["language"] for row in sorted(weak, key=lambda row: float(row["accuracy"]))]
        yield Advice("Start with the weakest languages", f"Add speech of {listed(names)}.")


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMED} more" if len(names) > NAMED else ""
    return ", ".join(names[:NAMED]) + more
