"""`phoneloop export`: data and results in other programs' formats."""

import sys
from pathlib import Path

import click

from phoneloop.cli import options

rate_option = click.option(
    "--rate", type=click.IntRange(4000, 384_000), metavar="HZ", help="Resample to this rate."
)


@click.group()
def export() -> None:
    """Write data and results in Kaldi's formats."""


@export.command()
@click.argument("corpus", metavar="DATA", type=click.Path(path_type=Path))
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@rate_option
@options.tiers
@click.option("--allow-commands", is_flag=True, help="Keep the commands that wav.scp holds.")
def data(
    corpus: Path, folder: Path, rate: int | None, picks: options.Picks, allow_commands: bool
) -> None:
    """Write DATA as a Kaldi data directory, DIR."""
    from phoneloop.corpus.export import write_kaldi
    from phoneloop.corpus.read import read_corpus

    utterances = read_corpus(corpus, allow_commands, tiers=picks)
    write_kaldi(folder, utterances, rate)
    click.echo(f"Wrote {len(utterances)} utterances to {folder}", err=True)


@export.command()
@click.argument("run_folder", metavar="RUN", type=click.Path(path_type=Path))
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--system", default="", metavar="NAME", help="Such as A3 or en/A3, if RUN has several."
)
def run(run_folder: Path, folder: Path, system: str) -> None:
    """Write a system's features, counts, transforms, best paths and lattices as archives."""
    from phoneloop.experiment.decoded import Run
    from phoneloop.experiment.export import export_system

    export_system(Run(run_folder).system(system), folder)


@export.command()
@click.argument("file", type=click.Path())
@rate_option
@click.option("--channel", type=click.IntRange(1), help="Take this channel; the first is 1.")
def wav(file: str, rate: int | None, channel: int | None) -> None:
    """Write FILE to standard output as 16-bit mono WAV, for wav.scp."""
    from phoneloop.corpus.export import write_wav
    from phoneloop.corpus.utterance import Source

    write_wav(sys.stdout.buffer, Source(file, channel=channel and channel - 1), rate)
