"""Whisper on speech of any length up to 30 s. Its own forward pass takes nothing but 30 s."""

from typing import Any

import torch

STAND_INS = 32  # frames that stand for all of the padding
LANGUAGES = 99  # their tokens follow the one that starts a transcript


def run_whisper(model: Any, spectrogram: torch.Tensor) -> tuple[int, torch.Tensor]:
    """The number of frames, and its languages' centred logits. The input ends in silence."""
    encoder, decoder, gelu = model.encoder, model.decoder, torch.nn.functional.gelu
    spoken = gelu(encoder.conv2(gelu(encoder.conv1(spectrogram))))[0].T
    frames, log_weights = _pad(spoken, encoder.embed_positions.weight)
    for layer in encoder.layers:
        frames = layer(frames, log_weights)
    frames = encoder.layer_norm(frames)

    tokens = decoder.embed_tokens.weight[model.config.decoder_start_token_id :]
    state = (tokens[0] + decoder.embed_positions.weight[0])[None, None]
    for layer in decoder.layers:
        state = layer(state, None, frames, log_weights)
    logits = tokens[1 : 1 + LANGUAGES] @ decoder.layer_norm(state)[0, 0]
    return len(spoken), logits - logits.mean()


def _pad(frames: torch.Tensor, positions: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """A batch of the frames and a few silent ones, and each one's log weight in attention.

    Whisper was trained with silence up to 30 s, and its attention rests there. Each of these frames
    weighs as much as the stretch of silence around it.
    """
    spoken, missing = len(frames), len(positions) - len(frames)
    count = min(STAND_INS, missing)
    places = spoken + ((torch.arange(count) + 0.5) * missing / count).long()
    silence = frames[-4]  # the convolutions reach neither the speech nor the edge
    padded = torch.cat([frames + positions[:spoken], silence + positions[places]])
    weights = torch.cat([torch.ones(spoken), torch.ones(count) * missing / count])
    return padded[None], weights.log()[None, None, None]
