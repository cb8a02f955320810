import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.io import wavfile
from stages import values

from phoneloop.corpus import audio
from phoneloop.corpus.read import read_corpus
from phoneloop.errors import AudioError
from phoneloop.features import augmentation
from phoneloop.features.mfcc import add_deltas, mfcc
from phoneloop.features.normalization import equalize
from phoneloop.features.settings import PERTURBATIONS, Features
from phoneloop.kaldi import archives, programs
from phoneloop.pipeline.augmentation import augmented
from phoneloop.pipeline.front_ends import FrontEnds


@pytest.fixture(scope="module")
def samples(corpus):
    return audio.read(read_corpus(corpus)[0].source, 8000)


@pytest.mark.parametrize("rate", [8000, 16000])
def test_mfcc_and_deltas_equal_kaldis(corpus, rate):
    pcm = (audio.read(read_corpus(corpus)[0].source, rate) * 32767).astype(np.int16)
    wavfile.write(wav := io.BytesIO(), rate, pcm)
    options = "--dither=0", f"--sample-frequency={rate}", "ark:-", "ark:-"
    static = programs.run("compute-mfcc-feats", *options, stdin=b"u " + wav.getvalue()).stdout
    kaldi = archives.matrices(programs.run("add-deltas", "ark:-", "ark:-", stdin=static).stdout)
    ours = add_deltas(mfcc(pcm / np.float32(32768), rate))
    assert ours.shape[1] == 39
    np.testing.assert_allclose(ours, kaldi["u"], atol=5e-3)


@given(st.integers(2, 200), st.integers(0, 99))
def test_equalization_gives_the_normal_quantile_of_the_rank(frames, seed):
    features = np.random.default_rng(seed).permuted(np.arange(3.0 * frames)).reshape(frames, 3)
    expected = stats.norm.ppf((stats.rankdata(features, axis=0) - 0.5) / frames)
    np.testing.assert_allclose(equalize(features.astype("f") ** 2), expected, atol=1e-6)


def test_equal_values_stay_equal():
    equalized = equalize(np.array([[1], [5], [1], [1], [9]], "f"))[:, 0]
    assert equalized[0] == equalized[2] == equalized[3] < equalized[1] < equalized[4]


def test_long_silence_is_dropped_and_times_are_kept(samples):
    pause = np.random.default_rng(0).normal(0, 1e-4, 5 * 8000).astype("f")
    ((frames, features),) = values(FrontEnds().mfcc, np.r_[samples, pause, samples], 8000)
    end = len(samples) // 80
    assert not np.any((frames > end + 20) & (frames < end + 480))
    assert frames[-1] > end + 500 + end / 2
    assert len(features) == len(frames) > end


@pytest.mark.parametrize(
    "sound",
    [
        np.zeros(8000),
        np.random.default_rng(0).normal(0, 0.1, 80000),
        0.5 * np.sin(np.arange(8000) * 0.3),
        np.random.default_rng(0).normal(0, 0.1, 80),
    ],
    ids=["silence", "hiss", "tone", "10 ms"],
)
def test_what_is_not_speech_is_refused(sound):
    with pytest.raises(AudioError, match="samples holds no speech"):
        values(FrontEnds().mfcc, sound.astype("f"), 8000)


@pytest.mark.parametrize("kind", PERTURBATIONS)
def test_a_perturbed_copy_differs_and_repeats(samples, kind):
    copy = augmentation.perturb(samples, 8000, kind)
    assert np.array_equal(copy, augmentation.perturb(samples.copy(), 8000, kind))
    assert np.isfinite(copy).all() and not np.array_equal(copy, samples)
    longer = {"slow": 1, "fast": -1, "crop": -1}.get(kind, 0)
    assert np.sign(len(copy) - len(samples)) == longer


def test_pieces_share_out_the_speech_and_are_normalized_each_by_itself(samples):
    long, centred = np.resize(samples, 30 * 8000), FrontEnds(features=Features(8000, "centre")).mfcc
    ((all_frames, whole),) = values(centred, long, 8000)
    pieces = values(augmented(centred, "pieces"), long, 8000)
    assert np.array_equal(np.concatenate([frames for frames, _ in pieces]), all_frames)
    for frames, features in pieces:
        own = whole[np.isin(all_frames, frames)]
        assert 350 < len(own) < 450
        np.testing.assert_allclose(features, own - own.mean(axis=0), atol=1e-3)
    assert len(values(augmented(centred, "pieces+noise"), long[:8000], 8000)) == 1
