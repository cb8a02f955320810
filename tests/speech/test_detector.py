"""What the network takes for speech, and that only nearby audio decides."""

import subprocess
import sys

import non_speech
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from phoneloop.corpus import audio
from phoneloop.corpus.read import read_corpus
from phoneloop.speech import RATE, find_speech, network, speech_activity
from phoneloop.speech.bursts import Meter
from phoneloop.speech.framing import windowed_frames


@pytest.fixture(scope="module")
def clips(corpus):
    """Synthetic speech, a clip of each speaker."""
    return [audio.read(utterance.source, RATE) for utterance in read_corpus(corpus)[::3]]


def frames_of(*parts, detection="neural", **options):
    found = find_speech([np.concatenate(parts).astype("f")], RATE, detection, **options)
    return {frame for segment in found for frame in segment.frames.tolist()}


def overlap(first, second):
    return len(first & second) / len(first | second)


@pytest.mark.parametrize("name", non_speech.SOUNDS)
def test_what_the_energy_rule_takes_for_speech_is_not(name):
    sound = non_speech.SOUNDS[name](12)
    assert frames_of(sound, detection="energy")
    assert not frames_of(sound)


@pytest.mark.parametrize("length", [0, 1, 79, 160, 255, 1000, 80000])
def test_silence_of_any_length_holds_nothing(length):
    assert find_speech([np.zeros(length, "f")], RATE) == []
    assert len(speech_activity([np.zeros(length, "f")]).log_odds) == length // 160


def test_clean_speech_keeps_the_frames_of_the_energy_rule(clips):
    assert min(overlap(frames_of(x), frames_of(x, detection="energy")) for x in clips) > 0.9


def telephone(x):
    band = signal.sosfilt(signal.butter(6, [300, 3400], "band", fs=RATE, output="sos"), x)
    coded = np.round(127 * np.sign(band) * np.log1p(255 * np.abs(band)) / np.log(256)) / 127
    return np.sign(coded) * np.expm1(np.abs(coded) * np.log(256)) / 255


def hall(x):
    response = np.random.default_rng(0).standard_normal(5000) * np.logspace(-1.3, -4.3, 5000)
    return x + signal.fftconvolve(x, response)[: len(x)]


@pytest.mark.parametrize(
    "change",
    [
        telephone,
        hall,
        lambda x: np.round(x * 100) / 32768,
        lambda x: x + 0.2,
        lambda x: (20 * x).clip(-1, 1),
        lambda x: x + np.random.default_rng(0).normal(0, x.std() / 10**0.25, len(x)),
    ],
    ids=["telephone", "hall", "50 dB quieter", "offset", "clipped", "5 dB SNR"],
)
def test_degraded_speech_is_found(clips, change):
    assert np.mean([overlap(frames_of(change(x)), frames_of(x)) for x in clips]) > 0.85


def test_the_level_changes_no_score(clips):
    loud, quiet = (speech_activity([clips[0] * gain]).log_odds for gain in (1, 0.003))
    np.testing.assert_allclose(loud, quiet, atol=0.01)


def test_silence_around_speech_only_shifts_its_stretches(clips):
    silence = np.zeros(47 * RATE, "f")
    alone, padded = speech_activity([clips[0]]), speech_activity([silence, clips[0], silence])
    np.testing.assert_allclose(padded.stretches - 47, alone.stretches, atol=0.021)


@pytest.mark.parametrize("name", non_speech.SOUNDS)
def test_sounds_around_speech_add_less_than_a_second(clips, name):
    sound = non_speech.SOUNDS[name](45).astype("f")
    (segment,) = find_speech([sound, clips[1], sound], RATE)
    found, alone = set((segment.frames - 4500).tolist()), frames_of(clips[1])
    assert len(alone - found) < 20 and len(found - alone) < 100


@pytest.mark.parametrize(
    ("breaths", "kept"),
    [([2.2], True), ([0.5], False), ([0.5, 2.2], False)],
    ids=["near", "far", "going on"],
)
def test_a_breath_before_speech_is_kept_as_the_energy_rule_keeps_it(clips, breaths, kept):
    start = int(speech_activity([clips[0]]).stretches[0, 0] * RATE)
    speech, before = clips[0][start:], np.zeros(3 * RATE)
    for at in breaths:
        before[int(at * RATE) :][:800] = np.random.default_rng(0).normal(0, speech.std() / 3, 800)
    frame = int(100 * breaths[-1]) + 5
    assert frame in frames_of(before, speech, detection="energy")
    assert (frame in frames_of(before, speech, keep_bursts=True)) == kept
    assert speech_activity([before, speech]).stretches[0, 0] > 2.8


def test_a_short_pause_shows_in_the_stretches(clips):
    (start, *_, end) = np.rint(speech_activity([clips[0]]).stretches.ravel() * RATE).astype(int)
    speech = clips[0][start:end]
    stretches = speech_activity([speech, np.zeros(RATE * 3 // 10, "f"), speech]).stretches
    pauses = zip(stretches[:-1, 1], stretches[1:, 0], strict=True)
    assert any(a < len(speech) / RATE + 0.15 < b and b - a >= 0.16 for a, b in pauses)


@given(st.integers(0, 70 * RATE), st.integers(1, 60))
def test_streaming_gives_the_scores_of_one_pass(clips, length, blocks):
    samples = np.resize(np.concatenate(clips[:3]), length)
    spectra = network.mel_power(np.pad(samples, 48))
    padding = network.CONTEXT, network.CONTEXT + len(spectra) % 2
    expected = network.forward(np.pad(spectra, (padding, (0, 0))))[: len(spectra)]
    found = speech_activity(np.array_split(samples, blocks)).log_odds
    np.testing.assert_allclose(found, expected, atol=1e-3)


@given(st.integers(200, 3 * RATE), st.integers(1, 300))
def test_the_meter_gives_the_energies_of_the_energy_rule(length, blocks):
    samples = np.random.default_rng(length).normal(0.1, 0.1, length).astype("f")
    meter = Meter()
    list(meter.measured(np.array_split(samples, blocks)))
    found = np.log(meter.energies() * 32768**2)
    np.testing.assert_allclose(found, windowed_frames(samples, RATE)[1], atol=1e-3)


def test_it_loads_neither_numba_nor_onnx():
    program = (
        "import sys, numpy, phoneloop.speech as s; s.find_speech([numpy.ones(9000)], 8000);"
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "phoneloop.speech.network" in modules
    assert not {"numba", "onnxruntime", "torch"} & {*modules}
