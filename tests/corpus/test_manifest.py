import pytest
from corpus.sounds import speech, write, write_sphere, write_wav
from hypothesis import given
from hypothesis import strategies as st
from numpy import stack

from phoneloop.corpus.labels import unify_labels
from phoneloop.corpus.manifest import write_manifest
from phoneloop.corpus.read import find_audio, read_corpus
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.errors import PhoneloopError

STEREO = stack([speech(seed=0), speech(seed=1)], axis=1)


def manifest(folder, text, **options):
    return read_corpus(write(folder / "list.csv", text), **options)


def test_a_manifest_from_excel(tmp_path):
    text = (
        "\ufeffFieldwork 2019;;;;;\r\n;;;;;\r\nUtterance;Path;Language;Start;End;Split;Mic\r\n"
        "007;audio\\a b.wav;no;0,5;0:01:02,25;Training;left\r\n;;;;;\r\n1e3;../b.wav;NA;;;;\r\n"
    )
    first, second = manifest(tmp_path, text)
    source = Source(f"{tmp_path}/audio/a b.wav", 0.5, 62.25)
    assert first == Utterance("007", source, "no", split="train")
    assert (first.other, first.origin) == ({"Mic": "left"}, f"{tmp_path}/list.csv, line 4")
    assert second == Utterance("1e3", Source(f"{tmp_path.parent}/b.wav"), "NA")


def test_ids_come_from_paths_and_not_from_order(tmp_path):
    rows = ["a.wav,,,", "x/a.wav,,,", "a.wav,1,2.5,", "a.wav,1,2.5,B"]
    ids = ["a.wav", "x/a.wav", "a.wav@1.000-2.500", "a.wav-B@1.000-2.500"]
    for step in (1, -1):
        found = manifest(tmp_path, "\n".join(["path,start,end,channel", *rows[::step]]))
        assert [utterance.id for utterance in found] == ids[::step]


def test_every_faulty_row_is_reported_at_once(tmp_path):
    text = (
        "utterance,path,start,end,channel,split\na,a.wav,2,1,,\nb,b.wav,soon,,,\nc,,,,,\n"
        "d,d.wav,,,both,\ne,e.wav,,,,tset\nf,f.wav,-1,,,\ng,g.wav,,nan,,\nh,h.wav,,,,,extra\n"
        "i,i.wav,,,,\ni,j.wav,,,,\n"
    )
    with pytest.raises(PhoneloopError) as error:
        manifest(tmp_path, text)
    lines = [int(fault.split("line ")[1].split(":")[0]) for fault in str(error.value).split("\n")]
    assert sorted(lines) == [2, 3, 4, 5, 6, 7, 8, 9, 11]


@pytest.mark.parametrize("names", ["AB", "ab", "12", "01", ("left", "right")])
def test_channel_names(tmp_path, names):
    found = manifest(tmp_path, "path,channel\n" + "".join(f"a.wav,{name}\n" for name in names))
    assert [utterance.source.channel for utterance in found] == [0, 1]


def test_channel_1_alone_is_ambiguous_in_stereo(tmp_path):
    write_wav(tmp_path / "mono.wav", speech())
    write_wav(tmp_path / "stereo.wav", STEREO)
    assert manifest(tmp_path, "path,channel\nmono.wav,1\n")[0].source.channel == 0
    with pytest.raises(PhoneloopError, match="write A or B"):
        manifest(tmp_path, "path,channel\nstereo.wav,1\n")


def test_a_call_is_two_utterances(tmp_path):
    write_sphere(tmp_path / "call.sph", STEREO)
    found = manifest(tmp_path, "utterance,path,channel\na,call.sph,\nb,call.sph,B\nc,gone.sph,\n")
    sides = {utterance.id: utterance.source.channel for utterance in found}
    assert sides == {"a-A": 0, "a-B": 1, "b": 1, "c": None}


def test_keys_need_no_audio(tmp_path):
    key = "utterance\tlanguage\n01\tde\n"
    assert manifest(tmp_path, key, need_audio=False) == [Utterance("01", Source(""), "de")]
    with pytest.raises(PhoneloopError, match="no `path` column"):
        manifest(tmp_path, key)

    nist = "# segid lang, and more\nlaaa chinese.mandarin.taiwan c1 a 1 30 x\nlaab  thai c2 b 2 3\n"
    found = manifest(tmp_path, nist, need_audio=False)
    assert [(u.id, u.language, u.dialect, u.nominal_duration) for u in found] == [
        ("laaa", "chinese", "mandarin.taiwan", "30"),
        ("laab", "thai", "", "3"),
    ]


def test_a_command_in_a_manifest_needs_leave(tmp_path):
    text = "path,command\na.wav,echo hello\n"
    with pytest.raises(PhoneloopError, match="--allow-commands"):
        manifest(tmp_path, text)
    assert manifest(tmp_path, text, allow_commands=True)[0].source.command == "echo hello"


TEXT = st.text("01e=-'\"{}$;,# \u00a0\u3000語ي", max_size=8).map(str.strip)
SOURCES = st.builds(
    Source,
    TEXT.map("/corpus/{}.wav".format),
    st.none() | st.floats(0, 10),
    st.none() | st.floats(11, 1e4),
    st.none() | st.integers(0, 7),
    st.none(),
)
UTTERANCES = st.builds(
    Utterance,
    TEXT.filter(bool),
    SOURCES,
    TEXT,
    TEXT,
    text=TEXT,
    fold=TEXT,
    other=st.just({"x": "1"}),
)


@given(st.lists(UTTERANCES, min_size=1, unique_by=lambda utterance: utterance.id))
def test_a_written_manifest_reads_back(tmp_path_factory, utterances):
    path = tmp_path_factory.mktemp("manifest") / "manifest.tsv"
    write_manifest(path, utterances)
    found = read_corpus(path.parent)
    assert found == unify_labels(utterances)
    assert found[0].other == {"x": "1"}
    assert "dialect" not in path.read_text()


def test_find_audio_keeps_paths_as_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("tapes/b.WAV", "tapes/old/1/a.wav", "tapes/._b.wav", "tapes/notes.txt"):
        write_wav(tmp_path / name, speech())
    (tmp_path / "tapes/loop").symlink_to(tmp_path / "tapes")
    write_sphere(tmp_path / "call.sph", STEREO)
    write(tmp_path / "lists/a.tsv", "path\n../call 2.wav\n")
    found = find_audio(["./tapes", "gone.wav", "tapes/notes.txt", "./call.sph", "lists/a.tsv"])
    assert [utterance.given_path for utterance in found] == [
        *("./tapes/b.WAV", "./tapes/old/1/a.wav", "gone.wav", "tapes/notes.txt"),
        *("./call.sph", "./call.sph", "../call 2.wav"),
    ]
    assert found[-1].source.path == f"{tmp_path}/call 2.wav"


@pytest.mark.parametrize(
    "header",
    [
        "file_name,lang,speaker_id,transcription,subset",
        "File Name,Language Code,Speaker ID,Transcript,Set",
        "audio_filepath,locale,client_id,sentence,partition",
        "wav,lang_id,spk,text,split",
        "Audio file,Language:,SpeakerID,raw-text,Data split",
        "filename,language_name,Speaker No.,Text,Train/Test",
    ],
)
def test_other_names_for_columns(tmp_path, header):
    (found,) = manifest(tmp_path, f"Field trip\n{header}\na.wav,de,Anna,ja,test\n")
    source = Source(f"{tmp_path}/a.wav")
    assert found == Utterance("a.wav", source, "de", "Anna", text="ja", split="test")


def test_a_columns_own_name_wins_and_lookalikes_are_left_alone(tmp_path):
    (found,) = manifest(tmp_path, "id,path,speaker_id,speaker,set\n7,a.wav,1,Anna,B\n")
    assert (found.id, found.speaker, found.split) == ("a.wav", "Anna", "")
    assert found.other == {"id": "7", "speaker_id": "1", "set": "B"}
    assert manifest(tmp_path, "utt_id,lang\n7,de\n", need_audio=False)[0].id == "7"


def test_two_columns_of_speakers_must_agree(tmp_path):
    text = "path,speaker_name,speaker_id\na.wav,Anna,1\nb.wav,Bert,2\n"
    assert [utterance.speaker for utterance in manifest(tmp_path, text)] == ["1", "2"]
    with pytest.raises(PhoneloopError, match="'speaker_id' or in 'speaker_name'"):
        manifest(tmp_path, text + "c.wav,Anna,3\n")


@pytest.mark.parametrize("last", ["Total,,4.5", "TOTAL:,2 files,1:05", ",Sum,4", "Total", "```"])
def test_a_total_is_no_utterance(tmp_path, last):
    found = manifest(tmp_path, f"text,path,end\ntotal,1.wav,2\nsum,total.wav,2.5\n{last}\n")
    assert [utterance.text for utterance in found] == ["total", "sum"]
