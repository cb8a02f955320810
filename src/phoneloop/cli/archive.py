"""`identify --report FILE`: a page for the whole archive."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phoneloop.cli.skipped import refuse_to_replace

if TYPE_CHECKING:
    from phoneloop.corpus.utterance import Utterance


def with_page(
    path: Path,
    utterances: Sequence["Utterance"],
    timelines: Iterable[Any],
    names: Mapping[str, str],
) -> Iterator[Any]:
    """The timelines, unchanged. The path is checked now, and the page written with the last."""
    from phoneloop.report.archive import BEGINNING, write_archive_page

    recordings = {utterance.source.path for utterance in utterances}
    refuse_to_replace(path, recordings, BEGINNING, "page of an archive", "--report")
    path.parent.mkdir(parents=True, exist_ok=True)

    def passing() -> Iterator[Any]:
        seen = []
        for timeline in timelines:
            seen.append(timeline)
            if len(seen) == len(utterances):  # a reader need not ask for more after the last
                write_archive_page(path, zip(utterances, seen, strict=True), names)
            yield timeline

    return passing()
