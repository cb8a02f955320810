"""`phoneloop transcribe`: the phones of each recording."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from phoneloop.cli import options
from phoneloop.cli.output import print_results, usable
from phoneloop.cli.skipped import SkippedTable
from phoneloop.errors import AudioError
from phoneloop.startup import lean_imports

if TYPE_CHECKING:
    from phoneloop.corpus.utterance import Utterance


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
    "--format",
    "layout",
    type=click.Choice(["table", "ctm", "textgrid"], case_sensitive=False),
    default="table",
    show_default=True,
)
@click.option("--out", type=options.PATH, default=".", metavar="DIR", help="Where TextGrids go.")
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
        from phoneloop.model import transcripts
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
        names = transcripts.recording_names(utterances)
        for u, transcript in usable(utterances, results):
            click.echo(transcripts.ctm(names[u.source.path], u, transcript), nl=False)
    else:
        paths = _textgrid_paths(utterances, out)
        for utterance, transcript in usable(utterances, results):
            transcripts.write_textgrid(paths[utterance], utterance, transcript)
            click.echo(paths[utterance])


def _textgrid_paths(utterances: Sequence["Utterance"], out: Path) -> dict["Utterance", Path]:
    """Named after the audio where that is unique. One that exists may be somebody's work."""
    names = [Path(u.source.path).stem for u in utterances]
    if len(set(names)) < len(names):
        names = [re.sub(r"[/\0]", "_", u.id).lstrip("._") for u in utterances]
    paths = [out / f"{name}.TextGrid" for name in names]
    if len(set(paths)) < len(paths):
        raise click.ClickException("Two recordings would share a TextGrid. Give them apart.")
    if taken := next((path for path in paths if path.exists()), None):
        raise click.ClickException(f"{taken} is there already. Move it, or give another --out.")
    return dict(zip(utterances, paths, strict=True))
