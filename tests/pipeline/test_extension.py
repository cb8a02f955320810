"""A new embedder, and a new frame scorer: each is one module and one line in the registry."""

import os

import numpy as np
import pytest
from commands import copy_project, metric, phoneloop, rows, run_config, scores

EMBEDDER = """
from dataclasses import dataclass

import numpy as np

from phoneloop.pipeline.mfcc import Mfcc
from phoneloop.pipeline.stage import Embedder


@dataclass(frozen=True)
class Correlations(Embedder):
    features: Mfcc

    @classmethod
    def configure(cls, front_ends):
        return cls(front_ends.mfcc)

    def apply(self, batch):
        return [np.corrcoef(x.T).ravel().astype("f") for x in batch[self.features]]
"""

SCORER = """
from dataclasses import dataclass

import numpy as np

from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.kaldi.model import Transition
from phoneloop.pipeline.mfcc import Mfcc
from phoneloop.pipeline.stage import FrameScorer, Scores


@dataclass(frozen=True)
class Codebook(FrameScorer):
    features: Mfcc
    size: int = 32

    @classmethod
    def configure(cls, front_ends):
        return cls(front_ends.mfcc)

    @property
    def loop(self):
        arcs = [Transition(0, q, 0, to, q, -0.7) for q in range(self.size) for to in (0, -1)]
        return PhoneLoop.of(arcs, {q: f"unit{q}" for q in range(self.size)})

    def apply(self, batch):
        centres = np.random.default_rng(0).normal(size=(13, self.size)).astype("f")
        return [Scores(10 * x[:, :13] @ centres) for x in batch[self.features]]
"""


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    project = copy_project(tmp_path_factory.mktemp("extended"))
    package = project / "src/phoneloop/pipeline"
    (package / "correlations.py").write_text(EMBEDDER)
    (package / "codebook.py").write_text(SCORER)
    lines = (package / "registry.py").read_text().splitlines()
    for table, name in (("EMBEDDERS", "correlations"), ("FRAME_SCORERS", "codebook")):
        at = next(i for i, line in enumerate(lines) if line.startswith(table))
        lines.insert(at + 1, f'"{name}": "phoneloop.pipeline.{name}:{name.title()}",')
    (package / "registry.py").write_text("\n".join(lines))
    return os.environ | {"PYTHONPATH": str(project / "src")}


@pytest.mark.parametrize(
    ("settings", "system"),
    [
        ({"recognizers": ["en"], "systems": ["A1", "correlations"]}, "correlations"),
        ({"recognizers": ["codebook", "en"]}, "codebook/A1"),
    ],
)
def test_it_trains_fuses_reports_and_identifies(
    extended, corpus, unseen, tmp_path, settings, system
):
    out = tmp_path / "out"
    run_config(tmp_path, train=str(corpus), test=str(unseen), env=extended, **settings)
    assert metric(out, "eer", system=system) < 35
    assert system in (out / "report.html").read_text()
    assert len(list(out.glob("model/classifiers/*/*"))) == 2
    found = scores(phoneloop("identify", out, unseen, env=extended).stdout)
    np.testing.assert_equal(found, scores(out / "results/scores/unseen/default.tsv"))
    if "codebook" in system:
        phones = rows(phoneloop("transcribe", out, unseen, env=extended).stdout)
        assert {row["phone"][:4] for row in phones} == {"unit"}
