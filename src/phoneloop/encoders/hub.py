"""Models on Hugging Face. A copy in its cache is taken with no network: nodes often have none."""

import sys
from collections.abc import Sequence
from pathlib import Path

from phoneloop.errors import PhoneloopError

TIMEOUT = 10  # seconds for the first answer


def cached_snapshot(name: str, revision: str | None) -> Path | None:
    """By the cache's documented layout, which spares every start the import of an HTTP client."""
    from huggingface_hub.constants import HF_HUB_CACHE

    model = Path(HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    commit = revision or "main"
    if (model / "refs" / commit).is_file():
        commit = (model / "refs" / commit).read_text().strip()
    snapshot = model / "snapshots" / commit
    return snapshot if snapshot.is_dir() else None


def download(name: str, revision: str | None, patterns: Sequence[str]) -> Path:
    import huggingface_hub as hub
    from huggingface_hub.errors import RepositoryNotFoundError, RevisionNotFoundError
    from huggingface_hub.utils import filter_repo_objects

    try:
        # Unlike a download, this is tried once, and so fails at once where there is no network.
        about = hub.model_info(name, revision=revision, timeout=TIMEOUT)
        listed = (file.rfilename for file in about.siblings or ())
        size = 0
        for file in filter_repo_objects(listed, allow_patterns=list(patterns)):
            url = hub.hf_hub_url(name, file, revision=revision)
            size += hub.get_hf_file_metadata(url, timeout=TIMEOUT).size or 0
        print(
            f"Downloading {name} ({size / 1e6:,.0f} MB) to {hub.constants.HF_HUB_CACHE}, once.",
            file=sys.stderr,
        )
        return Path(hub.snapshot_download(name, revision=revision, allow_patterns=list(patterns)))
    except (RepositoryNotFoundError, RevisionNotFoundError, hub.errors.HFValidationError) as error:
        version = f" at revision {revision}" if revision else ""
        raise PhoneloopError(
            f"The encoder {name} is no folder, and Hugging Face has no open model of that name"
            f"{version}. Check the name, such as openai/whisper-small, or log in: hf auth login"
        ) from error
    except Exception as error:  # the library has no common base for its errors
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise PhoneloopError(
            f"The encoder {name} is not on this computer, and could not be downloaded ({cause}). "
            f"Give a folder of its weights with --encoder DIR (`phoneloop fetch {name}` makes one "
            "where there is a network), or train with --encoder none, which needs no download."
        ) from error
