"""`phoneloop identify`: the language of each recording."""

from pathlib import Path

import click

from phoneloop.cli import options
from phoneloop.cli.output import print_results
from phoneloop.cli.skipped import SkippedTable
from phoneloop.startup import lean_imports


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("audio", nargs=-1, required=True)
@click.option("--languages", metavar="A,B,...", help="Choose only among these.")
@click.option("--open-set", is_flag=True, help="Allow the answer `unknown`.")
@click.option("--timeline", is_flag=True, help="Give a row for each stretch of one language.")
@options.skipped
@options.encoder
@options.device
@options.cores
@options.allow_commands
def identify(
    model: Path,
    audio: tuple[str, ...],
    languages: str | None,
    open_set: bool,
    timeline: bool,
    skipped: Path | None,
    encoder: str | None,
    device: str,
    cores: int,
    allow_commands: bool,
) -> None:
    """Name the language of AUDIO: files, folders or a manifest.

    MODEL is a run's model/ folder, or `world`, which knows 102 languages.

    After the answer come each language's log-likelihood ratios, which `phoneloop score` takes.
    """
    with lean_imports():
        from phoneloop.corpus.read import find_audio
        from phoneloop.model import rows
        from phoneloop.model.api import Model

    loaded, utterances = Model(model, encoder, device), find_audio(audio, allow_commands)
    table = SkippedTable(skipped, audio, utterances)
    candidates = [name.strip() for name in languages.split(",")] if languages else []
    scored = loaded.identifier.classes(loaded.identifier.priors(candidates, open_set))
    table_of = rows.Rows(loaded.names)
    if timeline:
        stretches = loaded.timeline_all(
            utterances, languages=candidates, open_set=open_set, cores=cores
        )
        print_results(
            table_of.timeline_header, table_of.timeline, utterances, table.noting(stretches)
        )
    else:
        results = loaded.identify_all(
            utterances, languages=candidates, open_set=open_set, cores=cores
        )
        header = [*table_of.answer_header, *scored[: len(scored) - open_set]]
        print_results(header, table_of.identification, utterances, table.noting(results))
