"""`phoneloop check`: every problem in a corpus or an experiment, before any work."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from phoneloop.cli import options

if TYPE_CHECKING:
    from phoneloop.corpus.check import Decode
    from phoneloop.corpus.utterance import Utterance


@click.command()
@click.argument("given", metavar="DATA_OR_CONFIG", type=options.PATH)
@click.option("--deep", is_flag=True, help="Decode all the audio, and find silent or cut files.")
@options.tiers
@options.allow_commands
def check(given: Path, deep: bool, picks: options.Picks, allow_commands: bool) -> None:
    """Report every problem in one pass, and hours and speakers a language."""
    from phoneloop.corpus import own_labels
    from phoneloop.corpus.check import SUMMARY, check_corpus, summarize
    from phoneloop.corpus.read import scan_corpus
    from phoneloop.tables import format_table

    if _is_config(given):
        from phoneloop.experiment.check import check_experiment
        from phoneloop.experiment.config_file import read_config

        sets, findings = check_experiment(read_config(given), deep)
        rows = ((name, *row) for name, own in sets.items() for row in summarize(own, findings))
        click.echo(format_table(("set", *SUMMARY), rows), nl=False)
    else:
        utterances, faults = scan_corpus(given, allow_commands, tiers=picks, units="timeline")
        findings = check_corpus(utterances, _speech_check(utterances) if deep else None)
        findings.errors[:0] = faults
        findings.warnings += filter(None, [own_labels.note(str(given), utterances)])
        click.echo(format_table(SUMMARY, summarize(utterances, findings)), nl=False)
    for warning in findings.warnings:
        click.echo(f"Warning: {warning}", err=True)
    problems = dict.fromkeys([*findings.errors, *findings.unusable.values()])
    click.echo("\n".join([*problems, f"{len(problems) or 'No'} problem(s) in {given}"]), err=True)
    if problems:
        raise SystemExit(1)


def _is_config(path: Path) -> bool:
    """A run's record is a JSON object. A Lhotse manifest is a list."""
    if not path.is_file():
        return False
    if path.suffix.lower() == ".json":
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return not file.read(1000).lstrip().startswith("[")
    return path.suffix.lower() in (".yaml", ".yml")


def _speech_check(utterances: Sequence["Utterance"]) -> "Decode":
    """Transcribed audio in one language is for a recognizer, which takes all of it as speech."""
    from phoneloop.pipeline.speech import Speech, speech_check

    is_one_language = len({u.language for u in utterances}) == 1
    transcribed = {u.source for u in utterances if is_one_language and (u.text or u.phones)}
    return speech_check(Speech(), transcribed)
