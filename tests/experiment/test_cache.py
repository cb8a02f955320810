"""The cache is never wrong: damage, upgrades, moves, rival runs, and pruning."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml
from commands import PHONELOOP, copy_project, jobs_run, phoneloop, run_config

import phoneloop as library

SETTINGS = {"train": "corpus", "recognizers": ["en"]}
SCORES = "results/scores/folds/default.tsv"


@pytest.fixture(scope="module")
def original(tmp_path_factory, corpus):
    folder = tmp_path_factory.mktemp("cache")
    shutil.copytree(corpus.parent, folder / "corpus")
    run_config(folder, **SETTINGS)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    """A copy, in which the corpus has moved too."""
    return shutil.copytree(original, tmp_path / "moved")


def would_run(folder, **options):
    lines = run_config(folder, "-n", **SETTINGS, **options).stdout.splitlines()
    return {line.split()[0]: line for line in lines}


def test_a_moved_corpus_is_not_decoded_again_and_is_found_when_it_must_be(folder):
    for path in (folder / "corpus/audio").iterdir():
        path.chmod(0o444)
    run_config(folder, **SETTINGS)
    assert jobs_run(folder / "out") == {"survey": 1, "report": 1}
    (folder / "corpus").rename(folder / "elsewhere")
    run_config(folder, train="elsewhere", recognizers=["zh"])
    assert "speech" not in jobs_run(folder / "out") and jobs_run(folder / "out")["features"] == 1


@pytest.mark.parametrize("damage", ["cut", "flipped"])
def test_damaged_files_are_made_again(original, folder, damage):
    cache = folder / "out/work/cache"
    for path in (*cache.glob("features/*/*.store"), *cache.glob("decode/*/*.store")):
        content = path.read_bytes()
        half = content[: len(content) // 2]
        path.write_bytes(half if damage == "cut" else half + content[len(half) :][::-1])
    for path in (*folder.glob("out/work/*.*"), *folder.glob("out/work/[ls]*/*")):
        path.write_text("")
    shutil.rmtree(cache / "backend")
    shutil.rmtree(cache / "fuse")
    run_config(folder, **SETTINGS)
    assert jobs_run(folder / "out").keys() >= {"features", "decode"}
    assert (folder / "out" / SCORES).read_text() == (original / "out" / SCORES).read_text()
    assert len(library.open_run(folder / "out").system().utterances) == 45


def test_only_code_that_a_stage_runs_counts(folder, tmp_path):
    package = copy_project(tmp_path / "project") / "src/phoneloop"
    changed = os.environ | {"PYTHONPATH": str(package.parent)}
    for name, line in (("encoders/passes.py", "CHANGED = 1"), ("features/mfcc.py", "# a comment")):
        with (package / name).open("a") as file:
            file.write(f"{line}\n")
    assert would_run(folder, env=changed).keys().isdisjoint({"speech", "features", "decode"})


@pytest.mark.parametrize(("library", "first"), [("av", "speech"), ("scikit_learn", "backend")])
def test_an_upgraded_library_runs_its_stages_onward(folder, tmp_path, library, first):
    (about := tmp_path / f"{library}-99.dist-info").mkdir()
    (about / "METADATA").write_text(f"Name: {library}\nVersion: 99\n")
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    lines = would_run(folder, env=os.environ | {"PYTHONPATH": path})
    del lines["survey"]
    assert next(iter(lines)) == first and "version" in lines[first]


def test_runs_share_a_cache_at_once_and_prune_keeps_what_any_uses(original, tmp_path):
    common = {"train": str(original / "corpus"), "recognizers": ["en"], "cache": "cache"}
    for name, power in (("a", 0.5), ("b", 0.7)):
        text = yaml.safe_dump(common | {"backend": {"power": power}})
        (tmp_path / f"{name}.yaml").write_text(text)
    runs = [
        subprocess.Popen([PHONELOOP, "run", f"{name}.yaml", "--out", name], cwd=tmp_path)
        for name in "ab"
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert (tmp_path / "a" / SCORES).read_text() == (original / "out" / SCORES).read_text()
    assert len(list(tmp_path.glob("cache/decode/*/*.store"))) == 1

    (tmp_path / "cache/backend/notes.txt").write_text("mine")
    phoneloop("prune", tmp_path / "a")
    assert len(list(tmp_path.glob("cache/backend/*"))) == 3
    shutil.rmtree(tmp_path / "b")
    assert "Freed 0.0" not in phoneloop("prune", tmp_path / "a").stdout
    assert len(list(tmp_path.glob("cache/backend/*"))) == 2
    assert phoneloop("run", "a.yaml", "--out", "a", "-n", cwd=tmp_path).stdout == "Nothing to do.\n"


def test_a_file_system_with_no_flock(folder, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import fcntl\ndef flock(*_): raise OSError(38, 'Function not implemented')\n"
        "fcntl.flock = flock\n"
    )
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    assert "default" in run_config(folder, **SETTINGS, env=os.environ | {"PYTHONPATH": path}).stdout


def test_a_dry_run_takes_the_profile(folder):
    (folder / "profile").mkdir()
    (folder / "profile/config.yaml").write_text("forcerun: [decode]\n")
    arguments = "run", "experiment.yaml", "--out", "out", "-n", "--profile", "profile"
    assert phoneloop(*arguments, cwd=folder).stdout.count("decode") == 1


def test_an_older_runs_counts_say_how_to_renew_them(folder):
    (folder / "out/work/finished.json").write_text('{"steps": {}}')
    run = library.open_run(folder / "out")
    assert list(run.metrics["system"]) == ["A1", "default"]
    with pytest.raises(library.PhoneloopError, match=r"phoneloop run .*record.json"):
        run.system()


def test_a_kernel_follows_a_constant_in_another_file(tmp_path):
    package = copy_project(tmp_path) / "src/phoneloop"
    (package / "doubling.py").write_text(
        "from phoneloop import simd\nfrom phoneloop.kernels import kernel\n"
        "@kernel\ndef double(): return 2 * simd.CONSTANT\n"
    )
    program = [sys.executable, "-c", "from phoneloop.doubling import double; print(double())"]
    for constant in (3, 4):
        with (package / "simd.py").open("a") as file:
            file.write(f"CONSTANT = {constant}\n")
        assert int(subprocess.check_output(program, cwd=package.parent)) == 2 * constant
