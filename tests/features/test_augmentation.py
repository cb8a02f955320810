"""Each kind of channel, room and noise is what its name says."""

import numpy as np
import pytest
from scipy import signal

from phoneloop.features import augmentation, settings
from phoneloop.features.augmentation import perturb

RATE = 16000
KINDS = ("telephone", "codec", "room", "babble", "hum", "clip", "anywhere")


def white(seed=0):
    return 0.1 * np.random.default_rng(seed).standard_normal(2 * RATE, np.float32)


def decibels(samples, low=0, high=RATE):
    hertz, powers = signal.welch(samples, RATE, nperseg=1024)
    return 10 * np.log10(powers[(hertz >= low) & (hertz <= high)].mean())


def test_the_settings_name_every_kind():
    assert tuple(augmentation.PERTURBATIONS) == settings.PERTURBATIONS


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rate", [8000, 16000, 44200])
def test_the_length_stays_even_for_silence_and_a_few_samples(kind, rate):
    for samples in (white(), white()[:37], np.zeros(5000, np.float32)):
        copy = perturb(samples, rate, kind)
        assert copy.shape == samples.shape and np.isfinite(copy).all()


def test_a_telephone_passes_its_band_alone():
    line = perturb(white(), RATE, "telephone")
    assert decibels(line, 600, 2600) == pytest.approx(decibels(white()), abs=0.5)
    assert decibels(line, 20, 60) < decibels(white()) - 15
    assert decibels(line, 4100) < decibels(white()) - 60


def test_the_codec_is_lossy_and_keeps_time():
    voiced = signal.sosfilt(signal.butter(4, [400, 1000], "band", fs=RATE, output="sos"), white())
    coded = perturb(voiced.astype(np.float32), RATE, "codec")
    assert abs(signal.correlate(coded, voiced).argmax() - (len(voiced) - 1)) <= 2
    assert 0.5 < np.corrcoef(coded, voiced)[0, 1] < 0.999


@pytest.mark.parametrize("seed", range(4))
def test_a_room_decays_and_loses_its_treble_first(seed):
    click = np.eye(1, RATE, dtype=np.float32)[0]
    response = augmentation.room(click, RATE, np.random.default_rng(seed))
    early, late = response[100:1500], response[1800:3200]
    bass, treble = (decibels(early, *b) - decibels(late, *b) for b in ((0, 500), (4000, 8000)))
    assert treble > bass > 0


@pytest.mark.parametrize(("kind", "least", "most"), [("babble", 8, 20), ("hum", 5, 25)])
@pytest.mark.parametrize("seed", range(4))
def test_a_background_has_its_level(kind, least, most, seed):
    added = perturb(white(seed), RATE, kind) - white(seed)
    assert least <= 20 * np.log10(white(seed).std() / added.std()) <= most
    if kind == "hum":
        powers = np.abs(np.fft.rfft(added)) ** 2  # a bin every 0.5 Hz
        assert max(powers[::100].sum(), powers[::120].sum()) > 0.999 * powers.sum()
