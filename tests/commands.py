"""Running phoneloop as a user does, and reading what it wrote."""

import csv
import io
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import yaml

ROOT = Path(__file__).parent.parent
PHONELOOP = str(Path(sys.executable).with_name("phoneloop"))


def phoneloop(*arguments, fails=False, **options):
    command = [PHONELOOP, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert bool(result.returncode) == fails, result.stderr
    assert "Traceback" not in result.stderr
    return result


def run_config(folder, *arguments, fails=False, env=None, **settings):
    """Write the settings to folder/experiment.yaml, and run that into folder/out."""
    folder.mkdir(exist_ok=True)
    (folder / "experiment.yaml").write_text(yaml.safe_dump(settings, allow_unicode=True))
    return phoneloop(
        "run", folder / "experiment.yaml", "--out", folder / "out", *arguments, fails=fails, env=env
    )


def copy_project(folder):
    """To be changed. With its src/ on PYTHONPATH, commands run the copy."""
    for name in ("src", "workflow", "profiles"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy2(ROOT / "Snakefile", folder)
    return folder


def jobs_run(out):
    """How many jobs of each rule the last run had."""
    rules = re.findall(r"^(?:local)?rule (\w+):", (out / "logs/snakemake.log").read_text(), re.M)
    return Counter(rule for rule in rules if rule != "all")


def rows(table):
    text = table.read_text() if isinstance(table, Path) else table
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


def write_rows(path, records):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]), delimiter="\t")
        writer.writeheader()
        writer.writerows(records)
    return path


def manifest_rows(manifest):
    """With absolute paths, so that they can be written elsewhere."""
    return [row | {"path": str(manifest.parent / row["path"])} for row in rows(manifest)]


def scores(table, languages=("de", "en", "es")):
    """By utterance."""
    return {row["utterance"]: np.array([float(row[n]) for n in languages]) for row in rows(table)}


def metric(out, name, test="folds", system="default"):
    table = rows(out / "results/metrics.tsv")
    return next(float(row[name]) for row in table if (row["test"], row["system"]) == (test, system))
