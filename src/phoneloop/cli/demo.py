"""`phoneloop demo`: the whole workflow on synthetic speech."""

from pathlib import Path

import click

from phoneloop.cli import options
from phoneloop.cli.run import run_and_tell


@click.command()
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    default="runs/demo",
    metavar="DIR",
    show_default=True,
    help="The run's folder.",
)
@options.cores
def demo(out: Path, cores: int) -> None:
    """Try it all on synthetic speech, offline.

    Trains a recognizer with Kaldi, runs the eight systems, and writes the report.
    """
    from phoneloop.experiment.config_file import read_config
    from phoneloop.experiment.demo import write_demo
    from phoneloop.experiment.start import lock
    from phoneloop.kaldi.programs import locate

    locate("gmm-est")
    with lock(out):
        click.echo("Making synthetic speech with eSpeak NG", err=True)
        run_and_tell(read_config(write_demo(out)), out, cores, None)
