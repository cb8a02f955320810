"""One language of the user's among those of `world`."""

import pytest
from commands import manifest_rows, metric, phoneloop, rows, write_rows

import phoneloop as library
from phoneloop.experiment.config import Config


def test_one_language_is_enough(shared, tmp_path):
    clips = manifest_rows(shared / "corpora/commonvoice-extra/manifest.tsv")
    tatar = [row | {"language": "Tatar"} for row in clips if row["language"] == "tt"]
    greek = [row for row in clips if row["language"] == "el"]
    data, test = (
        write_rows(tmp_path / "a.tsv", tatar[::8]),
        write_rows(tmp_path / "b.tsv", greek[::30]),
    )
    out = tmp_path / "out"
    assert "--add-world" in phoneloop("train", data, "--out", out, fails=True).stderr
    told = phoneloop("train", data, "--add-world", "--test", test, "--out", out).stdout
    assert "Added to the 102 languages of world: Tatar." in told
    assert metric(out, "accuracy") > 70 and metric(out, "accuracy", tmp_path.name) > 70
    assert library.load(out).languages == sorted(["Tatar", *library.load("world").languages])
    own, known = rows(phoneloop("identify", out, tatar[0]["path"], greek[0]["path"]).stdout)
    assert (own["name"], known["name"]) == ("Tatar", "Greek")


def test_worlds_systems_are_not_to_be_changed():
    config = Config.model_validate({"train": "data", "add_world": True})
    assert Config.model_validate(config.model_dump(mode="json")).systems == ["pooled", "whisper"]
    with pytest.raises(ValueError, match="Leave recognizers out"):
        Config.model_validate({"train": "data", "add_world": True, "recognizers": "en"})
