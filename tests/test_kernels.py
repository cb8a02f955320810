import os
import shutil
import subprocess
import sys

import pytest
from commands import ROOT

PROGRAM = """
import numpy as np
from phoneloop.ngrams.diversity import diversity
value = diversity(np.float32([3, 0]), np.float32([0, 4]), 0.01)
print(value, sum(diversity.stats.cache_hits.values()))
"""


@pytest.mark.parametrize("has_home", [True, False])
def test_jobs_start_together_on_a_read_only_installation(tmp_path, has_home):
    """A file in a folder's place stops writing even for root."""
    skipped = shutil.ignore_patterns("__pycache__", "recognizers")
    package = shutil.copytree(ROOT / "src/phoneloop", tmp_path / "phoneloop", ignore=skipped)
    (package / "ngrams/__pycache__").touch()
    (tmp_path / "home").mkdir() if has_home else (tmp_path / "home").touch()
    environment = {"PYTHONPATH": str(tmp_path), "HOME": str(tmp_path / "home"), "PATH": os.defpath}

    def start():
        return subprocess.Popen(
            [sys.executable, "-c", PROGRAM], env=environment, stdout=subprocess.PIPE
        )

    assert [job.communicate()[0].split()[0] for job in [start() for _ in range(4)]] == [b"2.5"] * 4
    assert start().communicate()[0].split() == [b"2.5", b"%d" % has_home]
