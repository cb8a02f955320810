"""Whisper's weights from safetensors files, one tensor at a time."""

from pathlib import Path

import ml_dtypes  # noqa: F401  (it gives NumPy bfloat16)
import numpy as np
from safetensors import SafetensorError, safe_open

from phoneloop.encoders.weights import tensor_files
from phoneloop.errors import PhoneloopError


class Tensors:
    """Named as in transformers' WhisperModel, and in float32 however they were stored."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._places: dict[str, tuple[Path, str]] = {}
        for path in tensor_files(Path(folder)):
            try:
                with safe_open(path, "numpy") as file:
                    names = file.keys()
            except SafetensorError as error:
                raise PhoneloopError(
                    f"{path} is damaged ({error}). Delete it, and fetch or copy it again."
                ) from error
            self._places |= {name.removeprefix("model."): (path, name) for name in names}

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._places:
            raise PhoneloopError(
                f"The weights in {self._folder} have no {name}, so they do not fit its "
                "config.json. Save the model again with transformers."
            )
        path, stored = self._places[name]
        with safe_open(path, "numpy") as file:  # held open, all that was read would stay in memory
            return file.get_tensor(stored).astype(np.float32, copy=False)
