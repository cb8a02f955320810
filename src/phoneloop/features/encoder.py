"""A pretrained speech encoder, on one CPU core. Only this module imports PyTorch."""

import functools
import math
import threading
import warnings
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from phoneloop.errors import PhoneloopError

LONGEST = 29.5  # seconds in one pass: Whisper has positions for 30
TAIL = 0.25  # seconds of silence after the speech, and before Whisper's padding
STAND_INS = 32  # frames that stand for all of that padding
FIRST_POOLED = 1 / 3  # of the layers: those before say more of the microphone than of the language
FRAMES_FROM = 5 / 6  # of the layers


class Encoded(NamedTuple):
    frames: np.ndarray  # [frame, dimension]
    pooled: np.ndarray  # the root of each feed-forward unit's share in its layer's activity


class Encoder:
    """Whisper's encoder, or one that takes a waveform, such as wav2vec 2.0."""

    def __init__(self, folder: str) -> None:
        torch.set_num_threads(1)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)
        model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32).eval()
        self._is_whisper = model.config.model_type == "whisper"
        self._model = model.encoder if self._is_whisper else model
        self._seen = threading.local()
        try:
            layers = list(model.encoder.layers)
            for layer in layers[round(FIRST_POOLED * len(layers)) :]:
                second = layer.fc2 if self._is_whisper else layer.feed_forward.output_dense
                second.register_forward_pre_hook(lambda _, x: self._seen.units.append(x[0][0]))
        except AttributeError:
            raise PhoneloopError(
                f"{folder} is a {model.config.model_type} model. Give Whisper or wav2vec 2.0."
            ) from None
        layers[round(FRAMES_FROM * len(layers)) - 1].register_forward_hook(self._keep_frames)
        _use_onednn(self._model)

    def __call__(self, speech: np.ndarray, rate: int) -> Encoded:
        frames, totals = [], np.zeros(1)
        for part in np.array_split(speech, math.ceil(len(speech) / rate / LONGEST)):
            self._seen.units = []
            with torch.inference_mode():
                length = self._run(np.pad(part, (0, int(TAIL * rate))), rate)
                spoken = round(length * len(part) / (len(part) + TAIL * rate))
                frames.append(self._seen.frames[:spoken].numpy())
                sums = [units[:spoken].relu().sum(dim=0) for units in self._seen.units]
                totals = totals + torch.stack(sums).numpy()
        shares = totals / totals.sum(axis=1, keepdims=True)
        return Encoded(np.concatenate(frames), np.sqrt(shares).astype(np.float32).ravel())

    def _run(self, samples: np.ndarray, rate: int) -> int:
        """Returns the number of frames that the samples have."""
        inputs = self._extractor(samples, sampling_rate=rate, padding=False, return_tensors="pt")
        if not self._is_whisper:
            return self._model(inputs.input_values).last_hidden_state.shape[1]
        # Whisper's own forward pass refuses anything but 30 s.
        whisper, gelu = self._model, torch.nn.functional.gelu
        hidden = gelu(whisper.conv2(gelu(whisper.conv1(inputs.input_features))))[0].T
        padded, log_weights = _pad(hidden, whisper.embed_positions.weight)
        for layer in whisper.layers:
            padded = layer(padded, log_weights)
        return len(hidden)

    def _keep_frames(self, _layer: Any, _inputs: Any, output: Any) -> None:
        hidden = (output[0] if isinstance(output, tuple) else output)[0]
        self._seen.frames = torch.nn.functional.layer_norm(hidden, hidden.shape[-1:])


def _pad(hidden: torch.Tensor, positions: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """A batch of the frames and a few silent ones, and each one's log weight in attention.

    Whisper was trained with silence up to 30 s, and its attention rests there. Each of these frames
    weighs as much as the stretch of silence around it.
    """
    spoken, missing = len(hidden), len(positions) - len(hidden)
    count = min(STAND_INS, missing)
    places = spoken + ((torch.arange(count) + 0.5) * missing / count).long()
    silence = hidden[-4]  # the convolutions reach neither the speech nor the edge
    padded = torch.cat([hidden + positions[:spoken], silence + positions[places]])
    weights = torch.cat([torch.ones(spoken), torch.ones(count) * missing / count])
    return padded[None], weights.log()[None, None, None]


def _use_onednn(model: torch.nn.Module) -> None:
    """On AMD processors its products are twice as fast as those of PyTorch's default, MKL."""
    if not torch.backends.mkldnn.is_available():
        return
    with warnings.catch_warnings(action="ignore"):
        from torch.utils.mkldnn import MkldnnLinear

        for module in model.modules():
            if isinstance(module, torch.nn.Linear):
                vars(module)["forward"] = MkldnnLinear(module, torch.float32)


load_encoder = functools.cache(Encoder)
