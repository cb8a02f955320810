"""What a run submits, and that its scores are those of a local run."""

import os

import yaml
from cluster.slurm import ON_SLURM, jobs, needs_slurm
from commands import ROOT, run_config

from phoneloop.corpus.synthetic import synthesize

pytestmark = needs_slurm


def test_slurm_gives_the_scores_of_a_local_run(corpus, tmp_path):
    others = synthesize(tmp_path / "others", [("en", "en")], speakers=5, utterances=9, seed=3)
    new = {"data": str(others), "gaussians": 2, "rounds": 4, "sat": False}
    settings = {"train": str(corpus), "new_recognizers": {"new": new}, "recognizers": ["new", "en"]}
    run_config(tmp_path / "local", **settings, systems=["A1", "A3"])
    run_config(tmp_path / "slurm", *ON_SLURM, **settings, systems=["A1", "A3"])
    # mono and accuracy; the shard's features, and its passes by each recognizer; the back ends;
    # the fusion and the report
    assert len(jobs(tmp_path / "slurm/out")) == 2 + 3 + 4 + 2
    local, slurm = (tmp_path / name / "out/results/scores/folds" for name in ("local", "slurm"))
    for name in ("default.tsv", "new/A3.tsv"):
        assert (slurm / name).read_text() == (local / name).read_text()


def test_a_shard_is_one_job_of_one_core_in_the_partition_asked_for(corpus, tmp_path):
    settings = {"train": str(corpus), "recognizers": ["en"], "systems": ["A1", "B1"]}
    site = os.environ | {"SBATCH_PARTITION": "lab", "SBATCH_ACCOUNT": "speech"}
    run_config(tmp_path, *ON_SLURM, "--cores", "8", **settings, env=site)
    found = [(job["partition"], job["cores"]) for job in jobs(tmp_path / "out")]
    assert found == [("lab", "1")] * 5  # the shard, two back ends, the fusion and the report


def test_the_papers_recognizer_takes_three_jobs_however_many_its_shards(tmp_path):
    speech = synthesize(tmp_path / "speech", [("en", "en")], speakers=5, utterances=4, seed=3)
    small = {"data": str(speech), "gaussians": 2, "rounds": 4, "parts": 3}
    paper = yaml.safe_load((ROOT / "conf/lre07.yaml").read_text())
    paper["new_recognizers"]["switchboard"] |= small
    settings = {name: paper[name] for name in ("new_recognizers", "speech_detection")}
    run_config(tmp_path, "--cores", "1", *ON_SLURM, **settings, shard_hours=0.005)
    assert len(list((tmp_path / "out/work/shards").iterdir())) >= 5
    mono, sat, accuracy, _report = jobs(tmp_path / "out")
    assert "mono" in mono["rules"] and "sat" in sat["rules"] and "accuracy" in accuracy["rules"]
    assert [job["cores"] for job in (mono, sat, accuracy)] == ["3", "3", "1"]
