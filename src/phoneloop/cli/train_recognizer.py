"""`phoneloop train-recognizer`: a phone recognizer for the user's own language."""

import re
from pathlib import Path

import click

from phoneloop.cli import options
from phoneloop.cli.run import save_and_run

SETTINGS = {
    "neural": True,
    "augmentation": ["fast+channel+noise", "slow+anywhere"],
    "gaussians": 4,
    "rounds": 8,
    "sat": False,
}


@click.command()
@click.argument("data", nargs=-1, required=True)
@options.out
@click.option("--lexicon", metavar="FILE", help="A word and its phones a line, for DATA's text.")
@click.option("--ipa", is_flag=True, help="The text is written in IPA.")
@click.option(
    "--encoder", metavar="DIR", help="Whisper-small's weights, where they cannot be downloaded."
)
@options.tiers
@options.device
@options.cores
@options.profile
@options.allow_commands
def train_recognizer(
    data: tuple[str, ...],
    out: Path,
    lexicon: str | None,
    ipa: bool,
    picks: options.Picks,
    cores: int,
    profile: str | None,
    **others: str | bool | None,
) -> None:
    """Train `universal` on, with DATA: speech with its phones in IPA, or with its text.

    Writes DIR/config.yaml and runs it. It needs Kaldi and the extra `encoder`.
    """
    name = re.sub(r"\W+", "-", out.resolve().name)[:64].strip("-")
    given = {"data": list(data), "lexicon": lexicon, "ipa": ipa}
    new = {key: value for key, value in given.items() if value} | SETTINGS
    fields = {"new_recognizers": {"own" if name in ("", "universal") else name: new}, **others}
    save_and_run(fields | {"tiers": picks}, out, cores, profile)
