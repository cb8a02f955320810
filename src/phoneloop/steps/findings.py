"""What the model's own system says about the data: suspects, errors, a learning curve and a map."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from phoneloop.backend.learning_curve import FEW, MANY, POINTS
from phoneloop.corpus.utterance import channel_name
from phoneloop.metrics import intervals
from phoneloop.metrics.bootstrap import Bootstrap
from phoneloop.metrics.rows import Row
from phoneloop.metrics.scores import Scores
from phoneloop.metrics.suspects import contradictions

CLIP = ("utterance", "path", "label", "suggested", "probability", "speaker")
CLIP_COLUMNS = (*CLIP, "start", "end", "channel")
Fused = Mapping[str, np.ndarray]  # what `Fuse.scores` holds


def suspects(fused: Fused, training: Sequence[Row]) -> list[Row]:
    """`training` has the survey's rows, in the order of the back end's."""
    scores = Scores([], fused["languages"].tolist(), fused["held_out"])
    return list(errors(scores, training, only_suspects=True))


def errors(scores: Scores, trials: Sequence[Row], only_suspects: bool = False) -> Iterator[Row]:
    truth = pd.Index(scores.languages).get_indexer([row["language"] for row in trials])
    for trial, answer, probability, is_suspect in contradictions(scores.llr, truth):
        if only_suspects and not is_suspect:
            continue
        row = trials[trial]
        start, end, channel = row["part"]
        cells = row["id"], row["path"], row["language"], scores.languages[answer], probability
        part = start, end, None if channel is None else channel_name(channel)
        named = zip(CLIP_COLUMNS, (*cells, row["speaker"], *part), strict=True)
        yield {name: cell for name, cell in named if cell is not None}


def learning_curve(fused: Fused, training: Sequence[Row]) -> Iterator[Row]:
    """`gain` is that of all the speech over the row's share, on the same draws of speakers."""
    tested = pd.DataFrame(training[: fused["curve"].shape[1]])
    speaker = pd.factorize(tested.speaker.where(tested.speaker != ""), sort=True)[0]
    bootstrap = Bootstrap.of(speaker, pd.factorize(tested.language, sort=True)[0])
    size, one_bin = intervals.SampleSize.of(bootstrap.sizes), np.zeros(len(tested), int)
    draws = [bootstrap.means(one_bin, 1, 100.0 * right)[0] for right in fused["curve"]]
    named = bool((speaker >= 0).any())
    for taken in (FEW, MANY) if named else (MANY,):
        points = [*POINTS, (taken, 1.0)]
        for (kind, share), own, (minutes, speakers) in zip(
            points, draws, fused["amounts"].tolist(), strict=True
        ):
            if kind == taken:
                yield {
                    "taken_from": taken,
                    "share": share,
                    "minutes": minutes,
                    "speakers": speakers if named else "",
                    "trials": len(tested),
                    **intervals.rate("accuracy", own, size),
                    **intervals.difference("gain", draws[-1], own, size),
                }


def embedding_map(fused: Fused, training: Sequence[Row]) -> Iterator[Row]:
    for place, (x, y) in zip(fused["mapped"].tolist(), fused["map"].tolist(), strict=True):
        row = training[place]
        labels = {"utterance": row["id"], "language": row["language"], "speaker": row["speaker"]}
        yield labels | {"x": x, "y": y}
