"""The `phoneloop` command. Each subcommand has a module, which imports its work only when run."""

import importlib
from typing import Any

import click

from phoneloop.errors import PhoneloopError

COMMANDS = (
    "demo",
    "train",
    "identify",
    "transcribe",
    "align",
    "train-recognizer",
    "run",
    "init",
    "check",
    "score",
    "compare",
    "export",
    "fetch",
    "prune",
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        name = name.replace("-", "_")
        return getattr(importlib.import_module(f"phoneloop.cli.{name}"), name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click leaves quietly
        except (PhoneloopError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="phoneloop")
def main() -> None:
    """Recognize the language of speech, and the phones of non-native speech."""
