"""Reads Kaldi's binary models, so that decoding and extracting i-vectors need no Kaldi."""

import io
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from phoneloop.errors import PhoneloopError


class Transition(NamedTuple):
    """A transition of one phone's HMM. It takes a frame, which `pdf` explains."""

    id: int
    phone: int
    source: int
    target: int  # -1 leaves the phone
    pdf: int
    log_probability: float


class Mixture(NamedTuple):
    weights: np.ndarray  # [gaussian]
    means: np.ndarray  # [gaussian, dimension]
    variances: np.ndarray


class _Reader(io.BytesIO):
    def token(self) -> str:
        return b"".join(iter(lambda: self.read(1) or b" ", b" ")).decode("latin-1")

    def expect(self, *tokens: str) -> None:
        for token in tokens:
            if self.token() != token:
                raise ValueError(f"expected {token}")

    def integer(self) -> int:
        return struct.unpack("<xi", self.read(5))[0]

    def integers(self) -> list[int]:
        return np.frombuffer(self.read(4 * self.integer()), "<i4").tolist()

    def floats(self, *tokens: str) -> np.ndarray:
        """A vector, a matrix, or a symmetric matrix from its lower triangle."""
        self.expect(*tokens)
        precision, form = tuple(self.token())
        shape = [self.integer() for _ in range({"V": 1, "P": 1, "M": 2}[form])]
        size = {"F": 4, "D": 8}[precision]
        if form != "P":
            return np.frombuffer(self.read(size * int(np.prod(shape))), f"<f{size}").reshape(shape)
        lower, matrix = np.tri(shape[0], dtype=bool), np.empty(2 * shape)
        matrix[lower] = matrix.T[lower] = np.frombuffer(self.read(size * lower.sum()), f"<f{size}")
        return matrix


def read_model(path: Path) -> tuple[list[Transition], list[Mixture]]:
    """The model's transitions in the order of their ids, and a mixture for each pdf."""
    reader = _Reader(path.read_bytes())
    try:
        reader.expect("\0B<TransitionModel>")
        return _transitions(reader, _topology(reader)), _mixtures(reader)
    except (ValueError, LookupError, struct.error) as error:
        raise PhoneloopError(
            f"{path} is damaged, or is not a binary Kaldi GMM model ({error}). "
            "`gmm-copy` makes a binary model of a text one."
        ) from error


def read_ubm(path: Path) -> Mixture:
    return _mixture(_Reader(path.read_bytes().removeprefix(b"\0B")))


def read_extractor(path: Path) -> tuple[list[np.ndarray], list[np.ndarray], float]:
    """Each Gaussian's M [feature, dimension] and precision matrix, and the prior's offset."""
    reader = _Reader(path.read_bytes())
    reader.floats("\0B<IvectorExtractor>", "<w>")
    reader.floats("<w_vec>")
    reader.expect("<M>")
    projections = [reader.floats() for _ in range(reader.integer())]
    reader.expect("<SigmaInv>")
    precisions = [reader.floats() for _ in projections]
    reader.expect("<IvectorOffset>")
    return projections, precisions, struct.unpack("<xd", reader.read(9))[0]


def _topology(reader: _Reader) -> dict[int, list[list[int]]]:
    """For each phone and state, the states that can follow."""
    reader.expect("<Topology>")
    phones, entry_of = reader.integers(), reader.integers()
    entries = []
    for _ in range(reader.integer()):
        states = []
        for _ in range(reader.integer()):
            reader.integer()  # the pdf class
            arcs = [struct.unpack("<xixf", reader.read(10)) for _ in range(reader.integer())]
            states.append([target for target, _ in arcs])
        entries.append(states)
    reader.expect("</Topology>")
    return {phone: entries[entry_of[phone]] for phone in phones}


def _transitions(reader: _Reader, topology: dict[int, list[list[int]]]) -> list[Transition]:
    reader.expect("<Triples>")
    triples = [[reader.integer() for _ in range(3)] for _ in range(reader.integer())]
    reader.expect("</Triples>")
    log_probabilities = reader.floats("<LogProbs>").tolist()
    reader.expect("</LogProbs>", "</TransitionModel>")
    arcs = [
        (phone, state, target if topology[phone][target] else -1, pdf)
        for phone, state, pdf in triples
        for target in topology[phone][state]
    ]
    return [Transition(i, *arc, log_probabilities[i]) for i, arc in enumerate(arcs, start=1)]


def _mixtures(reader: _Reader) -> list[Mixture]:
    reader.expect("<DIMENSION>")
    reader.integer()
    reader.expect("<NUMPDFS>")
    return [_mixture(reader) for _ in range(reader.integer())]


def _mixture(reader: _Reader) -> Mixture:
    reader.expect("<DiagGMM>")
    _, weights, scaled_means, precisions = map(
        reader.floats, ["<GCONSTS>", "<WEIGHTS>", "<MEANS_INVVARS>", "<INV_VARS>"]
    )
    reader.expect("</DiagGMM>")
    return Mixture(weights, scaled_means / precisions, 1 / precisions)
