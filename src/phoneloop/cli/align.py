"""`phoneloop align`: the times of a known transcript's words and phones."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from phoneloop.cli import options
from phoneloop.cli.output import print_results, usable, write_tiers
from phoneloop.cli.skipped import SkippedTable
from phoneloop.errors import AudioError
from phoneloop.startup import lean_imports

if TYPE_CHECKING:
    from phoneloop.corpus.utterance import Utterance


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("data", nargs=-1, required=True)
@click.option("--language", default="", help="For eSpeak NG, in place of DATA's own labels.")
@click.option("--lexicon", default="", metavar="FILE", help="A word and its phones a line.")
@click.option("--ipa", is_flag=True, help="The text is written in IPA.")
@options.layout("table", "ctm")
@options.tiers_out
@options.on_recordings
def align(
    model: Path,
    data: tuple[str, ...],
    layout: str,
    out: Path,
    picks: options.Picks,
    skipped: Path | None,
    encoder: str | None,
    device: str,
    allow_commands: bool,
    **settings: Any,
) -> None:
    """Find when each word and phone of DATA's transcripts is said.

    MODEL is universal, a run's model/ folder, or a Kaldi recognizer. DATA is a manifest with text
    or phones, or recordings with their ELAN or Praat files.
    """
    with lean_imports():
        from phoneloop.corpus.read import find_transcribed
        from phoneloop.model import alignments, tiers
        from phoneloop.model.api import Model

    loaded = Model(model, encoder, device)
    utterances = find_transcribed(data, allow_commands, tiers=picks)
    skipped_table = SkippedTable(skipped, data, utterances)
    results = _warning(utterances, skipped_table.noting(loaded.align_all(utterances, **settings)))
    if layout == "table":
        print_results(alignments.COLUMNS, alignments.table_rows, utterances, results)
    elif layout == "ctm":
        names = tiers.recording_names(utterances)
        for u, alignment in usable(utterances, results):
            click.echo(alignments.ctm(names[u.source.path], u, alignment), nl=False)
    else:
        writer = tiers.TierWriter("align", layout, out, utterances, data)
        write_tiers(writer, alignments.tiers, utterances, results)


def _warning(utterances: Sequence["Utterance"], results: Iterable[Any]) -> Iterator[Any]:
    for u, result in zip(utterances, results, strict=True):
        if not isinstance(result, AudioError):
            if result.is_doubtful:
                click.echo(f"Doubtful: {u.id} does not fit its transcript; check it", err=True)
            if unknown := [phone.word for phone in result.phones if not phone.symbol]:
                click.echo(f"No pronunciation in {u.id}: {', '.join(unknown)}", err=True)
        yield result
