"""A pretrained speech encoder, on one CPU core. Only this module and its parts import PyTorch."""

import functools
import math
import threading
import warnings
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from phoneloop.errors import PhoneloopError
from phoneloop.features.whisper import run_whisper

LONGEST = 29.5  # seconds in one pass: Whisper has positions for 30
TAIL = 0.25  # seconds of silence after the speech
FIRST_POOLED = 1 / 3  # of the layers: those before say more of the microphone than of the language
FRAMES_FROM = 5 / 6  # of the layers


class Encoded(NamedTuple):
    frames: np.ndarray  # [frame, dimension]
    pooled: np.ndarray  # the root of each feed-forward unit's share in its layer's activity
    detector: np.ndarray  # the logits of Whisper's own languages; empty for other encoders


class Encoder:
    """Whisper's encoder, or one that takes a waveform, such as wav2vec 2.0."""

    def __init__(self, folder: str) -> None:
        torch.set_num_threads(1)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)
        model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32).eval()
        self._is_whisper = model.config.model_type == "whisper"
        self._model = model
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
        frames, logits, totals = [], [], np.zeros(1)
        for part in np.array_split(speech, math.ceil(len(speech) / rate / LONGEST)):
            self._seen.units = []
            with torch.inference_mode():
                length, own = self._run(np.pad(part, (0, int(TAIL * rate))), rate)
                spoken = round(length * len(part) / (len(part) + TAIL * rate))
                frames.append(self._seen.frames[:spoken].numpy())
                logits.append(own.numpy())
                sums = [units[:spoken].relu().sum(dim=0) for units in self._seen.units]
                totals = totals + torch.stack(sums).numpy()
        pooled = np.sqrt(totals / totals.sum(axis=1, keepdims=True)).astype(np.float32)
        return Encoded(np.concatenate(frames), pooled.ravel(), np.mean(logits, axis=0))

    def _run(self, samples: np.ndarray, rate: int) -> tuple[int, torch.Tensor]:
        """The number of frames, and the detector's logits. The hooks see the rest."""
        inputs = self._extractor(samples, sampling_rate=rate, padding=False, return_tensors="pt")
        if self._is_whisper:
            return run_whisper(self._model, inputs.input_features)
        return self._model(inputs.input_values).last_hidden_state.shape[1], torch.empty(0)

    def _keep_frames(self, _layer: Any, _inputs: Any, output: Any) -> None:
        hidden = (output[0] if isinstance(output, tuple) else output)[0]
        self._seen.frames = torch.nn.functional.layer_norm(hidden, hidden.shape[-1:])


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
