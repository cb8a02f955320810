import pytest
from corpus.sounds import write

from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.speakers import speaker_of


@pytest.mark.parametrize(("name", "people"), [("1", 4), ("spk_02", 4), ("1088", 4), ("Anna", 1)])
def test_a_serial_name_is_one_person_only_in_a_language_of_a_corpus(tmp_path, name, people):
    clips = [(language, clip) for language in ("de", "fr") for clip in "ab"]
    rows = "".join(f"{clip}/{language}.wav,{language},{name}\n" for language, clip in clips)
    table = write(tmp_path / "first.csv", f"path,language,speaker\n{rows}")
    for language, clip in clips:
        write(tmp_path / "second" / language / name / f"{clip}.wav", b"")
    utterances = read_corpus(table) + read_corpus(tmp_path / "second")
    assert len(set(map(speaker_of, utterances))) == people
