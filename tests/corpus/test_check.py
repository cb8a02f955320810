import shutil
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from corpus.sounds import encode, film, speech, words, write, write_sphere, write_wav

from phoneloop.cli import main
from phoneloop.corpus import audio
from phoneloop.corpus.check import check_corpora
from phoneloop.corpus.memory import Memory
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.utterance import Source, Utterance

HEADER = "utterance,path,language,speaker,split,start,end\n"


def corpus(folder, speakers=("Ann", "Bo", "Cy"), seed=0):
    for language in ("de", "fr"):
        for speaker in speakers:
            seed += 1
            write_wav(folder / language / speaker / "a.wav", words(1.8, seed))
    return read_corpus(folder)


def check(*arguments):
    return CliRunner().invoke(main, ["check", *map(str, arguments)], catch_exceptions=False)


def test_a_sound_corpus(tmp_path):
    corpus(tmp_path)
    result = check(tmp_path, "--deep")
    assert result.exit_code == 0
    assert result.stdout == (
        "language\tutterances\tspeakers\thours\tunusable\nde\t3\t3\t0.0015\t0\nfr\t3\t3\t0.0015\t0\n"
    )


def test_all_planted_faults_in_one_pass(tmp_path):
    rows = [f"{u.id},{u.id},{u.language},{u.speaker},train,," for u in corpus(tmp_path)]
    for seed, name in enumerate(("twin", "short", "ann", "thai", "rare"), 10):
        write_wav(tmp_path / f"{name}.wav", words(1, seed))
    write(tmp_path / "empty.wav", b"")
    write(tmp_path / "text.wav", "Not a sound.\n" * 20)
    write_wav(tmp_path / "silent.wav", 0 * speech())
    write_wav(tmp_path / "click.wav", speech(0.01))
    encode(tmp_path / "nan.wav", np.full(8000, np.nan, np.float32), "pcm_f32le")
    shutil.copy(tmp_path / "de/Bo/a.wav", tmp_path / "copy.wav")
    planted = {
        "de/Bo/a.wav,twin.wav,de,,train,,": "duplicate id 'de/Bo/a.wav'",
        "1,short.wav,de,,train,0.5,9": "past the end",
        "2,ann.wav,de,Ann,test,,": "speaker 'Ann' is in both",
        "3,copy.wav,de,,test,,": "identical recording",
        "4,thai.wav,th,,test,,": "'th' is in test set 'test' but not in training",
        "5,rare.wav,it,,train,,": "too little data for language 'it'",
        "6,rare.wav,de,,train,x,": "'x' is not a number",
        "7,twin.wav,,,train,,": "no language",
        "8,gone.wav,de,,train,,": "gone.wav: No such file",
        "9,empty.wav,de,,train,,": "empty.wav: the file is empty",
        "10,text.wav,de,,train,,": "text.wav: not audio",
        "11,click.wav,de,,train,,": "click.wav: too short",
        "12,nan.wav,de,,train,,": "nan.wav: some samples are NaN",
        "13,silent.wav,de,,train,,": "silent.wav",
    }
    path = write(tmp_path / "list.csv", HEADER + "\n".join([*rows, *planted]))
    deep, plain = check(path, "--deep"), check(path)
    assert deep.exit_code == plain.exit_code == 1
    assert [cause for cause in planted.values() if cause not in deep.stderr] == []
    assert f"{len(planted)} problem(s)" in deep.stderr
    assert f"{len(planted) - 2} problem(s)" in plain.stderr


def test_an_open_set_run_may_test_other_languages(tmp_path):
    training = corpus(tmp_path / "a")
    tests = {
        "b": [
            replace(u, language=u.language.replace("fr", "th"))
            for u in corpus(tmp_path / "b", ["Di"], 50)
        ]
    }
    assert len(check_corpora(training, tests, need=("language",)).errors) == 1
    assert check_corpora(training, tests, need=("language",), open_set=True).errors == []
    strangers = {"b": tests["b"][1:]}
    assert len(check_corpora(training, strangers, need=("language",), open_set=True).errors) == 1


def test_too_many_folds_for_a_run(tmp_path):
    folds = (f"{u.id},{u.language},{i}" for i, u in enumerate(corpus(tmp_path, "abcdefghijk")))
    path = write(tmp_path / "list.csv", "\n".join(["path,language,fold", *folds]))
    assert "over 20 folds" in check(path).stderr


@pytest.mark.parametrize(
    ("folder", "speaker", "errors", "warnings"),
    [("other", "spk1", 0, 1), ("test", "spk1", 1, 0), ("other", "Ann", 1, 0), ("test", "Di", 0, 0)],
)
def test_serial_numbers_name_a_speaker_only_in_one_corpus(
    tmp_path, folder, speaker, errors, warnings
):
    training = corpus(tmp_path / "train", ["spk1", "spk2", "Ann"])
    findings = check_corpora(training, {"b": corpus(tmp_path / folder, [speaker], 50)})
    assert (len(findings.errors), len(findings.warnings)) == (errors, warnings)


@pytest.mark.parametrize(
    ("other", "errors"), [((1, 2, 0), 0), ((0.5, 2, 0), 1), ((0, 1, 1), 0), ((None, None, None), 1)]
)
def test_one_recording_in_two_folds(tmp_path, other, errors):
    path = str(write_wav(tmp_path / "a.wav", np.stack([speech(2), speech(2, 1)], axis=1)))
    first = Utterance("a", Source(path, 0, 1, 0), fold="1")
    second = Utterance("b", Source(path, *other), fold="2")
    assert len(check_corpora([first, second], {}).errors) == errors


def test_steady_sounds_leak_only_as_the_same_bytes_and_silence_never(tmp_path):
    hiss = np.random.default_rng(0).integers(-900, 900, 16000)
    for name, content in {"a": hiss, "b": hiss // 2, "c": 0 * hiss, "d": hiss}.items():
        write_wav(tmp_path / f"{name}.wav", content)
    a, b, c, d = read_corpus(tmp_path)
    assert check_corpora([a, c], {"test": [b, c]}).errors == []
    assert len(check_corpora([a], {"test": [d]}).errors) == 1


def test_known_headers_are_not_read_again(tmp_path):
    utterances, known = corpus(tmp_path), {"memory": Memory()}
    first = check_corpora(utterances, {}, **known)
    for utterance in utterances:
        write(tmp_path / utterance.id, b"spoilt")
    assert check_corpora(utterances, {}, **known) == first
    assert set(first.seconds.values()) == {1.8}


def test_an_mp3_that_understates_its_length(tmp_path):
    loud = np.random.default_rng(0).integers(-9000, 9000, 80000, dtype=np.int16)
    samples = np.concatenate([loud, 0 * loud, 0 * loud])
    path = str(encode(tmp_path / "a.mp3", samples, "libmp3lame", write_xing="0", q="118"))
    assert audio.probe(path).seconds < 25
    findings = check_corpora([Utterance("a", Source(path, 27, 29))], {})
    assert (findings.errors, list(findings.seconds.values())) == ([], [2])


def test_an_mp3_is_cut_for_the_folds_by_its_true_length(tmp_path):
    loud = np.random.default_rng(0).integers(-9000, 9000, 80000, dtype=np.int16)
    samples = np.concatenate([0 * loud, loud, loud])
    path = str(encode(tmp_path / "a.mp3", samples, "libmp3lame", write_xing="0", q="118"))
    assert audio.probe(path).seconds > 35
    findings = check_corpora([Utterance("a", Source(path), "de")], {})
    assert findings.seconds[Source(path)] == pytest.approx(30, abs=0.3)


@pytest.mark.parametrize(
    "make",
    [
        lambda path, samples: write_wav(path / "a.wav", samples),
        lambda path, samples: write_sphere(path / "a.sph", samples),
        lambda path, samples: encode(path / "a.aiff", samples, "pcm_s16be"),
        lambda path, samples: encode(path / "a.flac", samples, "flac"),
        lambda path, samples: encode(path / "a.mp3", samples, "libmp3lame"),
        lambda path, samples: encode(path / "a.webm", samples, "libopus"),
        lambda path, samples: film(path / "a.mkv", [samples], "flac", rate=8000),
    ],
)
def test_a_file_far_shorter_than_its_header(tmp_path, make):
    path = make(tmp_path, speech(10))
    assert "cut short" not in check(tmp_path, "--deep").stderr
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result = check(tmp_path, "--deep")
    assert result.exit_code == 1 and f"{path}: cut short" in result.stderr


def test_a_header_that_states_no_length_is_not_cut_short(tmp_path):
    loud = np.random.default_rng(0).integers(-9000, 9000, 80000, dtype=np.int16)
    guessed = np.concatenate([0 * loud, loud, loud, loud])
    encode(tmp_path / "a.mp3", guessed, "libmp3lame", write_xing="0", q="118")
    content = write_wav(tmp_path / "b.wav", speech(2)).read_bytes()
    write(
        tmp_path / "b.wav", content[:4] + b"\xff" * 4 + content[8:40] + b"\xff" * 4 + content[44:]
    )
    film(tmp_path / "c.mkv", [speech(2)], "flac", rate=8000, seconds=6)
    assert [audio.truncation(str(path)) for path in tmp_path.iterdir()] == [""] * 3
