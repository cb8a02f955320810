from itertools import pairwise

import numpy as np
import pytest
from corpus.sounds import speech
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from phoneloop.corpus import audio, channel
from phoneloop.corpus.channel import DIMENSION, RATE, ChannelMeter, check_channel
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.utterance import Source

WARNING = "may have learnt the channel"
LONG = speech(120) / 32768


def measure(*blocks):
    meter = ChannelMeter()
    assert all(a is b for a, b in zip(meter.watch(blocks), blocks, strict=True))
    return meter.vector()


@given(st.lists(st.integers(0, 2000) | st.integers(0, len(LONG)), max_size=12))
def test_the_blocks_do_not_matter(cuts):
    blocks = [LONG[a:b] for a, b in pairwise([0, *sorted(cuts), len(LONG)])]
    assert np.array_equal(measure(*blocks), measure(LONG))


def test_the_background_is_the_noise_and_the_long_term_spectrum_is_welchs():
    noise = np.random.default_rng(0).normal(0, 0.002, 50 * RATE)
    mixed = LONG[: len(noise)] + noise
    background, long_term = np.split(measure(mixed), 2)
    below = measure(noise)[DIMENSION // 2 :] - background  # the quietest frames are below the mean
    assert below.mean() > 0 and below.min() > -1 and below.max() < 4  # a little speech leaks in
    _, power = signal.welch(mixed, window=channel.WINDOW, detrend=False, return_onesided=False)
    bands = np.add.reduceat(power[:129], channel.EDGES) * np.sum(channel.WINDOW**2)
    assert long_term == pytest.approx(10 * np.log10(bands), abs=1.5)


def test_silence_and_nothing_give_finite_vectors():
    assert np.isfinite([measure(), measure(np.zeros(9)), measure(np.zeros(RATE))]).all()


def trials(count, shifted):
    """Random vectors for these many languages, of which the first few share another channel."""
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(count), 60)
    vectors = random.normal(size=(len(labels), DIMENSION)) + 1.5 * (labels < shifted)[:, None]
    return vectors, [f"l{i:02}" for i in labels], [str(i % 5) for i in range(len(labels))]


def test_the_accuracy_is_that_of_scikit_learns_discriminant(monkeypatch):
    monkeypatch.setattr(channel, "SHRINKAGE", 0)
    vectors, languages, folds = trials(3, 1)
    model, splits = LinearDiscriminantAnalysis(), LeaveOneGroupOut()
    guesses = cross_val_predict(model, vectors, languages, groups=folds, cv=splits)
    found = check_channel(vectors, languages, folds)
    assert found[:2] == pytest.approx((balanced_accuracy_score(languages, guesses), 1 / 3))


@pytest.mark.parametrize(
    ("count", "shifted", "suspects"), [(2, 0, 0), (2, 1, 2), (14, 0, 0), (14, 1, 1), (14, 7, 14)]
)
def test_one_odd_language_or_two_groups_are_found(count, shifted, suspects):
    found = check_channel(*trials(count, shifted))
    assert len(found.suspects) == suspects
    assert (WARNING in found.sentence) == bool(suspects)


def test_real_speech_is_flagged_only_on_two_channels(shared):
    clips = [
        u for u in read_corpus(shared / "corpora/commonvoice-14") if u.language in ("de", "es")
    ]
    sounds = [audio.read(u.source, RATE) for u in clips]
    line = signal.butter(4, [300, 3400], "band", fs=RATE, output="sos")
    room = audio.read(Source(str(min((shared / "corpora/rooms").glob("*.flac")))), RATE)

    def sentence(spoil):
        heard = (spoil(x) if u.language == "es" else x for u, x in zip(clips, sounds, strict=True))
        languages, folds = zip(*((u.language, u.fold) for u in clips), strict=True)
        return check_channel(list(map(measure, heard)), languages, folds).sentence

    assert WARNING not in sentence(lambda x: x)
    assert WARNING in sentence(lambda x: signal.sosfilt(line, x))
    assert WARNING in sentence(lambda x: signal.fftconvolve(x, room / np.linalg.norm(room)))
