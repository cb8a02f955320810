"""Small recordings in the formats that users bring."""

import functools
import wave

import av
import numpy as np

from phoneloop.corpus import audio
from phoneloop.phonetics.speech import SAMPLE_RATE, Prompt, speak
from phoneloop.phonetics.voices import find_voice

RATE = 8000


def speech(seconds=1.0, seed=0, rate=RATE):
    """16-bit bursts of a buzz that glides, with pauses between them."""
    random = np.random.default_rng(seed)
    time = np.arange(round(seconds * rate)) / rate
    phase = 2 * np.pi * (random.uniform(100, 200) * time + 9 * np.sin(1.7 * time + seed))
    buzz = sum(np.sin(k * phase) / k for k in range(1, 8))
    bursts = np.maximum(np.sin(2 * np.pi * 2.3 * time), 0)
    return (6000 * buzz * bursts + random.normal(0, 10, len(time))).astype(np.int16)


@functools.cache
def words(seconds=1.0, seed=0):
    """16-bit synthetic speech. Unlike the buzz, it passes the speech detector."""
    numbers = np.random.default_rng(seed).integers(11, 100, round(3 * seconds))
    (spoken,) = speak([Prompt(" ".join(map(str, numbers)), find_voice("en"))])
    samples = audio.resample(np.frombuffer(spoken, np.int16), SAMPLE_RATE, RATE)
    return (20000 * samples[: round(seconds * RATE)]).astype(np.int16)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_wav(path, samples, rate=RATE):
    """`samples` is (time,) or (time, channels), as everywhere below."""
    with wave.open(str(write(path, b"")), "wb") as file:
        file.setparams((samples.size // max(len(samples), 1) or 1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return path


def encode(path, samples, codec, rate=RATE, **options):
    layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[samples.size // len(samples)]
    kind = "flt" if samples.dtype == np.float32 else "s16"
    with av.open(str(write(path, b"")), "w", options=options) as container:
        track = container.add_stream(codec, rate=rate, layout=layout)
        if "q" in options:
            track.options = {"flags": "+qscale", "global_quality": options["q"]}
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), kind, layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*track.encode(frame), *track.encode(None)])
    return path


def film(path, tracks, codec, rate=48000, default=None, picture="mpeg2video", seconds=None):
    """A grey video with these mono sound tracks. `default` numbers the one so marked."""
    with av.open(str(write(path, b"")), "w") as container:
        video = container.add_stream(picture, rate=25, width=64, height=48, pix_fmt="yuv420p")
        sounds = [container.add_stream(codec, rate=rate, layout="mono") for _ in tracks]
        if default is not None:
            sounds[default].disposition = av.stream.Disposition.default
        step = rate // 25
        for index in range(25 * (seconds or len(tracks[0]) // rate)):
            image = av.VideoFrame.from_ndarray(np.full((72, 64), 128, np.uint8), "yuv420p")
            image.pts = index
            container.mux(video.encode(image))
            for sound, samples in zip(sounds, tracks, strict=True):
                if len(part := samples[index * step :][:step]):
                    frame = av.AudioFrame.from_ndarray(part[None], "s16", "mono")
                    frame.sample_rate, frame.pts = rate, index * step
                    container.mux(sound.encode(frame))
        for track in (video, *sounds):
            container.mux(track.encode(None))
    return path


def write_sphere(path, samples, coding="pcm"):
    """Integers as 16-bit PCM, or for µ-law as the ranks of its codes, from -128 to 127."""
    samples = samples.reshape(len(samples), -1)
    is_pcm = coding.startswith("pcm")
    header = (
        f"NIST_1A\n   1024\nsample_count -i {len(samples)}\nsample_rate -i {RATE}\n"
        f"channel_count -i {samples.shape[1]}\nsample_n_bytes -i {1 + is_pcm}\n"
        f"sample_byte_format {'-s2 01' if is_pcm else '-s1 1'}\n"
        f"sample_coding -s{len(coding)} {coding}\nend_head\n"
    )
    if "shorten" in coding:
        data = shorten(samples, 5 if is_pcm else 8)
    elif is_pcm:
        data = samples.astype("<i2").tobytes()
    else:
        data = np.where(samples >= 0, 255 - samples, 128 + samples).astype("u1").tobytes()
    return write(path, header.encode().ljust(1024) + data)


def shorten(samples, kind, block=200):
    """Shorten version 2 with first differences (Robinson, 1994), for whole blocks."""

    def rice(value, bits):
        return "0" * (value >> bits) + format(value % (1 << bits) + (1 << bits), "b")

    settings = (kind, samples.shape[1], block, 0, 0, 0)
    code = [rice(value.bit_length(), 2) + rice(value, value.bit_length()) for value in settings]
    steps = np.diff(samples.astype(int), axis=0, prepend=0)
    folded = np.where(steps < 0, -2 * steps - 1, 2 * steps)
    for start in range(0, len(samples), block):
        for channel in folded[start : start + block].T.tolist():
            code += [rice(1, 2), rice(8, 3), *(rice(value, 9) for value in channel)]
    bits = "".join(code) + rice(4, 2)
    bits += "0" * (-len(bits) % 32)
    return b"ajkg\2" + int(bits, 2).to_bytes(len(bits) // 8)
