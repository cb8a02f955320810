"""LibriSpeech: [SUBSET/]SPEAKER/CHAPTER/, with FLAC files and one file of transcripts."""

from collections.abc import Iterator
from pathlib import Path

from phoneloop.corpus.layouts import SPLITS, Entries, Options, absolute, strays
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.tables import place, read_text


def matches(path: Path) -> bool:
    return any(_transcripts(path))


def read(path: Path, options: Options) -> Entries:
    files = sorted(_transcripts(path))
    yield from strays(path, files, "LibriSpeech")
    for file in files:
        # A subset that is named outright is the user's to use for anything.
        subset = "".join(file.relative_to(path).parts[-4:-3])
        for number, line in enumerate(read_text(file).split("\n"), 1):
            if line.strip():
                name, *words = line.split()
                audio = file.parent / f"{name}.flac"
                yield Utterance(
                    name,
                    Source(absolute(audio)),
                    language="en",
                    speaker=name.partition("-")[0],
                    text=" ".join(words),
                    split=SPLITS.get(subset.partition("-")[0], ""),
                    given_path=str(audio),
                    origin=place(file, number),
                )


def _transcripts(path: Path) -> Iterator[Path]:
    chapter = "[0-9]*/[0-9]*/"
    subsets = [f"{top}{split}-*/" for top in ("", "LibriSpeech/") for split in set(SPLITS.values())]
    for folder in ("", "[0-9]*/", chapter, *(subset + chapter for subset in subsets)):
        yield from path.glob(f"{folder}[0-9]*-[0-9]*.trans.txt")
