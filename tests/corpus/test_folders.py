"""Folders' levels, the media in them, and public corpora as they are downloaded."""

import json

import pytest
from corpus.sounds import encode, speech, write, write_sphere, write_wav

from phoneloop.corpus import audio
from phoneloop.corpus.export import write_kaldi
from phoneloop.corpus.folds import assign_folds
from phoneloop.corpus.read import find_audio, read_corpus
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.errors import PhoneloopError


def tree(root, *folders):
    for folder in folders:
        write(root / folder / "a.wav", b"")
    return root


def labels(path, *names):
    return [tuple(getattr(u, name) for name in names) for u in read_corpus(path)]


@pytest.mark.parametrize(
    "form",
    [
        *(
            "de/session{n}/{who}",
            "de/{who}/session{n}",
            "de/2019-07-0{n}/{who}",
            "de/{who}/Day_{n}",
        ),
        *("de/{who}/wordlist", "de/female/{who}", "de/{who}/{who} {n}", "de/tape {n}/wav/{who}"),
        "de/{who}/card {who}{n}/PRIVATE/AVCHD/BDMV/STREAM",
    ],
)
def test_the_speaker_is_found_above_or_below_the_session(tmp_path, form):
    tree(tmp_path, *(form.format(n=n, who=who) for n in (1, 2) for who in ("Anna", "Bert")))
    found = read_corpus(tmp_path)
    assert {utterance.speaker for utterance in found} == {"Anna", "Bert"}
    assert all(u.speaker in u.id and u.language == "de" for u in found)


def test_levels_that_names_do_not_tell_apart(tmp_path):
    tree(tmp_path / "a", "de/market/Anna", "de/church/anna", "de/church/Bert")
    with pytest.raises(PhoneloopError, match=r"church/anna.*market/Anna.*SESSION/SPEAKER"):
        read_corpus(tmp_path / "a")
    assert len(find_audio([str(tmp_path / "a")])) == 3  # labelling them needs no speakers
    tree(tmp_path / "b", "de/market/spk1", "de/church/spk1")
    assert labels(tmp_path / "b", "speaker") == [("spk1",), ("spk1",)]


@pytest.mark.parametrize(
    "form", ["{s}/hi/{who}", "hi/{s}/{who}", "hi/{who}/{s}", "hi/{s}_set/{who}"]
)
def test_a_split_at_any_level(tmp_path, form):
    tree(tmp_path, form.format(s="test", who="Anna"), form.format(s="Train", who="Dev"))
    found = set(labels(tmp_path, "split", "language", "speaker"))
    assert found == {("test", "hi", "Anna"), ("train", "hi", "Dev")}


def test_a_folder_in_two_splits(tmp_path):
    with pytest.raises(PhoneloopError, match="in both train and test"):
        read_corpus(tree(tmp_path, "train/de/test"))


def test_every_recording_is_found_and_nothing_else(tmp_path):
    for name, codec in [("a.MTS", "ac3"), ("b.m2ts", "ac3"), ("c.ts", "mp2"), ("d.flv", "aac")]:
        encode(tmp_path / name, speech(1, rate=48000), codec, 48000)
    write(tmp_path / "e.mxf", b"damaged")
    for name in ("f", "g.001", "h.wav", "h.wav.bak"):
        write_wav(tmp_path / name, speech())
    for name in ("app.ts", "lib.mts", "go.mod", "README"):
        write(tmp_path / name, "Global const answer = 42;\n")
    write(tmp_path / "photo.heic", b"\0\0\0\x18ftypheic")
    found = read_corpus(tmp_path)
    assert [u.id for u in found] == [
        *("a.MTS", "b.m2ts", "c.ts", "d.flv", "e.mxf", "f", "g.001", "h.wav")
    ]
    for utterance in found[:4] + found[5:]:
        assert len(audio.read(utterance.source, 8000)) == pytest.approx(8000, abs=500)


def test_fleurs(tmp_path):
    for language in ("de_de", "en_us"):
        for split in ("train", "test"):
            tree(tmp_path, f"{language}/audio/{split}")
            write(tmp_path / language / f"{split}.tsv", '1\ta.wav\t"Ja\tja\tj a |\t800\tMALE\n')
    assert labels(tmp_path, "id", "language", "split", "speaker", "text")[1:3] == [
        ("de_de/audio/test/a.wav", "de_de", "test", "", '"Ja'),
        ("en_us/audio/train/a.wav", "en_us", "train", "", '"Ja'),
    ]
    assert labels(tmp_path / "de_de", "language") == [("de_de",)] * 2
    with pytest.raises(PhoneloopError, match="ladin: its recordings are in no table"):
        read_corpus(tree(tmp_path, "ladin"))


def test_hugging_face_audio_folder(tmp_path):
    tree(tmp_path, "train", "train/unlisted", "test")
    write(tmp_path / "train/metadata.csv", "file_name,language,transcription\na.wav,de,ja\n")
    rows = [{"file_name": name, "lang": "en", "speaker_id": 7} for name in ("a.wav", "gone.wav")]
    write(tmp_path / "test/metadata.jsonl", "\n".join(map(json.dumps, rows)))
    assert labels(tmp_path, "id", "split", "language", "speaker", "text") == [
        ("test/a.wav", "test", "en", "7", ""),
        ("train/a.wav", "train", "de", "", "ja"),
        ("train/unlisted/a.wav", "train", "unlisted", "", ""),
        ("test/gone.wav", "test", "en", "7", ""),
    ]


def test_a_voxlingua_videos_clips_stay_in_one_fold(tmp_path):
    for video in range(5):
        for clip in range(3):
            write(tmp_path / f"de/x_{video}-y__U__S{clip}---0010.000-0015.000.wav", b"")
    folds = assign_folds(read_corpus(tmp_path)).of
    assert len({(name.partition("__")[0], fold) for name, fold in folds.items()}) == 5


def test_common_voice_spontaneous_speech(tmp_path):
    rows = [
        "client_id audio_id audio_file prompt_id prompt transcription language split",
        *("c1 1 a.mp3 1 Why? po Gheg train", "c2 2 b.mp3 1 Why? jo Gheg test"),
        "c2 3 c.mp3 1 Why?  Gheg ",
    ]
    folder = tmp_path / "sps-corpus-1.0-2025-09-05-aln"
    table = write(folder / "ss-corpus-aln.tsv", "\n".join(rows).replace(" ", "\t"))
    for path in (tmp_path, folder, table):
        assert labels(path, "language", "speaker", "split", "text") == [
            *(("aln", "c1", "train", "po"), ("aln", "c2", "test", "jo"), ("aln", "c2", "test", ""))
        ]
        assert read_corpus(path)[0].source.path == f"{folder}/audios/a.mp3"


def test_lhotse_json_with_supervisions_beyond_their_cuts(tmp_path):
    source = {"type": "file", "channels": [0], "source": "a.wav"}
    recording = {"id": "a", "sources": [source], "duration": 30}

    def cut(start):
        said = [("s", 12, 6), ("t", 11, 1)]
        supervisions = [{"id": i, "start": s - start, "duration": d, "text": i} for i, s, d in said]
        return {"start": start, "duration": 5, "recording": recording, "supervisions": supervisions}

    file = write(tmp_path / "cuts.json", json.dumps([cut(10), cut(15)], indent=1))
    for found in (read_corpus(tmp_path), find_audio([str(file)])):
        assert [(*u.source[1:3], u.text) for u in found] == [
            (12, 15, ""),
            (11, 12, "t"),
            (15, 18, ""),
        ]


def test_an_archives_own_json_is_not_lhotse(tmp_path):
    write(tree(tmp_path, "de") / "recordings.json", '[{"title": "Tape 1"}]')
    assert labels(tmp_path, "language") == [("de",)]


def test_kaldi_languages_by_recording(tmp_path):
    write(tmp_path / "wav.scp", "r1 a.wav\nr2 b.wav\n")
    write(tmp_path / "segments", "a r1 0 5\nb r1 5 10\nc r2 0 5\n")
    write(tmp_path / "utt2lang", "r1 de\nr2 zh\nb fr\n")
    assert labels(tmp_path, "language") == [("de",), ("fr",), ("zh",)]


def test_kaldis_lre07_directories(tmp_path):
    a, b = (write_sphere(tmp_path / f"{name}.sph", speech()) for name in "ab")
    entries = [("a_2", 2, a), ("b_1", 1, b), ("b_2", 2, b)]
    write(
        tmp_path / "wav.scp",
        "".join(f"{key} sph2pipe -f wav -p -c {c} {file} |\n" for key, c, file in entries),
    )
    write(tmp_path / "utt2lang", "a_2 chinese.mandarin.taiwan\nb_1 thai\nb_2 thai\n")
    write(tmp_path / "3sec", "a_2\n")
    write(tmp_path / "30sec", "b_1\nb_2\nfiltered_out\n")
    assert labels(tmp_path, "id", "language", "dialect", "nominal_duration") == [
        ("a_2", "chinese", "mandarin.taiwan", "3"),
        ("b_1", "thai", "", "30"),
    ]
    assert (audio.read(read_corpus(tmp_path)[0].source, 8000) == speech() / 32768).all()


def test_a_dot_in_a_language_survives_an_export(tmp_path):
    source = Source(str(write_wav(tmp_path / "a.wav", speech())))
    write_kaldi(tmp_path / "data", [Utterance("a", source, "N.Sami")])
    assert labels(tmp_path / "data", "language", "dialect") == [("N.Sami", "")]


@pytest.mark.parametrize("name", ["validated.tsv", "ss-corpus-de.tsv"])
def test_common_voice_saved_again_by_a_spreadsheet(tmp_path, name):
    header = "Path;Sentence" if name == "validated.tsv" else "Audio File;Transcription"
    write(tmp_path / "de" / name, f"My selection\n{header};Client ID\na.mp3;ja;c1\nTotal;1;1\n")
    assert labels(tmp_path, "id", "language", "speaker", "text") == [("a", "de", "c1", "ja")]


def test_a_manifest_with_common_voices_columns(tmp_path):
    table = write(tmp_path / "a.tsv", "client_id\tpath\tsentence\tlocale\nc1\ta.wav\tja\tde\n")
    source = Source(f"{tmp_path}/a.wav")
    assert read_corpus(table) == [Utterance("a.wav", source, "de", "c1", text="ja")]
