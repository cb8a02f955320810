"""I-vectors (Dehak et al., 2011) from Kaldi's models, as `ivector-extract` gives them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from phoneloop.kaldi.model import read_extractor, read_ubm

SELECTED, LEAST_POSTERIOR = 20, 0.025  # of a frame's Gaussians, as in egs/lre07


@dataclass(frozen=True, eq=False)
class Extractor:
    """Gaussian g of an utterance with the i-vector w has the mean means[g] + M[g] w."""

    ubm: np.ndarray  # [(x, x², 1), gaussian]: the weighted log densities as one product
    means: np.ndarray  # [gaussian, feature]
    linear: np.ndarray  # [gaussian * feature, dimension]: Σ⁻¹ M
    quadratic: np.ndarray  # [gaussian, element]: the lower triangle of Mᵀ Σ⁻¹ M

    @classmethod
    def load(cls, ubm: Path, extractor: Path) -> "Extractor":
        weights, means, variances = (part.astype(float) for part in read_ubm(ubm))
        constants = np.log(weights) - (np.log(variances) + means**2 / variances).sum(axis=1) / 2
        projections, precisions, offset = read_extractor(extractor)
        lower = np.tri(projections[0].shape[1], dtype=bool)
        linear = np.empty((len(weights), *projections[0].shape), np.float32)
        quadratic = np.empty((len(weights), lower.sum()), np.float32)
        for g, (projection, precision) in enumerate(zip(projections, precisions, strict=True)):
            linear[g] = scaled = precision @ projection
            quadratic[g] = (projection.T @ scaled)[lower]
        return cls(
            np.c_[means / variances, -0.5 / variances, constants].T.astype(np.float32),
            # Kaldi keeps the means in M's first column, and gives the prior a mean to match.
            np.array([offset * projection[:, 0] for projection in projections], np.float32),
            linear.reshape(-1, len(lower)),
            quadratic,
        )

    def posteriors(self, features: np.ndarray) -> np.ndarray:
        """[frame, gaussian], pruned as `gmm-global-get-post` prunes them."""
        scores = np.hstack([features, features**2]) @ self.ubm[:-1] + self.ubm[-1]
        scores -= scores.max(axis=1, keepdims=True)
        kept = scores > np.log(LEAST_POSTERIOR)
        for frame in np.flatnonzero(kept.sum(axis=1) > SELECTED):
            kept[frame, scores[frame].argsort()[:-SELECTED]] = False
        posteriors = np.exp(scores, out=np.zeros_like(scores), where=kept)
        posteriors *= posteriors >= LEAST_POSTERIOR * posteriors.sum(axis=1, keepdims=True)
        return posteriors / posteriors.sum(axis=1, keepdims=True)

    def ivector(self, features: np.ndarray) -> np.ndarray:
        """The mean of w, given features [frame, feature]."""
        posteriors = self.posteriors(features)
        counts = posteriors.sum(axis=0)
        centred = posteriors.T @ features - counts[:, None] * self.means
        unit = np.eye(self.linear.shape[1])
        lower, precision = np.tri(len(unit), dtype=bool), np.empty_like(unit)
        precision[lower] = precision.T[lower] = counts @ self.quadratic
        return np.linalg.solve(unit + precision, centred.ravel() @ self.linear).astype(np.float32)
