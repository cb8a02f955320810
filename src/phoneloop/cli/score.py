"""`phoneloop score`: the metrics of any system's scores."""

import gc
import sys

import click


@click.command()
@click.argument("scores", type=click.Path())
@click.argument("key", type=click.Path())
@click.option(
    "--compare",
    type=click.Path(),
    metavar="OTHER_SCORES",
    help="Add the difference in EER from these scores, with a paired interval.",
)
@click.option(
    "--lre07", type=click.Path(dir_okay=False), help="Write NIST LRE07 result lines here."
)
@click.option("--open-set", is_flag=True, help="Take languages with no scores as out of set.")
@click.option(
    "--target-prior",
    default=0.5,
    show_default=True,
    help="The prior of the target language, for Cavg and for the decisions in --lre07.",
)
def score(
    scores: str,
    key: str,
    compare: str | None,
    lre07: str | None,
    open_set: bool,
    target_prior: float,
) -> None:
    """Print the metrics of any system's scores.

    SCORES is a table with `utterance` and a column of log-likelihood ratios for each language.
    KEY is a manifest or a corpus folder, whose audio is not opened. The overall row comes first,
    then one for each nominal duration and each language. In a file or a pipe, the table has more
    columns, separated by tabs.
    """
    from phoneloop.metrics import scoring
    from phoneloop.metrics.rows import format_rows, readable

    gc.set_threshold(1_000_000)  # millions of rows, and no cycles among them to collect
    rows, notes = scoring.score(scores, key, compare, open_set, lre07, target_prior)
    for note in notes:
        click.echo(note, err=True)
    if sys.stdout.isatty():
        click.echo(readable(rows, list(scoring.ALL)))
    else:
        click.echo(format_rows(rows), nl=False)
