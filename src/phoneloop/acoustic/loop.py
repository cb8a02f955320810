"""The phone loop: any phone's HMM may follow any other."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phoneloop.kaldi.model import Transition


@dataclass(frozen=True, eq=False)
class PhoneLoop:
    """All phones share one list of arcs, so that decoding treats them side by side.

    A phone is entered at state 0. Each arc takes one frame. An arc into state `states` leaves the
    phone. Where a phone lacks an arc, its log probability is -inf.
    """

    phones: tuple[str, ...]
    sources: np.ndarray  # [arc]
    targets: np.ndarray  # [arc], ascending
    log_probabilities: np.ndarray  # [arc, phone]
    pdfs: np.ndarray  # [arc, phone]
    transition_ids: np.ndarray  # [arc, phone]: Kaldi's
    phone_ids: np.ndarray  # [phone]: Kaldi's

    @property
    def states(self) -> int:
        return int(self.targets[-1])

    def transitions(self) -> Iterator[Transition]:
        """The reverse of `of`, with each phone's place as its id."""
        for a, q in np.argwhere(np.isfinite(self.log_probabilities)).tolist():
            target = -1 if self.targets[a] == self.states else self.targets[a]
            yield Transition(
                0, q, self.sources[a], target, self.pdfs[a, q], self.log_probabilities[a, q]
            )

    def state_pdfs(self, places: int = 3) -> np.ndarray:
        """[phone, place]: the pdfs at the beginning, middle and end of each phone."""
        arcs, phones = np.nonzero(np.isfinite(self.log_probabilities))
        pdfs = np.full((len(self.phones), self.states), -1)
        pdfs[phones, self.sources[arcs]] = self.pdfs[arcs, phones]
        lasts = (pdfs >= 0).sum(axis=1, keepdims=True) - 1
        return np.take_along_axis(pdfs, np.rint(np.linspace(0, 1, places) * lasts).astype(int), 1)

    @classmethod
    def left_to_right(cls, phones: Sequence[str], states: int = 3) -> "PhoneLoop":
        """State s of phone p has the pdf `states` * p + s, and is as likely to stay as to go."""
        transitions = [
            Transition(0, p, s, target if target < states else -1, states * p + s, -np.log(2))
            for p in range(len(phones))
            for s in range(states)
            for target in (s, s + 1)
        ]
        return cls.of(transitions, dict(enumerate(phones)))

    @classmethod
    def union(cls, loops: Sequence["PhoneLoop"], tags: Sequence[str]) -> "PhoneLoop":
        """ML-sep: the loops side by side, sharing nothing. Their pdfs are numbered in turn."""
        transitions, pdfs = [], 0
        names: list[str] = []
        for loop, tag in zip(loops, tags, strict=True):
            transitions += [
                t._replace(phone=t.phone + len(names), pdf=t.pdf + pdfs) for t in loop.transitions()
            ]
            names += [phone + tag for phone in loop.phones]
            pdfs += loop.pdfs.max() + 1
        return cls.of(transitions, dict(enumerate(names)))

    @classmethod
    def of(cls, transitions: Sequence[Transition], names: Mapping[int, str]) -> "PhoneLoop":
        """The loop over those of a Kaldi model's phones that `names` holds."""
        column = {phone: i for i, phone in enumerate(names)}
        kept = [t for t in transitions if t.phone in column]
        states = max(t.source for t in kept) + 1
        ends = [(t.target % (states + 1), t.source) for t in kept]
        arcs = sorted(set(ends))
        log_probabilities = np.full((len(arcs), len(names)), -np.inf)
        pdfs, ids = np.zeros((2, len(arcs), len(names)), np.int32)
        for t, arc in zip(kept, ends, strict=True):
            at = arcs.index(arc), column[t.phone]
            log_probabilities[at], pdfs[at], ids[at] = t.log_probability, t.pdf, t.id
        targets, sources = np.array(arcs).T.copy()
        phone_ids = np.array(list(names))
        return cls(tuple(names.values()), sources, targets, log_probabilities, pdfs, ids, phone_ids)
