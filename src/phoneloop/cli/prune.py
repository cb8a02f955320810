"""`phoneloop prune`: free the space that no current run needs."""

from pathlib import Path

import click


@click.command()
@click.argument("out", metavar="RUN", type=click.Path(path_type=Path, exists=True, file_okay=False))
@click.option("-n", "--dry-run", is_flag=True, help="Only say how much would go.")
def prune(out: Path, dry_run: bool) -> None:
    """Drop the cached steps that RUN no longer uses.

    In a shared cache, what any other run's last plan uses stays too.
    """
    from phoneloop.experiment.prune import prune
    from phoneloop.experiment.start import lock

    with lock(out):
        size = prune(out, dry_run)
    click.echo(f"{'Would free' if dry_run else 'Freed'} {size / 1e6:,.1f} MB")
