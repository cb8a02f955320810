"""A system's results as Kaldi archives, with an entry for each segment."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np

from phoneloop.errors import PhoneloopError
from phoneloop.experiment.decoded import SystemResults
from phoneloop.files import atomic, write_text
from phoneloop.kaldi.archives import pack
from phoneloop.pipeline.decode import Decoded
from phoneloop.tables import write_table


def export_system(results: SystemResults, folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise PhoneloopError(f"{folder} is not empty. Name a new folder.")
    index: list[tuple[str, str, str]] = []
    archives: dict[str, IO[bytes]] = {}
    with ExitStack() as stack:
        for utterance in results.utterances:
            stored = (features for features, _ in results.features(utterance))
            for start, decoded in zip(
                results.starts(utterance), results.decoded(utterance), strict=True
            ):
                features = next(stored, None)  # an outside system has none
                index.append((f"s{len(index):08}", utterance, f"{start:.2f}"))
                for name, entry in _entries(results, index[-1][0], features, decoded):
                    if name not in archives:
                        partial = stack.enter_context(atomic(folder / f"{name}.ark"))
                        archives[name] = stack.enter_context(partial.open("wb"))
                    archives[name].write(entry)
    write_table(folder / "keys.tsv", ["key", "utterance", "start"], index)
    write_text(folder / "ngrams.txt", "".join(" ".join(ngram) + "\n" for ngram in results.ngrams))


def _entries(
    results: SystemResults, key: str, features: np.ndarray | None, decoded: Decoded
) -> Iterator[tuple[str, bytes]]:
    arrays = {
        "feats": features,
        "counts": results.dense(decoded),
        "ali": None if features is None else results.loop.transition_ids[decoded.path],
        "feature_transforms": decoded.feature_transform,
        "mean_transforms": decoded.mean_transform,
    }
    yield from ((name, pack([(key, array)])) for name, array in arrays.items() if array is not None)
    if decoded.lattice:
        yield "lat", f"{key} ".encode() + decoded.lattice
