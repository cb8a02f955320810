"""conf/lre07.yaml as it stands, on synthetic speech in place of the licensed corpora."""

import yaml
from commands import ROOT, manifest_rows, metric, rows, run_config, write_rows


def test_the_papers_settings_run_with_dialects_and_durations(corpus, unseen, tmp_path):
    settings = yaml.safe_load((ROOT / "conf/lre07.yaml").read_text())
    settings["new_recognizers"]["switchboard"] |= {"gaussians": 2, "rounds": 6}
    targets = settings.pop("languages")
    assert len(set(targets)) == 14
    settings["languages"] = [name for name in targets if name in ("german", "spanish")]
    training = manifest_rows(corpus)

    def relabelled(row):
        merged = "spanish" if row["language"] == "es" else "german"
        return row | {"language": merged, "dialect": row["language"], "nominal_duration": "30"}

    corpora = {
        "switchboard-cellular": [row for row in training if row["language"] == "en"],
        "callfriend": list(map(relabelled, training[0::3])),
        "ohsu": list(map(relabelled, training[1::3])),
        "lre07-supplement": list(map(relabelled, training[2::3])),
        "lre07": list(map(relabelled, manifest_rows(unseen))),
    }
    corpora["callfriend"][0]["language"] = corpora["lre07"][0]["language"] = "french"
    for name, records in corpora.items():
        (tmp_path / "data" / name).mkdir(parents=True)
        write_rows(tmp_path / "data" / name / "manifest.tsv", records)
    run_config(tmp_path, **settings | {"systems": ["B2+B3"]})
    results = tmp_path / "out/results"
    assert list(rows(results / "scores/lre07/B2+B3.tsv")[0]) == ["utterance", "german", "spanish"]
    assert {row["duration"] for row in rows(results / "durations.tsv")} == {"30"}
    assert metric(tmp_path / "out", "cllr", "lre07") == metric(
        tmp_path / "out", "cllr", "lre07", "B2+B3"
    )
    assert metric(tmp_path / "out", "eer", "lre07", "B2+B3") < 35
