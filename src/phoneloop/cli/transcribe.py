"""`phoneloop transcribe`: the phones of each recording."""

import os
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
@click.option(
    "--inventory",
    metavar="PHONES_OR_FILE",
    help="Write only these phones, given in IPA with spaces between. For neural recognizers.",
)
@options.layout("table", "ctm")
@options.tiers_out
@options.on_recordings
def transcribe(
    model: Path,
    audio: tuple[str, ...],
    system: str,
    language: str,
    alphabet: str,
    inventory: str | None,
    layout: str,
    out: Path,
    picks: options.Picks,
    skipped: Path | None,
    encoder: str | None,
    device: str,
    cores: int,
    allow_commands: bool,
) -> None:
    """Recognize the phones of AUDIO, with their times and languages.

    MODEL is a run's model/ folder, or a shipped recognizer: universal, en, zh or multi.
    """
    with lean_imports():
        from phoneloop.corpus.read import find_audio
        from phoneloop.model import tiers, transcripts
        from phoneloop.model.api import Model
        from phoneloop.model.transcriber import Transcription

    loaded, utterances = (
        Model(model, encoder, device),
        find_audio(audio, allow_commands, tiers=picks),
    )
    skipped_table = SkippedTable(skipped, audio, utterances)
    if inventory and os.path.isfile(inventory):  # noqa: PTH113
        inventory = Path(inventory).read_text(encoding="utf-8-sig", errors="replace")
    if inventory is not None and not inventory.strip():
        raise click.ClickException("The inventory is empty. List its phones, or leave it out.")
    found = loaded.transcribe_all(
        utterances, system=system, language=language, inventory=inventory or (), cores=cores
    )
    results = skipped_table.noting(found)
    if alphabet == "xsampa":
        results = (r if isinstance(r, AudioError) else transcripts.in_xsampa(r) for r in results)
    if layout == "table":
        observed = loaded.languages if loaded.pipeline.identifier else []
        header = [*transcripts.COLUMNS, *(f"P({name})" for name in observed)]
        if Transcription(loaded.pipeline, system).is_neural:
            header.append("confidence")
        print_results(header, transcripts.table_rows, utterances, results)
    elif layout == "ctm":
        names = tiers.recording_names(utterances)
        for u, transcript in usable(utterances, results):
            click.echo(transcripts.ctm(names[u.source.path], u, transcript), nl=False)
    else:
        writer = tiers.TierWriter("transcribe", layout, out, utterances, audio)
        write_tiers(writer, transcripts.tiers, utterances, results)
