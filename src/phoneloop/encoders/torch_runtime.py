"""Encoders on PyTorch, in batches: the wav2vec 2.0 family, and any encoder on a GPU."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from torch.nn.functional import gelu, layer_norm
from torch.nn.utils.rnn import pad_sequence

from phoneloop.encoders import passes
from phoneloop.encoders.passes import Activations, Runtime, WhisperInput
from phoneloop.encoders.spectrogram import RATE
from phoneloop.encoders.taps import Taps
from phoneloop.encoders.weights import MOST_LANGUAGES, Weights
from phoneloop.errors import PhoneloopError

BATCH_SECONDS = {"cpu": 30, "cuda": 240}  # of speech and its padding


def torch_runtime(weights: Weights, taps: Taps, device: str) -> Runtime:
    if device == "cuda" and not torch.cuda.is_available():
        raise PhoneloopError(
            f"PyTorch {torch.__version__} finds no GPU. Install a build of it for CUDA, or use "
            "--device cpu."
        )
    return (TorchWhisper if weights.is_whisper else TorchWav2Vec2)(weights, taps, device)


class TorchRuntime:
    """Hooks on the model's layers note what the taps ask for, each thread's apart."""

    def __init__(self, weights: Weights, taps: Taps, device: str) -> None:
        self.taps, self.device = taps, device
        self.batch_samples = BATCH_SECONDS[device] * RATE
        self.model = _load(weights)
        del self.model.encoder.layers[taps.depth(weights) :]
        if weights.is_whisper and not taps.detector:
            del self.model.decoder
        self._seen = threading.local()
        for number, layer in enumerate(self.model.encoder.layers, 1):
            self._tap(number, layer, weights)
        self.model.to(device)
        if device == "cpu":
            torch.set_num_threads(1)
            _use_onednn(self.model)

    def __call__(self, speech: Sequence[np.ndarray]) -> list[Activations]:
        found = {}
        for batch in _batches(list(map(len, speech)), self.batch_samples):
            self._seen.units, self._seen.frames = {}, {}
            with torch.inference_mode():
                spoken, logits = self.forward([speech[i] for i in batch])
                for row, i in enumerate(batch):
                    found[i] = self._activations(row, spoken[row], logits[row])
        self._seen.units = self._seen.frames = None
        return [found[i] for i in range(len(speech))]

    def forward(self, batch: list[np.ndarray]) -> tuple[list[int], torch.Tensor]:
        """Each one's number of spoken frames, and the logits [batch, language]."""
        raise NotImplementedError

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)

    def _tap(self, number: int, layer: Any, weights: Weights) -> None:
        def keep_units(_module: Any, inputs: Any) -> None:
            self._seen.units[number] = inputs[0]

        def keep_frames(_module: Any, _inputs: Any, output: Any) -> None:
            self._seen.frames[number] = output[0] if isinstance(output, tuple) else output

        if not (weights.is_whisper or hasattr(layer, "feed_forward")):
            raise PhoneloopError(
                f"{weights.name} has layers of another kind. Give Whisper, wav2vec 2.0, HuBERT "
                "or WavLM."
            )
        if number in self.taps.pooled:
            second = layer.fc2 if weights.is_whisper else layer.feed_forward.output_dense
            second.register_forward_pre_hook(keep_units)
        if number in self.taps.frames:
            layer.register_forward_hook(keep_frames)

    def _activations(self, row: int, spoken: int, logits: torch.Tensor) -> Activations:
        units = [self._seen.units[layer][row, :spoken] for layer in self.taps.pooled]
        frames = [self._seen.frames[layer][row, :spoken] for layer in self.taps.frames]
        return Activations(
            sums=[one.relu().sum(dim=0).cpu().numpy() for one in units],
            frames=[layer_norm(one, one.shape[-1:]).cpu().numpy() for one in frames],
            logits=logits.cpu().numpy(),
        )


class TorchWhisper(TorchRuntime):
    """Layer by layer, as the model's own forward pass takes nothing but 30 s."""

    def forward(self, batch: list[np.ndarray]) -> tuple[list[int], torch.Tensor]:
        bins = self.model.config.num_mel_bins
        given = [passes.whisper_input(speech, bins, self.taps) for speech in batch]
        frames = pad_sequence(list(map(self._embed, given)), batch_first=True)
        log_weights = [self.tensor(one.log_weights) for one in given]
        bias = pad_sequence(log_weights, batch_first=True, padding_value=-torch.inf)[:, None, None]
        for layer in self.model.encoder.layers:
            frames = layer(frames, bias)
        logits = self._detect(frames, bias) if self.taps.detector else torch.empty(len(batch), 0)
        return [one.spoken for one in given], logits

    def _embed(self, given: WhisperInput) -> torch.Tensor:
        encoder = self.model.encoder
        rows = gelu(encoder.conv2(gelu(encoder.conv1(self.tensor(given.spectrogram).T)))).T
        positions = encoder.embed_positions.weight[self.tensor(given.positions)]
        return rows[self.tensor(given.sources)] + positions

    def _detect(self, frames: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        decoder, frames = self.model.decoder, self.model.encoder.layer_norm(frames)
        tokens = decoder.embed_tokens.weight[self.model.config.decoder_start_token_id :]
        state = (tokens[0] + decoder.embed_positions.weight[0]).repeat(len(frames), 1, 1)
        for layer in decoder.layers:
            state = layer(state, None, frames, bias)
        return decoder.layer_norm(state)[:, 0] @ tokens[1 : 1 + MOST_LANGUAGES].T


class TorchWav2Vec2(TorchRuntime):
    def __init__(self, weights: Weights, taps: Taps, device: str) -> None:
        super().__init__(weights, taps, device)
        self._extractor = transformers.AutoFeatureExtractor.from_pretrained(weights.folder)
        if getattr(self.model.config, "feat_extract_norm", "") != "layer":
            self.batch_samples = 0  # its first layer normalizes over time, padding and all

    def forward(self, batch: list[np.ndarray]) -> tuple[list[int], torch.Tensor]:
        samples = list(map(passes.with_tail, batch))
        given = self._extractor(
            samples, sampling_rate=RATE, padding=True, return_attention_mask=True
        )
        mask = self.tensor(np.array(given.attention_mask)) if len(batch) > 1 else None
        self.model(self.tensor(np.array(given.input_values)), attention_mask=mask)
        lengths, config = np.array(list(map(len, samples))), self.model.config
        for kernel, stride in zip(config.conv_kernel, config.conv_stride, strict=True):
            lengths = (lengths - kernel) // stride + 1
        return list(map(passes.spoken_frames, batch, lengths)), torch.empty(len(batch), 0)


def _load(weights: Weights) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.AutoModel.from_pretrained(weights.folder, dtype=torch.float32).eval()
    except (SafetensorError, ValueError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise PhoneloopError(
            f"transformers cannot load {weights.folder} ({cause}). Fetch or copy it again."
        ) from error


def _batches(lengths: list[int], limit: int) -> Iterator[list[int]]:
    """Indices of speech of like length, which padded to the longest is within the limit."""
    batch: list[int] = []
    for i in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * (lengths[i] + RATE) > limit:  # a second for the tail
            yield batch
            batch = []
        batch.append(i)
    if batch:
        yield batch


def _use_onednn(model: torch.nn.Module) -> None:
    """On AMD processors its products are twice as fast as those of PyTorch's default, MKL."""
    if not torch.backends.mkldnn.is_available():
        return
    with warnings.catch_warnings(action="ignore"):
        from torch.utils.mkldnn import MkldnnLinear

        for module in model.modules():
            if isinstance(module, torch.nn.Linear):
                vars(module)["forward"] = MkldnnLinear(module, torch.float32)
