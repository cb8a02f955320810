"""`phoneloop run`: any experiment."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from phoneloop.cli import options
from phoneloop.startup import lean_imports

if TYPE_CHECKING:
    from phoneloop.experiment.config import Config


@click.command()
@click.argument("config", type=click.Path(path_type=Path, exists=True, dir_okay=False))
@click.argument("snakemake_args", nargs=-1, type=click.UNPROCESSED, metavar="[-- SNAKEMAKE_ARGS]")
@options.out
@options.cores
@options.profile
@click.option("-n", "--dry-run", is_flag=True, help="Only say what would run, and why.")
def run(
    config: Path,
    snakemake_args: tuple[str, ...],
    out: Path,
    cores: int,
    profile: str | None,
    dry_run: bool,
) -> None:
    """Run the experiment in CONFIG, or what has changed in it."""
    with lean_imports():
        from phoneloop.experiment.config_file import read_config
        from phoneloop.experiment.run import DRAWINGS, preview
        from phoneloop.experiment.start import lock

    settings = read_config(config)
    if dry_run or {"-n", "--dry-run", "--dryrun", *DRAWINGS} & {*snakemake_args}:
        click.echo(preview(settings, out, cores, profile, snakemake_args), nl=False)
        return
    with lock(out):
        run_and_tell(settings, out, cores, profile, snakemake_args)


def save_and_run(options: dict[str, Any], out: Path, cores: int, profile: str | None) -> None:
    """Run the configuration that a command's options stand for, and keep it as config.yaml."""
    with lean_imports():
        from phoneloop.experiment.config_file import validate
        from phoneloop.experiment.start import lock
        from phoneloop.experiment.template import save_config

    fields = {
        name: own for name, own in options.items() if own and (name, own) != ("device", "cpu")
    }
    config = validate(fields, Path.cwd(), "The options")
    saved = config.model_dump(mode="json", include=set(fields), exclude_unset=True)
    with lock(out):
        run_and_tell(config, out, cores, profile, on_planned=lambda: save_config(out, saved))


def run_and_tell(config: "Config", out: Path, *arguments: Any, **named: Any) -> None:
    """Takes the arguments of `experiment.run.run`."""
    from phoneloop.experiment.run import run

    if not run(config, out, *arguments, **named):
        click.echo(f"Stopped before the report. Any results in {out} are an earlier run's.")
        return
    from phoneloop.experiment import outcome

    if config.runs:
        click.echo(outcome.sweep_summary(out))
        return
    if left_out := outcome.left_out(out):
        click.echo(left_out, err=True)
    click.echo(outcome.summary(out))
