"""New languages on top of a trained classifier."""

import numpy as np
from sklearn.linear_model import Ridge

from phoneloop.backend.classifier import Linear
from phoneloop.backend.extension import FLOOR, GAIN, PENALTY, PERTURBED, TYPICAL, extend, widened
from phoneloop.backend.training import Examples


def test_it_adds_a_ridge_to_the_margins_and_holds_each_fold_out():
    random = np.random.default_rng(0)
    mean, weights, vectors = (random.normal(size=shape) for shape in (40, (2, 40), (18, 40)))
    base = Linear(mean, weights, np.array([-0.9, -0.8]), np.arange(2))
    classes, folds = np.tile([0, 1], 9), np.repeat([0, 1, 2], 6)
    vectors += mean + weights[classes]
    natural = np.arange(18) % 3 == 0
    examples = Examples(vectors.__getitem__, classes, folds, natural, np.array([1, 2]))
    linear, held_out = extend(widened(base, "ac", "abc"), examples, lambda *_: None)

    points = (vectors - mean) / np.linalg.norm(vectors - mean, axis=1, keepdims=True)
    before = np.insert(list(map(base.margins, vectors)), 1, FLOOR, axis=1)

    def ridge(training):
        targets = np.eye(3)[classes + 1] * np.where(natural, 1, PERTURBED)[:, None]
        fitted = Ridge(PENALTY, fit_intercept=False).fit(points[training], targets[training])
        return fitted.predict(points)

    def expected(training):
        new = np.flatnonzero(training & natural & (classes == 0))
        gain = TYPICAL / np.mean([ridge(training & (folds != folds[i]))[i, 1] for i in new])
        assert GAIN < gain < 2 * GAIN
        return before + [GAIN, gain, GAIN] * ridge(training)

    np.testing.assert_allclose(list(map(linear.margins, vectors)), expected(folds >= 0), atol=1e-4)
    np.testing.assert_allclose(held_out[:6], expected(folds > 0)[:6], atol=1e-4)
