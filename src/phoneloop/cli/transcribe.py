"""`phoneloop transcribe`: the phones of each recording."""

from pathlib import Path

import click

from phoneloop.cli import options
from phoneloop.cli.output import print_results, usable, write_tiers
from phoneloop.cli.skipped import SkippedTable
from phoneloop.errors import AudioError
from phoneloop.startup import lean_imports


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("audio", nargs=-1, required=True)
@click.option(
    "--system", default="", metavar="NAME", help="By default INTER+MLLR, if MODEL has it."
)
@click.option(
    "--language", default="", help="For MonoPR and the oracle, unless a manifest gives it."
)
@click.option(
    "--alphabet",
    type=click.Choice(["ipa", "xsampa"], case_sensitive=False),
    default="ipa",
    show_default=True,
)
@options.layout("table", "ctm")
@options.tiers_out
@options.skipped
@options.encoder
@options.device
@options.cores
@options.allow_commands
def transcribe(
    model: Path,
    audio: tuple[str, ...],
    system: str,
    language: str,
    alphabet: str,
    layout: str,
    out: Path,
    skipped: Path | None,
    encoder: str | None,
    device: str,
    cores: int,
    allow_commands: bool,
) -> None:
    """Recognize the phones of AUDIO, with their times and languages.

    MODEL is a run's model/ folder, or a shipped recognizer: en, zh or multi.
    """
    with lean_imports():
        from phoneloop.corpus.read import find_audio
        from phoneloop.model import tiers, transcripts
        from phoneloop.model.api import Model

    loaded, utterances = Model(model, encoder, device), find_audio(audio, allow_commands)
    skipped_table = SkippedTable(skipped, audio, utterances)
    found = loaded.transcribe_all(utterances, system=system, language=language, cores=cores)
    results = skipped_table.noting(found)
    if alphabet == "xsampa":
        results = (r if isinstance(r, AudioError) else transcripts.in_xsampa(r) for r in results)
    if layout == "table":
        observed = loaded.languages if loaded.pipeline.identifier else []
        header = [*transcripts.COLUMNS, *(f"P({name})" for name in observed)]
        print_results(header, transcripts.table_rows, utterances, results)
    elif layout == "ctm":
        names = tiers.recording_names(utterances)
        for u, transcript in usable(utterances, results):
            click.echo(transcripts.ctm(names[u.source.path], u, transcript), nl=False)
    else:
        writer = tiers.TierWriter("transcribe", layout, out, utterances, audio)
        write_tiers(writer, transcripts.tiers, utterances, results)
