"""The one place that starts Kaldi's programs: with argument lists, and no shell."""

import functools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from phoneloop.errors import PhoneloopError
from phoneloop.files import StrPath

RELEASE = "5.5.1172"  # that the rules' conda environment has
BY_CONDA = "PHONELOOP_KALDI_BY_CONDA"  # set in the environment where Snakemake deploys that


def locate(program: str) -> str:
    """The program on PATH, or beside this Python in an environment that is not activated."""
    folders = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])
    found = shutil.which(program, path=folders)
    if found is None:
        raise PhoneloopError(
            f"Training a recognizer and the lattice engine need Kaldi, and {program} is not on "
            f"PATH. Install it with: conda install -c conda-forge 'kaldi={RELEASE}=cpu*'"
        )
    return found


def run(
    program: str, *arguments: StrPath, stdin: bytes = b"", cwd: StrPath | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Run a program on one thread. Its output and its log come back in the result."""
    result = subprocess.run(
        [locate(program), *arguments],
        input=stdin,
        capture_output=True,
        cwd=cwd,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
    )
    if result.returncode:
        log = result.stderr.decode(errors="replace")
        cause = re.findall(r"^(?:ERROR|FATAL|ASSERTION).*", log, re.M) or log.splitlines()[-3:]
        raise PhoneloopError(f"{program} failed with status {result.returncode}: {' '.join(cause)}")
    return result


@functools.cache
def version() -> str:
    """Kaldi has no option for its version, but names it in every error."""
    if BY_CONDA in os.environ:
        return RELEASE
    result = subprocess.run([locate("gmm-info"), "--version"], capture_output=True, text=True)
    found = re.search(r"gmm-info\[([^\]]+)\]", result.stderr)
    return found[1] if found else "unknown"
