"""Segments, and the samples and features that front ends get from them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoneloop.corpus import audio
from phoneloop.corpus.read import read_corpus
from phoneloop.features.augmentation import perturb
from phoneloop.features.mfcc import add_deltas, mfcc
from phoneloop.speech import (
    RATE,
    Activity,
    Segment,
    find_speech,
    gather,
    perturbed_segment,
)
from phoneloop.speech.energy import cut
from phoneloop.speech.neural import stretches_of


@pytest.fixture(scope="module")
def talk(corpus):
    """A minute of synthetic speech, with pauses of up to 2 s, that ends within a word."""
    random, parts = np.random.default_rng(0), []
    for utterance in read_corpus(corpus)[:14]:
        pause = random.normal(0, 1e-4, random.integers(2 * RATE)).astype("f")
        parts += [pause, audio.read(utterance.source, RATE)]
    return np.concatenate(parts)[: -RATE - 33]


def activity_of(stretches, seconds):
    return Activity(np.reshape(stretches, (-1, 2)), np.zeros(seconds * 50), seconds * RATE)


@given(st.integers(1, 300), st.integers(1, 40))
def test_the_energy_rule_cuts_at_about_30_s_and_loses_nothing(seconds, blocks):
    samples = np.random.default_rng(seconds).standard_normal(seconds * 200, "f")
    parts = list(cut(np.array_split(samples, blocks), 200, 30))
    assert np.array_equal(np.concatenate(parts), samples)
    assert list(map(len, parts)) == list(map(len, cut([samples], 200, 30)))
    assert all(min(seconds, 12) <= len(part) / 200 <= 45 for part in parts)


@given(st.integers(0, 999), st.integers(1, 200))
def test_segments_share_out_the_speech_and_its_margins(seed, count):
    edges = 100 + 2 * np.cumsum(np.random.default_rng(seed).integers(1, 150, 2 * count))
    segments = activity_of(edges / 100, edges[-1] // 100 + 2).segments(30)
    centres = np.concatenate([segment.frames for segment in segments]) + 1
    near = {t for start, end in edges.reshape(-1, 2) for t in range(start - 10, end + 10)}
    assert centres.tolist() == sorted(near)
    assert all(min(len(near), 1200) <= len(segment.frames) <= 4500 for segment in segments)


def test_a_cut_falls_in_the_longest_pause_nearby():
    stretches = [(0, 28), (28.5, 31), (40, 70)]
    first, second = activity_of(stretches, 70).segments(30)
    assert (first.frames[-1], second.frames[0]) == (3108, 3989)


@pytest.mark.parametrize("remove_silence", [True, False])
def test_a_stray_stretch_gets_no_segment_of_its_own(remove_silence):
    (segment,) = activity_of([(1, 23), (200, 200.3)], 300).segments(30, remove_silence)
    assert 2200 < len(segment.frames) < 3300


def test_an_unsure_phrase_is_dropped_and_an_unsure_word_in_a_sure_one_is_not():
    log_odds = np.full(500, -5.0)
    log_odds[50:100], log_odds[110:120], log_odds[300:320] = 5, 0.3, 0.3
    np.testing.assert_allclose(stretches_of(log_odds), [(1, 2), (2.2, 2.4)])


def test_without_speech_all_or_nothing_is_kept():
    silence = [np.zeros(100 * RATE, "f")]
    assert find_speech(silence, RATE) == find_speech(silence, RATE, remove_silence=False) == []
    whole = find_speech(silence, RATE, whole_if_none=True)
    assert len(whole) > 1
    assert np.concatenate([segment.frames for segment in whole]).tolist() == list(range(9998))


@given(st.integers(0, 999), st.integers(1, 30))
def test_gathering_equals_slicing(seed, blocks):
    random, samples = np.random.default_rng(seed), np.arange(1, 2001, dtype="f")
    starts = np.sort(random.integers(1800, size=(12,)))
    spans = np.stack([starts, starts + random.integers(1, 200, 12)], axis=1).reshape(4, 3, 2)
    segments = [Segment(own / 200, None, None) for own in spans]
    found = gather(np.array_split(samples, blocks), 200, segments)
    for own, gathered in zip(spans, found, strict=True):
        assert gathered.tolist() == [x for start, end in own for x in samples[start:end]]


@pytest.mark.parametrize("rate", [8000, 16000, 22200])
@pytest.mark.parametrize("remove_silence", [True, False])
def test_gathered_frames_equal_those_of_the_whole_recording(talk, rate, remove_silence):
    samples = audio.resample(talk, RATE, rate)
    expected = add_deltas(mfcc(samples, rate))
    segments = find_speech([talk], RATE, "neural", 5, remove_silence)
    assert len(segments) > 5
    for segment, gathered in zip(segments, gather([samples], rate, segments), strict=True):
        features = add_deltas(mfcc(gathered, rate))[segment.kept]
        np.testing.assert_allclose(features, expected[segment.frames], atol=2e-3)


def test_the_energy_rule_keeps_a_trial_with_long_pauses_whole(talk):
    pause = np.random.default_rng(0).normal(0, 1e-4, 30 * RATE).astype("f")
    trial = np.concatenate([talk[: 20 * RATE], pause, talk[20 * RATE : 40 * RATE]])
    (whole,) = find_speech(np.array_split(trial, 9), RATE, "energy")
    assert whole.frames[0] < 300 and whole.frames[-1] > 6700 and len(whole.frames) < 4000
    assert len(find_speech([np.tile(trial, 2)], RATE, "energy")) > 2


def test_the_energy_rule_gathers_its_parts_exactly(talk):
    segments = find_speech([talk], RATE, "energy", 10)
    assert np.array_equal(np.concatenate(list(gather([talk], RATE, segments))), talk)


@pytest.mark.parametrize("recipe", ["noise", "fast", "slow+reverb", "crop"])
def test_a_perturbed_copy_keeps_its_frames_with_no_second_search(talk, recipe):
    (segment, *_) = find_speech([talk], RATE, "neural", 10)
    (samples,) = gather([talk], RATE, [segment])
    copy = np.zeros_like(perturb(samples, RATE, recipe))
    found = perturbed_segment(segment, copy, RATE, "neural", True)
    assert 0.9 * len(mfcc(copy, RATE)) < len(found.frames) == len(mfcc(copy, RATE)[found.kept])
    assert not len(perturbed_segment(segment, copy, RATE, "energy", True).kept)
