"""The files of a recognizer. The models and their phones are in Kaldi's own formats."""

from pathlib import Path
from typing import Any

from phoneloop.errors import PhoneloopError
from phoneloop.files import read_versioned

FORMAT = 2
DESCRIPTION, PHONES, TREE = "recognizer.json", "phones.txt", "tree"
SI, SAT, ALIGNMENT = "final.mdl", "sat.mdl", "sat.alimdl"
PROJECTION = "projection.npy"  # from an encoder's frames, if it takes those
NETWORK = "network.npz"  # of a neural recognizer, whose GMMs take its bottleneck
SILENCE = "sil"
GARBAGE = "<unk>"  # stands for words with no pronunciation in training, and is not in the loop
MOST_PHONES = 200
UNIVERSAL = "universal"  # the shipped neural recognizer
SHIPPED = Path(__file__).parent.parent / "recognizers"


def shipped() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob(f"*/{SI}"))


def find(given: str) -> Path:
    """A shipped recognizer, a recognizer's folder, or the run or model that holds just one."""
    if given in shipped():
        return SHIPPED / given
    inside = [*Path(given).glob("recognizers/*"), *Path(given).glob("model/recognizers/*")]
    return inside[0] if len(inside) == 1 else Path(given)


def files_of(folder: Path) -> list[Path]:
    names = (DESCRIPTION, PHONES, TREE, SI, SAT, ALIGNMENT, PROJECTION, NETWORK)
    return [folder / name for name in names if (folder / name).exists()]


def read_description(folder: Path) -> dict[str, Any]:
    """A model that was trained elsewhere has none."""
    if not all((folder / name).is_file() for name in (SI, PHONES)):
        raise PhoneloopError(
            f"{folder} is not a recognizer. Give a folder with {SI} and {PHONES}, "
            f"or one of {', '.join(shipped())}."
        )
    if not (folder / DESCRIPTION).exists():
        return {}
    description = read_versioned(folder / DESCRIPTION, FORMAT)
    if description["format"] == 1:  # it did not name its kind of front end
        front_end = description["front_end"]
        front_end["kind"] = "encoder" if "encoder" in front_end else "mfcc"
    return description
