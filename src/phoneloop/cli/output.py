"""Results for many recordings, of which some may be unusable."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from phoneloop.errors import AudioError, PhoneloopError

if TYPE_CHECKING:
    from phoneloop.corpus.utterance import Utterance
    from phoneloop.model.tiers import Tiers, TierWriter


def print_results(
    header: Sequence[str],
    rows_of: Callable[["Utterance", Any], Iterable[Sequence[str]]],
    utterances: Sequence["Utterance"],
    results: Iterable[Any],
) -> None:
    from phoneloop.tables import format_row

    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    print(format_row(header), end="", flush=True)
    for utterance, result in usable(utterances, results):
        print("".join(map(format_row, rows_of(utterance, result))), end="", flush=True)


def write_tiers(
    writer: "TierWriter",
    tiers_of: Callable[[Any], "Tiers"],
    utterances: Sequence["Utterance"],
    results: Iterable[Any],
) -> None:
    """Write each recording's file as soon as its results are in, and print its path."""

    def write(utterance: "Utterance", result: Any) -> Path | AudioError | None:
        failed = isinstance(result, AudioError)
        try:
            path = writer.add(utterance, None if failed else tiers_of(result))
        except PhoneloopError as error:
            return AudioError(str(error))
        if path:
            here = Path.cwd()
            click.echo(os.fsencode(path.relative_to(here) if here in path.parents else path))
        return result if failed else path

    for _ in usable(utterances, map(write, utterances, results)):
        pass


def usable(
    utterances: Sequence["Utterance"], results: Iterable[Any]
) -> Iterator[tuple["Utterance", Any]]:
    """Name each unusable recording and go on. If there was one, fail at the end."""
    failed = 0
    if len(utterances) > 1 and sys.stderr.isatty() and not sys.stdout.isatty():
        from tqdm import tqdm

        results = tqdm(results, total=len(utterances), unit=" files", leave=False, delay=1)
    for utterance, result in zip(utterances, results, strict=True):
        if isinstance(result, AudioError):
            failed += 1
            click.echo(f"Skipped {result}", err=True)
        else:
            yield utterance, result
    if failed:
        raise click.ClickException(f"{failed} of {len(utterances)} recordings are unusable.")
