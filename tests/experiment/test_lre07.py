"""conf/lre07.yaml as it stands, on synthetic speech in the directories of Kaldi's egs/lre07."""

import yaml
from commands import ROOT, metric, rows, run_config
from corpus.sounds import RATE, write_sphere

from phoneloop.corpus import audio
from phoneloop.corpus.read import read_corpus

LABELS = {"de": "german.north", "en": "german.south", "es": "spanish.caribbean", "fr": "french"}


def write_directory(folder, utterances, languages, is_test=False):
    """Mono SPHERE files, asked for by either channel. A test names no speakers."""
    folder.mkdir(parents=True)
    files = {"wav.scp": {}, "utt2lang": {}, "utt2spk": {}, "30sec" if is_test else "text": {}}
    for i, u in enumerate(utterances):
        samples = (32767 * audio.read(u.source, RATE).clip(-1, 1)).round()
        file, name = write_sphere(folder / f"{i}.sph", samples), f"{folder.name}_{i:03}"
        command = f"sph2pipe -f wav -p -c {1 + i % 2} {file} |"
        entries = [command, languages[i], *([name, ""] if is_test else [u.speaker, u.text])]
        for own, entry in zip(files.values(), entries, strict=True):
            own[name] = entry
    for name, own in files.items():
        (folder / name).write_text("".join(f"{key} {entry}\n" for key, entry in own.items()))


def test_the_papers_settings_run_with_dialects_and_durations(corpus, unseen, tmp_path):
    settings = yaml.safe_load((ROOT / "conf/lre07.yaml").read_text())
    settings["new_recognizers"]["switchboard"] |= {"gaussians": 2, "rounds": 6}
    targets = settings.pop("languages")
    assert len(set(targets)) == 14
    settings["languages"] = [name for name in targets if name in ("german", "spanish")]
    training, data = read_corpus(corpus), tmp_path / "data"
    english = [u for u in training if u.language == "en"]
    write_directory(data / "switchboard-cellular", english, ["en"] * len(english))
    corpora = {
        "callfriend": training[0::3],
        "ohsu": training[1::3],
        "lre07-supplement": training[2::3],
        "lre07": read_corpus(unseen),
    }
    for name, own in corpora.items():
        first = "fr" if name in ("callfriend", "lre07") else own[0].language  # no target
        languages = [LABELS[code] for code in (first, *(u.language for u in own[1:]))]
        write_directory(data / name, own, languages, is_test=name == "lre07")
    run_config(tmp_path, **settings | {"systems": ["B2+B3"]})
    results = tmp_path / "out/results"
    assert list(rows(results / "scores/lre07/B2+B3.tsv")[0]) == ["utterance", "german", "spanish"]
    assert {row["duration"] for row in rows(results / "durations.tsv")} == {"30"}
    assert metric(tmp_path / "out", "cllr", "lre07") == metric(
        tmp_path / "out", "cllr", "lre07", "B2+B3"
    )
    assert metric(tmp_path / "out", "eer", "lre07", "B2+B3") < 35
