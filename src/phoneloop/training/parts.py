"""A part of the training speech, as Kaldi's tables under ids of our own making."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from phoneloop.acoustic.folder import TREE
from phoneloop.kaldi import archives, programs
from phoneloop.training.lang import FLAT, LEXICON

Speaker = Sequence[tuple[np.ndarray, list[int]]]  # each utterance's features and word ids


@dataclass
class Part:
    """It holds whole speakers, and is worked on by itself."""

    folder: Path  # with feats, graphs, spk2utt and utt2spk
    retry_beam: int = 40
    # What it carries from round to round:
    alignments: bytes = b""
    transforms: bytes = b""  # none before SAT
    jacobian: float = 0.0  # their log-determinants, summed over the frames

    @property
    def raw_features(self) -> str:
        return f"ark,s,cs:{self.folder}/feats"

    @property
    def features(self) -> str:
        return f"ark,s,cs:{self.folder}/adapted" if self.transforms else self.raw_features


def write_part(folder: Path, lang: Path, speakers: Iterable[tuple[str, Speaker]]) -> Part:
    """The speakers' names must be sorted. They seed Kaldi's first alignment."""
    folder.mkdir()
    text: list[list[object]] = []
    spk2utt: list[list[str]] = []
    with (folder / "feats").open("wb") as archive:
        for speaker, spoken in (entry for entry in speakers if entry[1]):
            names = [f"{speaker}-{i:07}" for i in range(len(spoken))]
            spk2utt.append([speaker, *names])
            for name, (features, words) in zip(names, spoken, strict=True):
                archive.write(archives.pack([(name, features)]))
                text.append([name, *words])
    (folder / "spk2utt").write_text(_table(spk2utt))
    (folder / "utt2spk").write_text(_table((u, own[0]) for own in spk2utt for u in own[1:]))
    arguments = lang / TREE, lang / FLAT, lang / LEXICON, "ark:-", f"ark:{folder}/graphs"
    programs.run("compile-train-graphs", *arguments, stdin=_table(text).encode())
    return Part(folder)


def _table(rows: Iterable[Iterable[object]]) -> str:
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)
