"""`phoneloop train`: language recognition from audio with language labels."""

from pathlib import Path

import click

from phoneloop.cli import options
from phoneloop.cli.run import save_and_run
from phoneloop.encoders.weights import DEFAULT_ENCODER


@click.command()
@click.argument("data", nargs=-1, required=True)
@options.out
@click.option("--test", multiple=True, metavar="DATA", help="A further test set. May be repeated.")
@click.option(
    "--recognizer",
    multiple=True,
    metavar="NAME_OR_DIR",
    help="universal, en, zh, multi or a folder. May be repeated.",
)
@click.option(
    "--systems",
    metavar="A1,A3",
    help="Of A1 to A5, B1 to B3, ivector, pooled and detector.",
)
@click.option(
    "--engine", type=click.Choice(["exact", "lattice", "one-best"]), help="By default, exact."
)
@click.option(
    "--encoder",
    metavar="NAME_OR_DIR",
    help=f"A pretrained speech encoder, or none. With no recognizer, systems or engine, the "
    f"default is {DEFAULT_ENCODER}.",
)
@click.option(
    "--add-world",
    is_flag=True,
    help="Make the 102 languages of `world` candidates too. DATA may then have just one language.",
)
@options.device
@click.option("--open-set", is_flag=True, help="Allow test languages that DATA lacks.")
@click.option(
    "--embed-audio", is_flag=True, help="Put the suspect clips into the report, for others to hear."
)
@options.tiers
@options.cores
@options.profile
@options.allow_commands
def train(
    data: tuple[str, ...],
    out: Path,
    test: tuple[str, ...],
    recognizer: tuple[str, ...],
    picks: options.Picks,
    device: str,
    cores: int,
    profile: str | None,
    **others: str | bool | None,
) -> None:
    """Train on DATA: manifests or folders of speech with language labels.

    Writes DIR/config.yaml and runs it.
    """
    given = {
        "train": list(data),
        "test": list(test),
        "recognizers": list(recognizer),
        "tiers": picks,
        **others,
    }
    fields = {name: value for name, value in given.items() if value}
    if fields.keys().isdisjoint({"encoder", "recognizers", "systems", "engine"}):
        fields["encoder"] = DEFAULT_ENCODER
    save_and_run(fields | {"device": device}, out, cores, profile)
