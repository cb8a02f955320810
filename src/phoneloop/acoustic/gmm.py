"""Diagonal Gaussian mixtures, one for each HMM state, and their log-likelihoods."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from phoneloop import simd, tiles
from phoneloop.kaldi.model import Mixture
from phoneloop.kernels import kernel
from phoneloop.simd import WIDTH

LOG2_E = 1 / math.log(2)
LENGTH = 2**15 - 2  # of quantized vectors, so that no element overflows 16 bits, and no sum 32


class Packed(NamedTuple):
    """With z = x / units, a Gaussian's log2 density is scale * coefficients · [z, z²] + constant.

    Quantized coefficients are `simd.pairs`, of the one for z and the one for z².
    """

    coefficients: np.ndarray  # [pdf, gaussian, term]
    scales: np.ndarray  # [pdf, gaussian]
    constants: np.ndarray  # [pdf, gaussian]
    units: np.ndarray  # [lane]


@dataclass(frozen=True, eq=False)
class Gmm:
    """Every state has the same number of Gaussians: those that fill a state up weigh nothing."""

    weights: np.ndarray  # [pdf, gaussian]
    means: np.ndarray  # [pdf, gaussian, dimension]
    variances: np.ndarray

    @classmethod
    def of(cls, mixtures: Sequence[Mixture]) -> "Gmm":
        size = max(len(mixture.weights) for mixture in mixtures)
        shape = (len(mixtures), size, mixtures[0].means.shape[1])
        gmm = cls(np.zeros(shape[:2], "f"), np.zeros(shape, "f"), np.ones(shape, "f"))
        for pdf, (weights, means, variances) in enumerate(mixtures):
            gmm.weights[pdf, : len(weights)] = weights
            gmm.means[pdf, : len(weights)] = means
            gmm.variances[pdf, : len(weights)] = variances
        return gmm

    def mixtures(self) -> list[Mixture]:
        return list(map(Mixture, self.weights, self.means, self.variances))

    @functools.cached_property
    def mean_rows(self) -> np.ndarray:
        """[pdf * gaussian, lane], as from `tiles.extended`."""
        return as_rows(self.means)

    @functools.cached_property
    def precision_rows(self) -> np.ndarray:
        """[pdf * gaussian, lane], filled up with zeros."""
        rows = as_rows(1 / self.variances)
        rows[:, self.means.shape[2]] = 0
        return rows

    @functools.cached_property
    def log_peaks(self) -> np.ndarray:
        """[pdf, gaussian]: each weighted Gaussian's log density at its mean."""
        volumes = np.log(2 * np.pi * self.variances).sum(axis=2, dtype=float)
        return np.log(self.weights.astype(float).clip(1e-300)) - volumes / 2

    @functools.cached_property
    def _units(self) -> np.ndarray:
        """The power of two nearest each feature's size, so that all are quantized as finely."""
        squares = np.tensordot(self.weights, self.means**2 + self.variances) / len(self.weights)
        return as_rows(np.exp2(np.rint(np.log2(squares) / 2)))[0]

    def pack(self, mean_rows: np.ndarray, quantized: bool = False) -> Packed:
        *shape, dimensions = self.means.shape
        terms, kind = (dimensions, np.int32) if quantized else (2 * dimensions, np.float32)
        scales, constants = np.ones((2, *shape), np.float32)
        packed = Packed(np.empty((*shape, terms), kind), scales, constants, self._units)
        _pack(self.log_peaks, mean_rows, self.precision_rows, quantized, *packed)
        return packed

    @functools.cached_property
    def packed(self) -> Packed:
        return self.pack(self.mean_rows)

    @functools.cached_property
    def quantized(self) -> Packed:
        return self.pack(self.mean_rows, quantized=True)


def as_rows(vectors: np.ndarray) -> np.ndarray:
    """[..., dimension] as `tiles.extended` rows."""
    dimensions = vectors.shape[-1]
    if dimensions >= WIDTH:
        raise ValueError(f"A Gaussian can have at most {WIDTH - 1} dimensions")
    return tiles.extended(np.ascontiguousarray(vectors, np.float32).reshape(-1, dimensions))


def log_likelihoods(packed: Packed, rows: np.ndarray, offset: float = 0.0) -> np.ndarray:
    """[frame, pdf], plus an offset, from a packed model and features `as_rows`."""
    return _log_likelihoods(rows, offset, packed.coefficients.dtype == np.int32, *packed)


@kernel
def _pack(
    log_peaks: np.ndarray,
    means: np.ndarray,
    precisions: np.ndarray,
    quantized: bool,
    coefficients: np.ndarray,
    scales: np.ndarray,
    constants: np.ndarray,
    units: np.ndarray,
) -> None:
    pdfs, gaussians, terms = coefficients.shape
    unit = simd.load(units, 0)
    for pdf in range(pdfs):
        for g in range(gaussians):
            mean = simd.load(means, pdf * gaussians + g, 0)
            precision = simd.load(precisions, pdf * gaussians + g, 0) * LOG2_E
            linear, quadratic = mean * precision * unit, precision * (unit * unit * -0.5)
            constants[pdf, g] = LOG2_E * log_peaks[pdf, g] - simd.total(mean * precision * mean) / 2
            if quantized:
                scale = np.sqrt(simd.total(linear * linear + quadratic * quadratic)) / LENGTH
                pairs = simd.pairs(linear * (1 / scale), quadratic * (1 / scale))
                simd.store_within(pairs, coefficients, pdf, g, 0)
                scales[pdf, g] = scale
            else:
                simd.store_within(linear, coefficients, pdf, g, 0)
                simd.store_within(quadratic, coefficients, pdf, g, terms // 2)


@kernel
def _log_likelihoods(
    rows: np.ndarray,
    offset: float,
    quantized: bool,
    coefficients: np.ndarray,
    scales: np.ndarray,
    constants: np.ndarray,
    units: np.ndarray,
) -> np.ndarray:
    """The lanes are frames, so a block of them stays in the first cache as the model passes by."""
    pdfs, gaussians, term_count = coefficients.shape
    dimensions = term_count if quantized else term_count // 2
    result = np.empty((len(rows), pdfs), np.float32)
    block = tiles.zeros(dimensions, 1, np.float32)
    terms = tiles.zeros(term_count, 1, coefficients.dtype)
    densities, scores = tiles.zeros(gaussians, 1, np.float32), tiles.zeros(pdfs, 1, np.float32)
    for start in range(0, len(rows), WIDTH):
        frames = min(WIDTH, len(rows) - start)
        for d in range(dimensions):
            for t in range(frames):
                block[d, t] = rows[start + t, d] / units[d]
        frame_scales = _expand(block, quantized, terms)
        for pdf in range(pdfs):
            tiles.multiply(coefficients[pdf], terms, densities, False)
            peak, total = simd.fill(-np.inf, scores), simd.fill(0, scores)
            for g in range(gaussians):
                density = simd.load(densities, g, 0) * frame_scales * scales[pdf, g]
                density += constants[pdf, g]
                simd.store(density, densities, g, 0)
                peak = simd.maximum(peak, density)
            for g in range(gaussians):
                total += simd.exp2(simd.load(densities, g, 0) - peak)
            simd.store((peak + simd.log2(total)) * (1 / LOG2_E) + offset, scores, pdf, 0)
        for t in range(frames):
            for pdf in range(pdfs):
                result[start + t, pdf] = scores[pdf, t]
    return result


@kernel
def _expand(block: np.ndarray, quantized: bool, terms: np.ndarray) -> Any:
    """Write the terms z and z² of a block [dimension, frame]. Returns each frame's scale."""
    squares = simd.fill(1, block)
    for d in range(len(block)):
        z = simd.load(block, d, 0)
        if quantized:
            squares += z * z + (z * z) * (z * z)
        else:
            simd.store(z, terms, d, 0)
            simd.store(z * z, terms, len(block) + d, 0)
    if not quantized:
        return squares
    inverse = LENGTH / simd.sqrt(squares)
    for d in range(len(block)):
        z = simd.load(block, d, 0)
        simd.store(simd.pairs(z * inverse, z * z * inverse), terms, d, 0)
    return 1 / inverse
