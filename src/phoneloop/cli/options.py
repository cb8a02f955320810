"""Options that several commands share."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

import click

PATH = click.Path(path_type=Path)
Picks = dict[str, list[str]]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def layout(*printed: str) -> Callable[[Any], Any]:
    """`--format`: one of those that are printed, or files of tiers."""
    return click.option(
        "--format",
        "layout",
        type=click.Choice([*printed, "textgrid", "eaf"], case_sensitive=False),
        default=printed[0],
        show_default=True,
        help="textgrid (Praat) and eaf (ELAN) write a file for each recording.",
    )


def _picks(context: click.Context, option: click.Parameter, given: Sequence[str]) -> Picks:
    from phoneloop.corpus.tier_names import Role

    picks: Picks = {}
    for role, _, name in (one.partition("=") for one in given):
        if not name or role.lower() not in get_args(Role):
            raise click.BadParameter(f"write ROLE=NAME, with one of {', '.join(get_args(Role))}")
        picks.setdefault(role.lower(), []).append(name)
    return picks


tiers = click.option(
    "--tier",
    "picks",
    multiple=True,
    callback=_picks,
    metavar="ROLE=NAME",
    help="The tier of ELAN's or Praat's files that has the language, speaker, text or phones, or "
    "one to ignore. May be repeated.",
)
tiers_out = click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    default=".",
    metavar="DIR",
    help="Where Praat's and ELAN's files go. It may be the recordings' own folder.",
)
cores = click.option(
    "--cores",
    type=click.IntRange(1),
    default=available_cores,
    metavar="N",
    help="The cores to use. By default, all.",
)
out = click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    required=True,
    metavar="DIR",
    help="The run's folder.",
)
encoder = click.option(
    "--encoder", metavar="NAME_OR_DIR", help="Where the model's encoder is, if it has moved."
)
skipped = click.option(
    "--skipped",
    type=click.Path(path_type=Path, dir_okay=False, readable=False),
    metavar="FILE",
    help="List the recordings that hold no speech, or are damaged, in this table.",
)
device = click.option(
    "--device",
    type=click.Choice(["cpu", "cuda"]),
    default="cpu",
    help="Where an encoder runs. cuda needs the extra `encoder`.",
)
profile = click.option("--profile", metavar="P", help="`slurm`, or any Snakemake profile.")
allow_commands = click.option(
    "--allow-commands", is_flag=True, help="Run the commands that wav.scp holds."
)


def on_recordings(command: Any) -> Any:
    """Those of each command that applies a model to recordings."""
    for option in (allow_commands, cores, device, encoder, skipped, tiers):
        command = option(command)
    return command
