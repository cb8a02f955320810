import numpy as np
import pytest
from report.runs import write_run

from phoneloop.errors import PhoneloopError
from phoneloop.files import write_json
from phoneloop.metrics.folder import FORMAT, ResultsFolder
from phoneloop.metrics.results import summary

FORMAT_1 = {
    "metrics": "test system trials eer eer_low eer_high unscored\nfolds A1 75 41.0 35.5 47.0 0",
    "comparisons": "test system baseline_eer difference relative_gain_low\nfolds A2 41.0 -1.0 2.0",
    "correlations": "test measure pairs r\nfolds eer 3 0.5",
    "labels": "utterance eer\nu1 0.5",  # a language's column
}


def test_an_older_run_s_eer_is_read_as_the_hull(tmp_path):
    for name, text in FORMAT_1.items():
        (tmp_path / f"{name}.tsv").write_text(text.replace(" ", "\t"))
    write_json(tmp_path / "record.json", {"files": [f"{name}.tsv" for name in FORMAT_1]})
    results = ResultsFolder(tmp_path)
    eers = results.metrics.filter(like="eer").to_dict("records")
    assert eers == [{"eer_hull": 41, "eer_hull_low": 35.5, "eer_hull_high": 47}]
    renamed = ["baseline_eer_hull", "difference_hull", "relative_gain_hull_low"]
    assert list(results.table("comparisons"))[2:] == renamed
    assert results.table("correlations").measure.tolist() == ["eer_hull"]
    assert list(results.table("labels")) == ["utterance", "eer"]
    assert "hull" in summary(tmp_path) and "41.00" in summary(tmp_path)


def test_labels_stay_text_and_figures_are_numbers(tmp_path):
    write_run(tmp_path, ["007", "=1+1", "NA", "nan"], tests=["2024"])
    results = ResultsFolder(tmp_path / "results")
    languages = results.table("languages.tsv")
    assert languages.language.tolist()[:4] == ["007", "=1+1", "NA", "nan"]
    assert (languages.test[0], languages.trials[0]) == ("2024", 32)
    assert results.metrics.eer[0] == pytest.approx(np.mean(languages.eer[:4]), abs=1e-4)
    assert results.metrics.eer_hull[0] < results.metrics.eer[0]
    assert results.table("scores/2024/A1").shape == (128, 5)
    with pytest.raises(PhoneloopError, match=r"no table 'metric'; choose from .*metrics"):
        results.table("metric")


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"format": FORMAT + 1, "files": []}, "Upgrade phoneloop"),
        ([], "damaged"),
        (None, "missing"),
    ],
)
def test_a_folder_that_cannot_be_read(tmp_path, record, message):
    if record is not None:
        write_json(tmp_path / "record.json", record)
    with pytest.raises(PhoneloopError, match=message):
        ResultsFolder(tmp_path)
