"""The phone recognition systems of Sam et al., Table 3, on one segment of speech."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phoneloop.acoustic.correspondence import Pair
from phoneloop.acoustic.folder import SILENCE
from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.adaptation import mllr
from phoneloop.adaptation.interpolation import Interpolation
from phoneloop.adaptation.model import AdaptedModel
from phoneloop.adaptation.statistics import accumulate
from phoneloop.decoding.settings import Decoder
from phoneloop.decoding.trellis import all_paths
from phoneloop.decoding.viterbi import best_path
from phoneloop.systems.definitions import SUPERVISED

LEAST_SHARE = 1e-3  # of a frame, for MLLR to look at a pdf


class Hypothesis(NamedTuple):
    """Each field is [phone]. Silence is left out."""

    phones: list[tuple[str, str]]  # the symbol and its language
    first: np.ndarray  # frames
    last: np.ndarray
    confidences: Sequence[float] = ()  # from a network


class Search(NamedTuple):
    loop: PhoneLoop
    phones: list[tuple[str, str]]  # of the loop
    scores: np.ndarray  # [frame, pdf]
    decoder: Decoder = Decoder()
    log_posteriors: np.ndarray | None = None  # [frame, pdf], of a network

    def decode(self, penalties: Iterable[float]) -> Iterator[Hypothesis]:
        """The best path for each insertion penalty, which adds to the decoder's."""
        trellis = all_paths(self.loop, self.scores, self.decoder)
        is_speech = np.array([symbol.lower() != SILENCE for symbol, _ in self.phones])
        for penalty in penalties:
            path = best_path(
                trellis._replace(entries=trellis.entries * np.float32(np.exp(-penalty)))
            )
            phones, first, last = path.segments(self.loop)
            kept = is_speech[phones]
            confidences = []
            if self.log_posteriors is not None:
                own = np.take_along_axis(
                    self.log_posteriors, self.loop.state_pdfs()[path.phones], 1
                )
                sums = np.add.reduceat(np.exp(own).sum(axis=1), first)
                confidences = (sums / (last - first + 1))[kept].clip(0, 1).tolist()
            named = [self.phones[p] for p in phones[kept]]
            yield Hypothesis(named, first[kept], last[kept], confidences)


@dataclass(eq=False)
class Multilingual:
    """A recognizer for each language, and what joins them."""

    parts: Mapping[str, Recognizer]
    correspondence: Sequence[Pair]
    prior_frames: float
    decoder: Decoder = Decoder()

    def __post_init__(self) -> None:
        self.joined = Recognizer.join(self.parts)
        self.model = AdaptedModel(self.joined.si)
        sizes = [len(part.si.weights) for part in self.parts.values()]
        self._first_pdf = dict(zip(self.parts, np.cumsum([0, *sizes]).tolist(), strict=False))
        self._copies = functools.cache(self._find_copies)

    def search(
        self,
        features: np.ndarray,
        scores: np.ndarray,
        posteriors: Mapping[str, float],
        system: str,
        language: str = "",
    ) -> Search:
        """The last pass. `scores` are `model`'s. Only the supervised systems see `language`."""
        likeliest = max(posteriors, key=posteriors.__getitem__, default="")
        target = language if system in SUPERVISED else likeliest
        if system == "MonoPR":
            own = scores[:, self._first_pdf[target] :][:, : len(self.parts[target].si.weights)]
            return Search(self.parts[target].loop, self._phones([target]), own, self.decoder)
        if "INTER" not in system:
            search = Search(self.joined.loop, self._phones(self.parts), scores, self.decoder)
            if system == "MultPR":
                return search
            return search._replace(scores=self._mllr(features, _path_pdfs(search)))
        loop, targets, sources = self._copies(target)
        weights = [posteriors[source] for source in self.parts if source != target]
        mixed = Interpolation(targets, sources, np.repeat(weights, len(targets) // len(weights)))
        phones = self._phones([target] * len(weights))
        search = Search(loop, phones, mixed.log_likelihoods(scores), self.decoder)
        if "MLLR" not in system:
            return search
        pdfs, shares = mixed.divide(scores, _path_pdfs(search))
        kept = shares > LEAST_SHARE
        adapted = self._mllr(features, pdfs[kept], np.nonzero(kept)[1], shares[kept])
        return search._replace(scores=mixed.log_likelihoods(adapted))

    def _mllr(
        self,
        features: np.ndarray,
        pdfs: np.ndarray,
        frames: np.ndarray | slice = slice(None),
        shares: np.ndarray | None = None,
    ) -> np.ndarray:
        """The multilingual model's log-likelihoods after one global transform of its means."""
        seen = accumulate(self.model, features[frames], pdfs.astype(np.int32), shares)
        return mllr.mean(self.model, seen, self.prior_frames).log_likelihoods(features)

    def _phones(self, languages: Iterable[str]) -> list[tuple[str, str]]:
        return [(phone, name) for name in languages for phone in self.parts[name].loop.phones]

    def _find_copies(self, target: str) -> tuple[PhoneLoop, np.ndarray, np.ndarray]:
        """The loop of Eq. 2, and the target and source pdf behind each of its pdfs."""
        own, others = self.parts[target], [name for name in self.parts if name != target]
        stands_for = {pair[:3]: pair.source for pair in self.correspondence}
        sources = np.empty((len(others), len(own.si.weights)), int)
        lengths = np.bincount(
            [phone for phone, _ in {(t.phone, t.source) for t in own.loop.transitions()}]
        )
        for row, name in zip(sources, others, strict=True):
            source = self.parts[name]
            theirs = {length: source.loop.state_pdfs(length) for length in set(lengths)}
            for t in own.loop.transitions():
                phone = source.loop.phones.index(stands_for[target, own.loop.phones[t.phone], name])
                row[t.pdf] = self._first_pdf[name] + theirs[lengths[t.phone]][phone, t.source]
        targets = np.tile(self._first_pdf[target] + np.arange(sources.shape[1]), len(others))
        return PhoneLoop.union([own.loop] * len(others), others), targets, sources.ravel()


def _path_pdfs(search: Search) -> np.ndarray:
    return search.loop.pdfs[best_path(all_paths(search.loop, search.scores, search.decoder))]
