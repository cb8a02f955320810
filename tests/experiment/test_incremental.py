"""Which jobs run again after each kind of change."""

import os
import shutil
from pathlib import Path

import pytest
import yaml
from commands import copy_project, jobs_run, manifest_rows, phoneloop, rows, run_config, write_rows

import phoneloop as library
from phoneloop.files import read_json

SETTINGS = {"train": "manifest.tsv", "recognizers": ["en"], "shard_hours": 0.015}
ONE_SHARD = {"speech": 1, "features": 1, "decode": 1, "survey": 1}
BACK_END_ONWARD = {"backend": 1, "fuse": 1, "model": 1, "report": 1}


@pytest.fixture(scope="module")
def original(tmp_path_factory, corpus):
    """A finished run on all but one utterance. The audio is a copy, which tests may replace."""
    folder = tmp_path_factory.mktemp("incremental")
    shutil.copytree(corpus.parent, folder / "corpus")
    records = manifest_rows(folder / "corpus/manifest.tsv")
    records = [row | {"fold": row["speaker"][-1]} for row in records]
    write_rows(folder / "manifest.tsv", records[1:])
    run_config(folder, **SETTINGS)
    assert jobs_run(folder / "out")["decode"] >= 3
    shutil.copytree(folder / "out", folder / "saved", symlinks=True)
    return folder, records


@pytest.fixture
def experiment(original):
    folder, records = original
    shutil.rmtree(folder / "out")
    shutil.copytree(folder / "saved", folder / "out", symlinks=True)
    write_rows(folder / "manifest.tsv", records[1:])
    return folder, records


def rerun(folder, *arguments, **settings):
    run_config(folder, *arguments, **SETTINGS | settings)
    return jobs_run(folder / "out")


def decoded_utterances(folder):
    """In shards that the first run did not have."""
    shards = [
        {p.name for p in (folder / run / "work/cache/shards").iterdir()} for run in ("out", "saved")
    ]
    new = (read_json(folder / "out/work/cache/shards" / name) for name in shards[0] - shards[1])
    return sum(len(group) for _, groups in new for group in groups)


def test_comments_orders_and_cores_change_nothing(experiment):
    folder, records = experiment
    write_rows(folder / "manifest.tsv", records[:0:-1])
    text = yaml.safe_dump(dict(reversed(SETTINGS.items())), sort_keys=False)
    (folder / "other.yaml").write_text(f"# a comment\n{text}engine: exact\n")
    assert (
        phoneloop("run", folder / "other.yaml", "--out", folder / "out", "-n").stdout
        == "Nothing to do.\n"
    )
    result = phoneloop("run", folder / "other.yaml", "--out", folder / "out", "--cores", 1)
    assert not jobs_run(folder / "out")
    assert "default" in result.stdout and "report.html" in result.stdout


def test_a_back_end_setting_needs_no_decoding(experiment):
    folder, _ = experiment
    preview = run_config(
        folder, "-n", **SETTINGS, backend={"classifier": "svm"}
    ).stdout.splitlines()
    assert [line.split()[0] for line in preview] == list(BACK_END_ONWARD)
    assert "changed: classifier" in preview[0]
    assert rerun(folder, backend={"classifier": "svm"}) == BACK_END_ONWARD


def test_a_corrected_label_needs_no_decoding(experiment):
    folder, records = experiment
    write_rows(folder / "manifest.tsv", [records[1] | {"language": "es"}, *records[2:]])
    printed = run_config(folder, **SETTINGS).stdout
    assert jobs_run(folder / "out") == BACK_END_ONWARD | {"survey": 1}
    suspects = rows(folder / "out/results/suspect_labels.tsv")
    expected = records[1]["utterance"], records[1]["path"], "es", "de"
    assert tuple(suspects[0].values())[:4] == expected
    assert f"Suspect labels: {len(suspects)}," in printed and "Next: Check the suspect" in printed
    assert "A1" not in printed and "Cllr" not in printed


def test_a_new_system_runs_only_its_own_steps(experiment):
    folder, _ = experiment
    shards = len(read_json(folder / "out/work/planned.json")["shards"])
    chains = {"mine": {"model": "si", "steps": ["variance"]}}
    jobs = rerun(folder, systems=["A1", "mine"], chains=chains)
    assert jobs == BACK_END_ONWARD | {"decode": shards, "diversity": shards}
    assert (folder / "out/results/scores/folds/mine.tsv").exists()
    assert rerun(folder) == {"model": 1, "report": 1}
    assert not list((folder / "out").glob("[mr]*/**/mine.*"))


def test_more_utterances_are_decoded_alone(experiment):
    folder, records = experiment
    write_rows(folder / "manifest.tsv", records)
    assert rerun(folder) == BACK_END_ONWARD | ONE_SHARD
    assert decoded_utterances(folder) == 1


def test_fewer_utterances_need_no_decoding(experiment):
    folder, records = experiment
    write_rows(folder / "manifest.tsv", records[2:])
    assert rerun(folder) == BACK_END_ONWARD | {"survey": 1}


def test_a_deleted_result_comes_back(experiment):
    folder, _ = experiment
    (folder / "out/results/scores/folds/A1.tsv").unlink()
    assert rerun(folder) == {"report": 1}
    assert (folder / "out/results/scores/folds/A1.tsv").exists()


def test_a_damaged_model_is_written_again(experiment):
    folder, _ = experiment
    classifier = next((folder / "out/model/classifiers").rglob("*.npz"))
    whole = classifier.read_bytes()
    classifier.write_bytes(whole[:100])
    assert rerun(folder) == {"model": 1}
    assert classifier.read_bytes() == whole


def test_a_change_counts_without_snakemakes_own_records(experiment):
    folder, _ = experiment
    shutil.rmtree(folder / "out/.snakemake")
    assert rerun(folder, backend={"classifier": "svm"}) == BACK_END_ONWARD


def test_deleted_work_is_done_again(experiment):
    folder, _ = experiment
    shutil.rmtree(folder / "out/work")
    assert rerun(folder, shard_hours=1)["decode"] == 1
    assert len(library.open_run(folder / "out").system().utterances) == 44


def test_a_file_that_was_away_is_taken_when_it_is_back(experiment):
    folder, records = experiment
    settings = {"features": {"segment_seconds": 20}}
    shutil.copytree(folder / "corpus", folder / "drive")
    elsewhere = records[1] | {"path": records[1]["path"].replace("/corpus/", "/drive/")}
    write_rows(folder / "manifest.tsv", [records[0], elsewhere, *records[2:]])
    rerun(folder)  # these two now share a shard
    (folder / "drive").rename(folder / "unplugged")
    rerun(folder, **settings)
    (folder / "unplugged").rename(folder / "drive")
    rerun(folder, **settings)
    assert not (folder / "out/results/left_out.tsv").exists()


def test_changed_code_runs_its_stage_onward(experiment, tmp_path, monkeypatch):
    folder, _ = experiment
    copy_project(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "src"))
    with (tmp_path / "src/phoneloop/adaptation/model.py").open("a") as file:
        file.write("CHANGED = True\n")
    assert "changed: its code" in run_config(folder, "-n", **SETTINGS).stdout.splitlines()[0]
    jobs = rerun(folder)
    assert jobs.pop("decode") >= 3 and jobs == BACK_END_ONWARD


def test_another_kaldi_runs_its_stages_onward(experiment, tmp_path, monkeypatch):
    folder, _ = experiment
    rerun(folder, engine="lattice", lattices={"lattice_beam": 2})
    (tmp_path / "gmm-info").write_text("#!/bin/sh\necho 'ERROR (gmm-info[9.9]:Read()' >&2\n")
    (tmp_path / "gmm-info").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    jobs = rerun(folder, engine="lattice", lattices={"lattice_beam": 2})
    assert jobs.pop("decode") >= 3 and jobs == BACK_END_ONWARD
    assert rerun(folder).keys() == {"model", "report"}


def test_experiments_share_a_cache(experiment, tmp_path):
    folder, _ = experiment
    settings = SETTINGS | {
        "train": str(folder / "manifest.tsv"),
        "cache": str(folder / "out/work/cache"),
    }
    run_config(tmp_path, **settings, backend={"classifier": "svm"})
    assert jobs_run(tmp_path / "out") == BACK_END_ONWARD
    assert not rerun(folder)


def test_the_record_alone_repeats_the_run(experiment, tmp_path):
    folder, records = experiment
    record = shutil.copy(folder / "out/results/record.json", tmp_path)
    assert {"phoneloop", "Kaldi", "numpy"} <= read_json(record)["versions"].keys()
    phoneloop("run", record, "--out", tmp_path / "again", "--cores", 1)
    name = "results/scores/folds/default.tsv"
    assert (tmp_path / "again" / name).read_text() == (folder / "out" / name).read_text()
    write_rows(folder / "manifest.tsv", records[2:])
    assert "digest" in phoneloop("run", record, "--out", tmp_path / "again", fails=True).stderr


def test_audio_replaced_by_an_older_file_is_decoded_again(experiment):
    """Last, because no test can put the file's state back."""
    folder, records = experiment
    path, utterance = Path(records[1]["path"]), records[1]["utterance"]
    before, status = library.open_run(folder / "out").system().counts(utterance), path.stat()
    content = path.read_bytes()
    path.write_bytes(content[:44] + content[20_044:] + content[44:20_044])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert rerun(folder) == BACK_END_ONWARD | ONE_SHARD
    assert decoded_utterances(folder) == 1
    assert (library.open_run(folder / "out").system().counts(utterance) != before).any()
