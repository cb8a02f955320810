"""`phoneloop identify`: the language of each recording."""

from pathlib import Path

import click

from phoneloop.cli import options
from phoneloop.cli.archive import with_page
from phoneloop.cli.output import print_results, write_tiers
from phoneloop.cli.skipped import SkippedTable
from phoneloop.startup import lean_imports


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("audio", nargs=-1, required=True)
@click.option("--languages", metavar="A,B,...", help="Choose only among these.")
@click.option("--open-set", is_flag=True, help="Allow the answer `unknown`.")
@click.option("--timeline", is_flag=True, help="Give a row for each stretch of one language.")
@click.option(
    "--shortest-turn",
    type=click.FloatRange(0),
    metavar="SECONDS",
    help="In a timeline, a shorter turn takes a neighbour's language. By default, 0.5.",
)
@options.layout("table")
@options.tiers_out
@click.option(
    "--report",
    type=click.Path(path_type=Path, dir_okay=False, readable=False),
    metavar="FILE",
    help="Also write a page that shows the timelines, such as archive.html. Implies --timeline.",
)
@options.on_recordings
def identify(
    model: Path,
    audio: tuple[str, ...],
    languages: str | None,
    open_set: bool,
    timeline: bool,
    shortest_turn: float | None,
    layout: str,
    out: Path,
    report: Path | None,
    picks: options.Picks,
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
    timeline = timeline or bool(report)
    if report and skipped and report.resolve() == skipped.resolve():
        raise click.UsageError("--report and --skipped are the same file. Give each its own.")
    if not timeline and (layout != "table" or shortest_turn is not None):
        raise click.UsageError("--format and --shortest-turn are for a timeline. Add --timeline.")
    if layout == "table" and out != Path():
        raise click.UsageError("--out is for --format textgrid or eaf. Save a table with > FILE.")
    with lean_imports():
        from phoneloop.corpus.read import find_audio
        from phoneloop.model import rows, tiers
        from phoneloop.model.api import SHORTEST_TURN, Model

    loaded, units = Model(model, encoder, device), "recording" if timeline else "speech"
    utterances = find_audio(audio, allow_commands, tiers=picks, units=units)
    table = SkippedTable(skipped, audio, utterances)
    candidates = [name.strip() for name in languages.split(",")] if languages else []
    scored = loaded.identifier.classes(loaded.identifier.priors(candidates, open_set))
    table_of = rows.Rows(loaded.names, any(u.source.channel is not None for u in utterances))
    if timeline:
        shortest = SHORTEST_TURN if shortest_turn is None else shortest_turn
        stretches = table.noting(
            loaded.timeline_all(
                utterances,
                languages=candidates,
                open_set=open_set,
                shortest_turn=shortest,
                cores=cores,
            )
        )
        if report:
            stretches = with_page(report, utterances, stretches, loaded.names)
        if layout == "table":
            print_results(table_of.timeline_header, table_of.timeline, utterances, stretches)
        else:
            writer = tiers.TierWriter("identify", layout, out, utterances, audio)
            write_tiers(writer, rows.timeline_tiers, utterances, stretches)
    else:
        results = loaded.identify_all(
            utterances, languages=candidates, open_set=open_set, cores=cores
        )
        header = [*table_of.answer_header, *scored[: len(scored) - open_set]]
        print_results(header, table_of.identification, utterances, table.noting(results))
