import gzip
import json
import shlex

import numpy as np
import pytest
from corpus.sounds import RATE, encode, speech, write, write_sphere, write_wav
from corpus.tiers import save_eaf, save_textgrid
from pympi import Eaf

from phoneloop.corpus import audio
from phoneloop.corpus.layouts.pipes import understand
from phoneloop.corpus.read import read_corpus, scan_corpus
from phoneloop.corpus.utterance import Source
from phoneloop.errors import AudioError, PhoneloopError

# Language, speaker, transcript. Each has a second of speech at twice the rate that is asked for.
ROWS = [
    ("no", "007", 'ja,"nei"\u00a0og 42'),
    ("no", "Åse O'Neil", "{takk} $HOME"),
    ("中文 (1)", "1_2", "你好，世界\u3000再见"),
]
CLIPS = [speech(1, seed, 2 * RATE) for seed in range(len(ROWS))]


def clips(folder):
    return [write_wav(folder / f"{i} $x.wav", clip, 2 * RATE) for i, clip in enumerate(CLIPS)]


def tape(folder):
    """All clips in one file, with clip i from second 2 i + 1."""
    parts = [part for clip in CLIPS for part in (0 * clip, clip)]
    return write_wav(folder / "tape 1.wav", np.concatenate(parts), 2 * RATE)


def lines(path, rows, separator=" "):
    return write(path, "".join(separator.join(map(str, row)) + "\n" for row in rows))


def as_table(folder):
    rows = [(file.name, *row) for file, row in zip(clips(folder), ROWS, strict=True)]
    return lines(folder / "a.tsv", [("path", "language", "speaker", "text"), *rows], "\t")


def as_folders(folder):
    for (language, speaker, _), clip in zip(ROWS, CLIPS, strict=True):
        encode(folder / language / speaker / "1.flac", clip, "flac", 2 * RATE)
    return folder


def as_textgrid(folder):
    tiers = {
        name: [(2 * i + 1, 2 * i + 2, row[column]) for i, row in enumerate(ROWS)]
        for column, name in enumerate(("Language", "speaker", "transcription"))
    }
    save_textgrid(tape(folder).with_suffix(".TextGrid"), tiers)
    return folder


def as_elan(folder):
    eaf = Eaf()
    eaf.add_linked_file("file:///C:/Gone/tape%201.wav", f"./{tape(folder).name}", "audio/x-wav")
    eaf.add_linguistic_type("symbolic", "Symbolic_Association", timealignable=False)
    for i, (language, speaker, text) in enumerate(ROWS):
        eaf.add_tier(f"tx@{i}", part=speaker)
        eaf.add_annotation(f"tx@{i}", 2000 * i + 1000, 2000 * i + 2000, text)
        for tier, value in ((f"lang@{i}", language), (f"English@{i}", "a translation")):
            eaf.add_tier(tier, "symbolic", f"tx@{i}", part=speaker)
            eaf.add_ref_annotation(tier, f"tx@{i}", 2000 * i + 1500, value)
    eaf.to_file(str(folder / "story.eaf"))
    return folder


def kaldi_labels(folder):
    for column, name in enumerate(("utt2lang", "utt2spk", "text")):
        lines(folder / name, [(f"u{i}", row[column]) for i, row in enumerate(ROWS)])
    return folder


def as_kaldi(folder):
    forms = ["{}", "sox {} -t wav -r 8000 - |", "flac -c -d -s {} |"]
    paths = [str(file.relative_to(folder)) for file in clips(folder / "audio")]
    paths[1:] = map(shlex.quote, paths[1:])
    entries = [(f"u{i}", form.format(paths[i])) for i, form in enumerate(forms)]
    return kaldi_labels(lines(folder / "data/train/wav.scp", entries).parent)


def as_kaldi_segments(folder):
    lines(folder / "wav.scp", [("tape", tape(folder))])
    lines(folder / "segments", [(f"u{i}", "tape", 2 * i + 1, 2 * i + 2) for i in range(3)])
    return kaldi_labels(folder)


def as_common_voice(folder):
    for i, (language, speaker, text) in enumerate(ROWS):
        encode(folder / language / f"clips/{i}.flac", CLIPS[i], "flac", 2 * RATE)
        table = folder / language / "validated.tsv"
        before = table.read_text() if table.exists() else "client_id\tpath\tsentence\n"
        write(table, f"{before}{speaker}\t{i}.flac\t{text}\n")
    return folder


def lhotse_items(folder):
    source = {"type": "file", "channels": [0], "source": str(tape(folder))}
    keys = ("language", "speaker", "text")
    return {"id": "tape", "sources": [source], "duration": 6}, [
        {"id": i, "recording_id": "tape", "start": 2 * i + 1, "duration": 1, "channel": 0}
        | dict(zip(keys, row, strict=True))
        for i, row in enumerate(ROWS)
    ]


def as_lhotse(folder):
    recording, supervisions = lhotse_items(folder)
    write(folder / "x_recordings_all.jsonl.gz", gzip.compress(json.dumps(recording).encode()))
    write(folder / "x_supervisions_all.jsonl", "\n".join(map(json.dumps, supervisions)))
    return folder


def as_lhotse_cuts(folder):
    recording, supervisions = lhotse_items(folder)
    shifted = [item | {"start": item["start"] - 0.5} for item in supervisions]
    cut = {"id": "c", "start": 0.5, "recording": recording, "supervisions": shifted}
    return write(folder / "cuts.jsonl", json.dumps(cut))


@pytest.mark.parametrize(
    "layout",
    [
        *(as_table, as_folders, as_textgrid, as_elan, as_kaldi, as_kaldi_segments),
        *(as_common_voice, as_lhotse, as_lhotse_cuts),
    ],
)
def test_every_layout_gives_the_same_speech_and_labels(tmp_path, layout):
    found = read_corpus(layout(tmp_path / "my 'corpus' [1]"))
    found.sort(key=lambda utterance: (utterance.language, utterance.speaker))
    for utterance, (language, speaker, text), clip in zip(found, ROWS, CLIPS, strict=True):
        assert (utterance.language, utterance.speaker) == (language, speaker)
        assert utterance.text == ("" if layout is as_folders else text)
        samples = audio.read(utterance.source, RATE)
        assert np.array_equal(samples, audio.resample(clip, 2 * RATE, RATE))


def labels(path):
    return [(u.split, u.language, u.speaker) for u in read_corpus(path)]


def test_folders_with_splits_and_without_speakers(tmp_path):
    for name in (
        "test/de/a.wav",
        "train/de/wav/a.wav",
        "train/fr/Zoé/day 1/a.mp3",
        "train/fr/a.txt",
    ):
        write(tmp_path / name, b"")
    assert labels(tmp_path) == [("test", "de", ""), ("train", "de", ""), ("train", "fr", "Zoé")]


def test_splits_are_never_languages(tmp_path):
    for name in ("audio/Train/de/a.wav", "audio/test/de/a.wav", "fr/a.wav"):
        write(tmp_path / name, b"")
    assert labels(tmp_path) == [("train", "de", ""), ("test", "de", ""), ("", "fr", "")]
    for name in ("plain/ca/a.wav", "plain/val/a.wav"):
        write(tmp_path / name, b"")
    assert labels(tmp_path / "plain") == [("", "ca", ""), ("", "val", "")]


def test_a_video_beside_the_annotated_sound_is_not_more_speech(tmp_path):
    for name in ("de/a.wav", "de/film.mp4"):
        write(tmp_path / name, b"")
    save_eaf(tmp_path / "de/a.eaf", ["./film.mp4", "./a.wav"], {"Anna": [0]})
    assert labels(tmp_path) == [("", "de", "Anna")]


def test_media_outside_the_corpus_give_no_labels(tmp_path):
    write(tmp_path / "media/a.wav", b"")
    save_eaf(tmp_path / "corpus/de/a.eaf", ["../../media/a.wav"], {"Anna": [0], "Bert": [1]})
    assert labels(tmp_path / "corpus") == [("", "de", "Anna"), ("", "de", "Bert")]


def test_a_stray_annotation_on_elans_default_tier_hides_no_speech(tmp_path):
    write(tmp_path / "de/a.wav", b"")
    save_eaf(tmp_path / "de/a.eaf", ["./a.wav"], {"default": [5], "Anna": [0, 1]})
    assert "on tier 'default' or on tier 'Anna'" in scan_corpus(tmp_path)[1][0]


def test_librispeech_subsets_are_splits(tmp_path):
    for subset, speaker in (("dev-clean", 84), ("train-clean-100", 19)):
        write(tmp_path / f"{subset}/{speaker}/1/{speaker}-1.trans.txt", f"{speaker}-1-0000 A B\n")
    assert labels(tmp_path) == [("dev", "en", "84"), ("train", "en", "19")]
    assert labels(tmp_path / "dev-clean") == [("", "en", "84")]


def test_annotations_in_language_folders(tmp_path):
    tiers = {"Mary": [(1, 2, "hello")], "John": [(3, 4, "hi")], "notes": [(0, 6, "windy")]}
    grid = save_textgrid(tape(tmp_path / "en").with_suffix(".TextGrid"), tiers)
    grid.write_text(grid.read_text(), encoding="utf-16")  # as Praat saves it
    assert labels(tmp_path) == [("", "en", "Mary"), ("", "en", "John")]

    write(tmp_path / "en/broken.eaf", "<ANNOTATION")
    save_textgrid(tmp_path / "en/orphan.TextGrid", tiers)
    found, faults = scan_corpus(tmp_path)
    assert len(found) == 2
    assert "broken.eaf: unreadable" in faults[0]
    assert "orphan.TextGrid: its recording is missing" in faults[1]


def test_a_language_tier_alone_gives_the_segments(tmp_path):
    tiers = {"language": [(0, 2, "de"), (3, 6, "fr")], "words": [(0, 1, "ja")]}
    found = read_corpus(save_textgrid(tape(tmp_path).with_suffix(".TextGrid"), tiers))
    assert [(u.language, *u.source[1:3]) for u in found] == [("de", 0, 2), ("fr", 3, 6)]


def test_speech_that_spans_two_languages_is_refused(tmp_path):
    tiers = {"language": [(0, 2, "de"), (2, 6, "fr")], "text": [(0, 2.05, "ja"), (2.5, 3, "oui")]}
    path = tape(tmp_path).with_suffix(".TextGrid")
    assert labels(save_textgrid(path, tiers)) == [("", "de", ""), ("", "fr", "")]
    with pytest.raises(PhoneloopError, match="spans 'de' and 'fr'"):
        read_corpus(save_textgrid(path, tiers | {"text": [(1, 3, "ja oui")]}))


@pytest.mark.parametrize(
    ("command", "source"),
    [
        ("/opt/sph2pipe_v2.5/sph2pipe -f wav -p -c 2 /a.sph", Source("/a.sph", channel=1)),
        ("sph2pipe -t 1.5:3 -f rif 'a b.sph'", Source("a b.sph", 1.5, 3)),
        ("sph2pipe -f wav -c 1 a.sph | sox -t wav - -r 16k -t wav -", Source("a.sph", channel=0)),
        ("flac -cds a.flac", Source("a.flac")),
        ('sox "a;b.mp3" -r 8000 -b 16 -c 1 -t wav -', Source("a;b.mp3")),
        ("sox a.wav -t wav - remix 2 trim 1 2", Source("a.wav", 1, 3, 1)),
        ("ffmpeg -v 8 -i a.m4a -ar 8000 -ac 1 -f wav -", Source("a.m4a")),
        ("sox a.wav -t wav - speed 0.9", None),
        ("sox -t raw -r 8000 a.raw -t wav -", None),
        ("sox -r 8000 a.wav -t wav -", None),
        ("sox a.wav b.wav -t wav -", None),
        ("sox $DATA/a.wav -t wav -", None),
        ("flac -cds a.flac; echo done", None),
        ("flac -cds a.flac | my-filter", None),
        ("cat 'a.wav", None),
    ],
)
def test_commands_that_are_understood(command, source):
    assert understand(command) == source


def test_other_commands_run_only_when_allowed(tmp_path):
    write_wav(tmp_path / "a.wav", speech())
    write(tmp_path / "path.sh", "")
    data = write(tmp_path / "data/wav.scp", "a touch ran; cat a.wav |\nb echo oh >&2; false |\n")
    with pytest.raises(PhoneloopError, match=r"line 1: .*--allow-commands"):
        read_corpus(data.parent)
    assert len(read_corpus(data.parent, need_audio=False)) == 2
    good, bad = read_corpus(data.parent, allow_commands=True)
    assert not (tmp_path / "ran").exists()
    assert np.array_equal(audio.read(good.source, RATE), speech() / 32768)
    with pytest.raises(AudioError, match="status 1: oh"):
        audio.read(bad.source, RATE)


def test_kaldi_sides_of_a_call(tmp_path):
    write_sphere(tmp_path / "call.sph", np.stack([speech(), speech(seed=1)], axis=1))
    write_wav(tmp_path / "b.wav", speech())
    write(tmp_path / "wav.scp", "a call.sph\nb call.sph\nc b.wav\n")
    write(tmp_path / "reco2file_and_channel", "a call A\nb call B\nc call B\n")
    assert [utterance.source.channel for utterance in read_corpus(tmp_path)] == [0, 1, None]


def test_kaldi_faults_come_together(tmp_path):
    write(tmp_path / "wav.scp", "r a.wav\nr b.wav\nq\n")
    write(tmp_path / "segments", "a r 0 1\nb x 0 1\nc r 2 1\nd r 1\n")
    write(tmp_path / "utt2lang", "a de\nz fr\n")
    found, faults = scan_corpus(tmp_path)
    assert [utterance.id for utterance in found] == ["a"]
    assert sorted(fault.split(":")[0].split("/")[-1] for fault in faults) == [
        *(f"segments, line {line}" for line in (2, 3, 4)),
        "utt2lang, line 2",
        *(f"wav.scp, line {line}" for line in (2, 3)),
    ]


@pytest.mark.parametrize("text", ["{", "[1]", '{"audio_filepath": "a.wav"}', '{"tracks": []}'])
def test_json_that_is_not_lhotse(tmp_path, text):
    with pytest.raises(PhoneloopError, match=r"cuts\.jsonl, line 1"):
        read_corpus(write(tmp_path / "cuts.jsonl", text))
