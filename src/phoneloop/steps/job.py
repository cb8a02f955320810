"""What every rule runs. The log of a job that fails ends with the cause."""

import argparse
import pickle
import sys
import time
import traceback
from pathlib import Path

from phoneloop.errors import PhoneloopError
from phoneloop.pipeline.graph import CACHE, Node
from phoneloop.startup import lean_imports
from phoneloop.steps.cache import Cache, discard, is_whole
from phoneloop.steps.step import Job, Step

CAUSE = "Cause: "
DAMAGED = "was damaged, and has been removed. Run the same command again to make it anew."


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("step", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--folder", type=Path, default=Path())
    parser.add_argument("--input", nargs="*", default=[])
    parser.add_argument("--output", nargs="+")
    given = parser.parse_args()
    with lean_imports():
        node, shared = pickle.loads(given.step.read_bytes())
    started, cache = time.monotonic(), Cache(Path(), shared)
    job = Job(given.output, given.threads, given.folder)
    cached = [path for path in given.output if path.startswith(CACHE)]
    with cache.making(cached):
        if not cached or not all(map(cache.has, cached)):
            for path in (Path(path) for path in given.input if path.startswith(CACHE)):
                if not is_whole(path, deep=True):
                    discard(path)
                    raise PhoneloopError(f"{path} {DAMAGED}")
            run(node, job)
            for path in cached:
                cache.add(path)
    print(f"Done: {node.rule} took {time.monotonic() - started:.3f} s")


def run(node: Node, job: Job) -> None:
    from phoneloop.pipeline.speech import Speech
    from phoneloop.pipeline.stage import Stage
    from phoneloop.pipeline.stored import apply_to_shard

    match node:
        case Step():
            node.run(job)
        case Stage():
            apply_to_shard(node, job.shard)
        case Speech():
            from phoneloop.steps.speech import find_speech

            find_speech(node, job.shard)


if __name__ == "__main__":
    try:
        main()
    except (PhoneloopError, OSError) as error:
        sys.exit(f"{CAUSE}{error}")
    except Exception as error:
        sys.exit(f"{traceback.format_exc()}{CAUSE}{error!r}")
