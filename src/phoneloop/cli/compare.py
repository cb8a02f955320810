"""`phoneloop compare`: one table across runs."""

import click


@click.command()
@click.argument(
    "runs", nargs=-1, required=True, metavar="RUN...", type=click.Path(exists=True, file_okay=False)
)
@click.option(
    "--system",
    multiple=True,
    metavar="NAME",
    help="As in results/metrics.tsv. May be repeated. By default, each run's model.",
)
@click.option(
    "--format",
    "layout",
    type=click.Choice(["tsv", "markdown", "latex"]),
    default="tsv",
    show_default=True,
)
def compare(runs: tuple[str, ...], system: tuple[str, ...], layout: str) -> None:
    """Print the runs' metrics, and the settings that differ.

    Each EER is paired with that of the first RUN that has the same trials. A sweep's folder stands
    for all of its runs.
    """
    from phoneloop.metrics import comparison, typeset
    from phoneloop.metrics.rows import format_rows

    labels, rows, notes = comparison.compare(runs, system)
    for note in notes:
        click.echo(note, err=True)
    formats = {"tsv": format_rows, "markdown": typeset.markdown, "latex": typeset.latex}
    click.echo(formats[layout](rows, labels), nl=False)
