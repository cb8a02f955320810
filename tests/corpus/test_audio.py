import struct
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pytest
from corpus.sounds import RATE, encode, film, speech, write, write_sphere, write_wav
from hypothesis import given
from hypothesis import strategies as st

from phoneloop.corpus import audio
from phoneloop.corpus.utterance import Source
from phoneloop.errors import AudioError

LOSSLESS = {
    "s24.wav": "pcm_s24le",
    "s32.wav": "pcm_s32le",
    "f32.wav": "pcm_f32le",
    "f64.wav": "pcm_f64le",
    "a.flac": "flac",
    "a.aiff": "pcm_s16be",
    "a.caf": "pcm_s16le",
    "alac.m4a": "alac",
}
LOSSY = {
    "u8.wav": "pcm_u8",
    "ulaw.wav": "pcm_mulaw",
    "alaw.wav": "pcm_alaw",
    "adpcm.wav": "adpcm_ms",
    "a.mp3": "libmp3lame",
    "a.ogg": "libopus",
    "a.opus": "libopus",
    "a.m4a": "aac",
    "a.webm": "libopus",
}


def read(path, *arguments, rate=RATE, **keywords):
    return audio.read(Source(str(path), *arguments, **keywords), rate)


def likeness(first, second):
    length = min(len(first), len(second))
    return np.corrcoef(first[:length], second[:length])[0, 1]


@pytest.mark.parametrize("name", LOSSLESS)
def test_lossless_formats_give_the_same_samples(tmp_path, name):
    samples = speech(4, rate=16000)
    path = encode(tmp_path / name, samples, LOSSLESS[name], 16000)
    assert audio.probe(path) == (4, 16000, 1)
    assert np.array_equal(read(path, rate=16000), samples / 32768)
    assert np.array_equal(read(path), audio.resample(samples, 16000, RATE))
    assert np.array_equal(read(path, 2.25, 3), audio.resample(samples[36000:48000], 16000, RATE))


@pytest.mark.parametrize("name", LOSSY)
def test_lossy_formats_keep_their_times(tmp_path, name):
    samples = speech(6, rate=16000)
    path = encode(tmp_path / name, samples, LOSSY[name], 16000)
    whole = read(path)
    assert audio.probe(path).seconds == pytest.approx(6, abs=0.15)
    delay = len(whole) - 6 * RATE if name == "a.mp3" else 0  # PyAV 19 does not record all of it
    assert likeness(whole[delay:], audio.resample(samples, 16000, RATE)) > 0.95
    for start in (0.3, 1, 4.321):
        part, first = read(path, start, start + 1), round(start * RATE)
        slack = RATE // 1000 if name == "a.webm" else 0  # its times are whole milliseconds
        assert max(likeness(part, whole[first + i :]) for i in range(-slack, slack + 1)) > 0.99


@pytest.fixture(scope="module")
def long_files(tmp_path_factory):
    folder, samples = tmp_path_factory.mktemp("long"), speech(40)
    return samples, [
        write_wav(folder / "a.wav", samples),
        encode(folder / "a.flac", samples, "flac"),
        write_sphere(folder / "a.sph", samples),
    ]


@given(st.integers(0, 40 * RATE - 1), st.integers(1, 40 * RATE))
def test_a_segment_is_a_slice(long_files, first, length):
    samples, paths = long_files
    last = min(first + length, len(samples))
    for path in paths:
        assert np.array_equal(read(path, first / RATE, last / RATE), samples[first:last] / 32768)


@pytest.mark.parametrize("coding", ["pcm", "ulaw"])
def test_shortened_sphere_equals_plain(tmp_path, coding):
    call = np.stack([speech(2, 0), speech(2, 1)], axis=1) // (1 if coding == "pcm" else 128)
    plain = write_sphere(tmp_path / "plain.sph", call, coding)
    packed = write_sphere(tmp_path / "packed.sph", call, f"{coding},embedded-shorten-v2.00")
    assert audio.probe(packed) == (2, RATE, 2)
    for where in [(None, None, 0), (None, None, 1), (1.25, 1.75, 1)]:
        assert np.array_equal(read(packed, *where), read(plain, *where))
    for path in (plain, packed):
        with pytest.raises(AudioError, match="two sides"):
            read(path)
    with pytest.raises(AudioError, match="damaged"):
        read(write(tmp_path / "cut.sph", packed.read_bytes()[:1200]), channel=0)


def test_channels_are_mixed_unless_one_is_chosen(tmp_path):
    left = speech()
    path = write_wav(tmp_path / "a.wav", np.stack([left, 0 * left], axis=1))
    assert np.array_equal(read(path), left / 65536)
    assert np.array_equal(read(path, channel=0), left / 32768)
    assert not read(path, channel=1).any()
    with pytest.raises(AudioError, match=r"channel C: .*only 2"):
        read(path, channel=2)


@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.flac", "flac")])
def test_eight_channels(tmp_path, name, codec):
    samples = np.stack([speech(seed=seed) for seed in range(8)], axis=1)
    path = encode(tmp_path / name, samples, codec)
    assert likeness(read(path, channel=2), samples[:, 2]) > 0.9


def test_arrays_equal_files(tmp_path):
    stereo = np.stack([speech(4, seed, 44100) for seed in (0, 1)], axis=1)
    expected = read(write_wav(tmp_path / "a.wav", stereo, 44100))
    assert len(expected) == 4 * RATE
    for samples in (stereo, stereo.T, stereo / 32768, stereo.astype(np.int32) << 16):
        assert np.array_equal(audio.resample(samples, 44100, RATE), expected)


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.array([0, np.nan] * 100), RATE, "NaN"),
        (speech().astype(float), RATE, "scale them"),
        (np.zeros(0), RATE, "not audio"),
        (np.zeros((20, 100)), RATE, "channels"),
        (speech(), 16, "rate of 16 Hz"),
    ],
)
def test_bad_arrays(samples, rate, cause):
    with pytest.raises(AudioError, match=cause):
        audio.resample(samples, rate, RATE)


def test_bad_files_are_named_with_their_cause(tmp_path):
    causes = {
        tmp_path / "missing.wav": "No such file",
        tmp_path: "not a regular file",
        write(tmp_path / "empty.wav", b""): "empty",
        write(tmp_path / "notes.mp3", "Some notes.\n" * 50): "not audio",
        write(tmp_path / "noise.flac", np.random.default_rng(0).bytes(5000)): "not audio",
        write_wav(tmp_path / "header.wav", speech(0)): "no audio",
        write_wav(tmp_path / "slow.wav", speech(), 100): "rate of 100 Hz",
    }
    for path, cause in causes.items():
        for function in (read, audio.probe):
            with pytest.raises(AudioError, match=f"{path.name}: .*{cause}"):
                function(path)
    with pytest.raises(AudioError, match=r"nan\.wav: .*NaN"):
        read(encode(tmp_path / "nan.wav", np.full(800, np.nan, np.float32), "pcm_f32le"))


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.opus", "a.mp3"])
@pytest.mark.parametrize("times", [(1, 5), (3, None), (100, 101)])
def test_a_segment_past_the_end(tmp_path, name, times):
    path = encode(tmp_path / name, speech(2), (LOSSLESS | LOSSY).get(name, "pcm_s16le"))
    with pytest.raises(AudioError, match=r"past the end of the file, which lasts 2\.0"):
        read(path, *times)


def test_names_are_only_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("concat:a.wav", "subfile:a.wav", "-", "%d 'x' $y {z}?.wav", "語\udce9.wav"):
        write_wav(tmp_path / name, speech())
        assert np.array_equal(read(name), speech() / 32768)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.wav", "ffconcat version 1.0\nfile a.wav\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.wav\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_is_not_audio(tmp_path, name, text):
    write_wav(tmp_path / "a.wav", speech())
    with pytest.raises(AudioError, match="not audio"):
        read(write(tmp_path / name, text))


def sparse_wav(path, hours):
    """Hours of silence that take no room on disk."""
    size = hours * 3600 * RATE * 2
    header = write_wav(path, speech(0)).read_bytes()
    with path.open("wb") as file:
        file.write(header[:4] + struct.pack("<I", size + 36) + header[8:40])
        file.write(struct.pack("<I", size))
        file.truncate(44 + size)
    return path


def test_long_files_stream_and_seek(tmp_path):
    path = sparse_wav(tmp_path / "long.wav", 10)
    started = time.process_time()
    for start in range(35_000, 35_100, 2):
        assert len(read(path, start, start + 1)) == RATE
    assert time.process_time() - started < 3

    tracemalloc.start()
    length = sum(map(len, audio.stream(Source(str(path), end=1800), RATE)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == 1800 * RATE
    assert peak < 10e6

    with pytest.raises(AudioError, match="limit of 24 hours"):
        next(audio.stream(Source(str(sparse_wav(path, 25))), RATE))


def test_mp3_segments_are_slices_in_any_order(tmp_path):
    path = encode(tmp_path / "a.mp3", speech(30), "libmp3lame")
    whole = read(path)
    for start in (20, 3, 29, 0, 11, 20):
        part = read(path, start, start + 1.2)
        assert np.array_equal(part, whole[start * RATE :][: round(1.2 * RATE)])


def test_mp3_files_joined_end_to_end(tmp_path):
    mono = encode(tmp_path / "a.mp3", speech(2), "libmp3lame", write_xing="0")
    stereo = np.stack([speech(2)] * 2, axis=1)
    stereo = encode(tmp_path / "b.mp3", stereo, "libmp3lame", write_xing="0")
    joined = write(tmp_path / "c.mp3", mono.read_bytes() + stereo.read_bytes())
    assert len(read(joined)) / RATE == pytest.approx(4.2, abs=0.25)


@pytest.mark.parametrize("rates", [(16000, 44100), (48000, 22050)])
def test_mp3_files_of_two_rates_joined_end_to_end(tmp_path, rates):
    parts = [
        encode(tmp_path / f"{rate}.mp3", speech(3, rate, rate), "libmp3lame", rate)
        for rate in rates
    ]
    joined = write(tmp_path / "joined.mp3", b"".join(part.read_bytes() for part in parts))
    whole, second = read(joined), read(parts[1])
    assert len(whole) / RATE == pytest.approx(6, abs=0.3)
    assert audio.probe(joined, exact=True).seconds == pytest.approx(len(whole) / RATE, abs=0.01)
    lag = np.correlate(whole[3 * RATE :], second[:RATE]).argmax()
    assert likeness(whole[3 * RATE + lag :], second) > 0.95
    near = whole[round(4.45 * RATE) : round(5.55 * RATE)]  # the seam adds or drops a frame
    part = read(joined, 4.5, 5.5)
    assert likeness(part, near[np.correlate(near, part).argmax() :]) > 0.95


def test_the_shared_mp3_of_two_rates(shared):
    path = shared / "formats/audio/german-two-rates.mp3"
    assert len(read(path)) / RATE == pytest.approx(11.8, abs=0.1)


def test_one_decoding_serves_several_rates(tmp_path):
    source = Source(str(encode(tmp_path / "a.mp3", speech(4, rate=44100), "libmp3lame", 44100)), 1)
    blocks = list(audio.decode(source))
    assert {block.rate for block in blocks} == {44100}
    for rate in (8000, 44100, 16000):
        assert np.array_equal(np.hstack([*audio.resampled(blocks, rate)]), audio.read(source, rate))


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
@pytest.mark.parametrize("default", [0, 1])
def test_a_videos_default_track_is_read(tmp_path, name, default):
    tracks = [speech(2, seed, 48000) for seed in (0, 1)]
    path = film(tmp_path / name, tracks, "flac", default=default)
    assert np.array_equal(read(path, rate=48000), tracks[default] / 32768)


@pytest.mark.parametrize(
    ("name", "codec", "picture"),
    [
        ("a.mts", "ac3", "mpeg2video"),
        ("a.m2ts", "ac3", "mpeg2video"),
        ("a.ts", "mp2", "mpeg2video"),
        ("aac.ts", "aac", "mpeg2video"),
        ("a.mpg", "mp2", "mpeg2video"),
        ("a.mxf", "pcm_s16le", "mpeg2video"),
        ("a.flv", "aac", "flv"),
    ],
)
def test_camcorder_and_broadcast_files_decode_and_seek(tmp_path, name, codec, picture):
    samples = speech(12, rate=48000)
    path = film(tmp_path / name, [samples], codec, picture=picture)
    whole, original = read(path), audio.resample(samples, 48000, RATE)
    assert audio.probe(path).seconds == pytest.approx(12, abs=0.5)
    delay = np.correlate(whole[: RATE + 400], original[:RATE]).argmax()  # the codec's own
    assert likeness(whole[delay:], original) > 0.9
    for start in (0.3, 0.6, 1, 4.321, 10.9):
        part, first = read(path, start, start + 1), round(start * RATE)
        slack = RATE // 1000 if name == "a.flv" else 0  # its times are whole milliseconds
        assert len(part) == RATE
        assert max(likeness(part, whole[first + i :]) for i in range(-slack, slack + 1)) > 0.99
    assert not audio.truncation(str(path))


def test_an_inverted_channel_does_not_cancel_the_speech(tmp_path):
    left = np.concatenate([0 * speech(20), speech(20)])
    stereo = np.stack([left, -left], axis=1)
    assert np.array_equal(read(write_wav(tmp_path / "a.wav", stereo)), left / 32768)
    assert np.array_equal(audio.resample(stereo, RATE, RATE), left / 32768)
    assert likeness(read(encode(tmp_path / "a.m4a", stereo, "aac"), 21), left[21 * RATE :]) > 0.95


def test_narrow_values_in_wide_integers():
    samples = speech()
    wide = samples.astype(np.int64)
    for given_as in (samples.tolist(), samples.astype(np.int32), wide, wide << 16):
        assert np.array_equal(audio.resample(given_as, RATE, RATE), samples / 32768)
    assert np.allclose(audio.resample((wide << 8) + 1, RATE, RATE), samples / 32768, atol=1e-6)


def test_tags_need_not_be_utf8(tmp_path):
    tag = b"LIST\x10\0\0\0INFOINAM\4\0\0\0\xe9t\xe9\0"
    content = write_wav(tmp_path / "a.wav", speech()).read_bytes()
    path = write(tmp_path / "a.wav", content[:36] + tag + content[36:])
    assert np.array_equal(read(path), speech() / 32768)


def test_imports_are_light():
    program = "import sys, phoneloop.corpus.read, phoneloop.corpus.audio; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"pandas", "scipy", "pydantic", "praatio", "pympi", "desphere"} & set(loaded)
