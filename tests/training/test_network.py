"""The network's mathematics against PyTorch's own layers and scikit-learn's LDA."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.acoustic.network import DILATIONS, Inputs, load_network
from phoneloop.acoustic.regrouping import mixed, state_mixtures
from phoneloop.training.network_start import Origin, discriminants, untrained

RANDOM = np.random.default_rng(0)
INPUTS = Inputs.of(RANDOM.normal(1, 2, (2, 30, 8)).astype("f"), RANDOM.normal(size=(59, 39)))
PHONES = {"own": ["sil", "a", "k", "s"]}


def test_the_forward_pass_is_that_of_convolutions(tmp_path):
    torch = pytest.importorskip("torch")
    untrained([INPUTS], [1, 2], PHONES, None).save(tmp_path / "network.npz")
    network = load_network(str(tmp_path / "network.npz"))
    layers = {name: torch.tensor(own) for name, own in network.layers.items()}

    def convolve(name, x, step):
        kernel = layers[name].reshape(3, x.shape[1], -1).permute(2, 1, 0)
        wrapped = torch.nn.functional.pad(x.T[None], (step, step), "circular")
        return torch.nn.functional.conv1d(wrapped, kernel, dilation=step)[0].T

    encoded, cepstra = map(torch.tensor, network.standardized(INPUTS))
    x = encoded @ layers["projection"]
    for number, step in enumerate(DILATIONS):
        x = x + convolve(f"slow {number}", x, step).relu()
    y = (torch.stack((x @ layers["upsampling"]).chunk(2, 1), 1)).flatten(0, 1)
    y = (y + convolve("cepstra", cepstra, 2)).relu()
    expected = (y + convolve("fast", y, 1).relu()) @ layers["bottleneck"]
    np.testing.assert_allclose(network.bottleneck(INPUTS), expected[:59], atol=1e-4)


def test_a_network_starts_out_as_its_origin_whatever_layers_it_gains():
    first = untrained([INPUTS], [2, 4], PHONES, None)
    outputs = first.outputs["own"]._replace(matrix=RANDOM.normal(size=(64, 12)))
    extra = RANDOM.normal(size=(30, 8))
    wider = INPUTS._replace(encoded=np.c_[INPUTS.encoded[:, :8], extra, INPUTS.encoded[:, 8:]])
    second = untrained([wider], [2, 3, 4], {"new": ["sil", "z"]}, Origin(first, outputs, [2, 4]))
    np.testing.assert_allclose(second.bottleneck(wider), first.bottleneck(INPUTS), atol=1e-4)
    np.testing.assert_allclose(second.outputs["new"].matrix[:, 3:], outputs.matrix[:, 9:], 1e-6)


def test_regrouping_sums_the_posteriors_of_the_nearest_phones():
    loop = PhoneLoop.left_to_right(["sil", "a", "aː", "k", "kʰ", "q"])
    posteriors = RANDOM.dirichlet(np.ones(18), 5)
    found = np.exp(
        mixed(np.log(posteriors), state_mixtures(loop, ["sil", "a", "k"]).reshape(18, 9))
    )
    expected = np.add.reduceat(posteriors.reshape(5, 6, 3), [0, 1, 3], axis=1)
    np.testing.assert_allclose(found, expected.reshape(5, 9), rtol=1e-4)


def test_the_discriminants_are_lda():
    states = RANDOM.integers(60, size=6000)
    means = RANDOM.normal(size=(60, 45)) * np.geomspace(9, 0.1, 45)
    frames = (means[states] + RANDOM.normal(size=(6000, 45))) @ (np.eye(45) + 0.01)
    ours = frames @ discriminants([(frames, states)])
    theirs = LinearDiscriminantAnalysis().fit_transform(frames, states)
    assert min(abs(np.corrcoef(ours[:, i], theirs[:, i])[0, 1]) for i in range(10)) > 0.999
