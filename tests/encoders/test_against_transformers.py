"""Both runtimes against transformers' own models, feature extractors and forward passes."""

import dataclasses

import numpy as np
import pytest

from phoneloop.encoders import graph
from phoneloop.encoders.encoder import Encoder, load_encoder
from phoneloop.encoders.passes import TAIL, whisper_input
from phoneloop.encoders.spectrogram import log_mel
from phoneloop.encoders.taps import Taps
from phoneloop.encoders.weights import find_weights
from phoneloop.errors import PhoneloopError

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")


def error(found, expected):
    assert found.shape == expected.shape
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def on_torch(weights, taps):
    """The GPU's path, on the CPU."""
    from phoneloop.encoders.torch_runtime import torch_runtime

    return Encoder(weights, taps, torch_runtime(weights, taps, "cpu"))


def pooled_of(units):
    sums = np.stack([one.clamp(min=0).sum(dim=0).numpy() for one in units])
    return np.sqrt(sums / sums.sum(axis=1, keepdims=True)).ravel()


def whispers_own(model, samples, taps, languages):
    """With the real padding to 30 s. The last layer's frames cannot be had this way."""
    extractor = transformers.WhisperFeatureExtractor(model.config.num_mel_bins)
    inputs = extractor(samples, sampling_rate=16000, return_tensors="pt").input_features
    spoken, units, start = round(len(samples) / 320), [], model.config.decoder_start_token_id
    for layer in taps.pooled:
        second = model.model.encoder.layers[layer - 1].fc2
        second.register_forward_pre_hook(lambda _, x: units.append(x[0][0, :spoken]))
    with torch.inference_mode():
        out = model(inputs, decoder_input_ids=torch.tensor([[start]]), output_hidden_states=True)
    frames = torch.stack([out.encoder_hidden_states[n][0, :spoken] for n in taps.frames])
    frames = torch.nn.functional.layer_norm(frames, frames.shape[-1:]).numpy()
    logits = out.logits[0, 0, start + 1 : start + 1 + languages].numpy()
    return pooled_of(units), logits - logits.mean(), frames


@pytest.mark.parametrize("bins", [80, 128])
def test_the_spectrogram(clips, bins):
    extractor = transformers.WhisperFeatureExtractor(bins)
    own = extractor(clips[1], sampling_rate=16000, padding=False).input_features[0]
    np.testing.assert_allclose(log_mel(clips[1], bins), own.T, atol=1e-3)


def test_whisper_on_30_s(tiny, clips):
    """With its tail this fills Whisper's window, so that nothing stands in."""
    model = transformers.WhisperForConditionalGeneration.from_pretrained(tiny.folder)
    speech = np.resize(clips[0], 480000 - TAIL)
    taps = Taps(pooled=(2, 4), frames=(3, 1), detector=True)
    own = whispers_own(model, speech, taps, 99)
    for encoder, limit in ((on_torch(tiny, taps), 1e-3), (load_encoder(tiny, taps), 0.1)):
        assert max(map(error, encoder._join(encoder.runtime([speech])), own)) < limit


def test_stand_ins_are_near_the_padding(tiny, clips):
    model = transformers.WhisperForConditionalGeneration.from_pretrained(tiny.folder)
    taps = Taps(pooled=(2, 3, 4), frames=(1,))
    own = whispers_own(model, clips[0], taps, 99)[0]
    errors = []
    for count, spacing in ((1500, "ends"), (32, "ends"), (32, "even"), (1, "even")):
        taps = dataclasses.replace(taps, stand_ins=count, spacing=spacing)
        errors.append(error(load_encoder(tiny, taps)(clips[:1])[0].pooled, own))
        assert np.exp(whisper_input(clips[0], 80, taps).log_weights).sum() == pytest.approx(1500)
    every, ends, even, one = errors
    assert every < 0.07 and max(ends, even) < 0.25 < one


def test_the_graph_is_exact_but_for_its_8_bits(tiny, clips, cache, monkeypatch):
    def in_floats(self, x, matrix, bias=None):
        return self.op("Add", self.op("MatMul", x, matrix), np.zeros(1) if bias is None else bias)

    monkeypatch.setattr(graph.Graph, "linear", in_floats)
    monkeypatch.setattr(graph.Graph, "linear_by_frame", in_floats)
    taps = Taps.of_format_1(tiny)
    in_a_batch = on_torch(tiny, taps)(clips)
    for found, own in zip(load_encoder.__wrapped__(tiny, taps)(clips), in_a_batch, strict=True):
        assert max(map(error, found, own)) < 1e-3


@pytest.mark.parametrize(
    ("saved", "languages"),
    [
        ({"dtype": "bfloat16", "shard": "1MB"}, 99),
        ({"dtype": "float16", "num_mel_bins": 128, "vocab_size": 51866}, 100),
    ],
    ids=["sharded", "like large-v3"],
)
def test_whisper_as_people_save_it(save_whisper, clips, saved, languages):
    model, folder = save_whisper(**saved)
    assert (folder / "model.safetensors.index.json").exists() == ("shard" in saved)
    weights = find_weights(str(folder))
    taps = Taps(pooled=(1, 2), frames=(1,), detector=True, stand_ins=1500)
    own = whispers_own(model, clips[0], taps, languages)
    for encoder in (load_encoder(weights, taps), on_torch(weights, taps)):
        assert max(map(error, encoder(clips[:1])[0], own)) < 0.04
    assert len(load_encoder(weights, Taps.of_format_1(weights))(clips[1:2])[0].detector) == 99


@pytest.mark.parametrize(
    "saved",
    [
        {"vocab_size": 51864, "decoder_start_token_id": 50257},
        {"kind": "WhisperForAudioClassification"},
    ],
    ids=["English only", "no decoder"],
)
def test_a_whisper_that_names_no_language(save_whisper, clips, saved):
    weights = find_weights(str(save_whisper(**saved)[1]))
    assert not weights.has_detector
    with pytest.raises(PhoneloopError, match="has no detector"):
        load_encoder(weights, Taps(detector=True))
    assert load_encoder(weights, Taps(pooled=(2,)))(clips[:1])[0].pooled.shape == (256,)


@pytest.mark.parametrize("family", ["Wav2Vec2", "Hubert", "WavLM"])
@pytest.mark.parametrize("norm", ["group", "layer"])
def test_a_batch_of_the_wav2vec_family_equals_each_alone(tmp_path, cache, clips, family, norm):
    torch.manual_seed(0)
    config = getattr(transformers, f"{family}Config")(
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=48,
        conv_dim=[16] * 7,
        feat_extract_norm=norm,
        do_stable_layer_norm=norm == "layer",
    )
    model, extractor = transformers.AutoModel.from_config(config).eval(), _saved_processor(tmp_path)
    model.save_pretrained(tmp_path)
    found = load_encoder(find_weights(str(tmp_path)), Taps(pooled=(2,), frames=(1,)))(clips)

    units = []
    second = model.encoder.layers[1].feed_forward.output_dense
    second.register_forward_pre_hook(lambda _, x: units.append(x[0][0]))
    for clip, one in zip(clips, found, strict=True):
        inputs = extractor(np.pad(clip, (0, 4000)), sampling_rate=16000, return_tensors="pt")
        with torch.inference_mode():
            hidden = model(inputs.input_values, output_hidden_states=True).hidden_states[1]
        spoken = one.frames.shape[1]
        assert spoken == pytest.approx(len(clip) / 320, abs=1.5)
        frames = torch.nn.functional.layer_norm(hidden[:, :spoken], (32,)).numpy()
        assert error(one.frames, frames) < 1e-3
        assert error(one.pooled, pooled_of([units[-1][:spoken]])) < 1e-3


def _saved_processor(folder):
    """transformers 5 writes the extractor's settings inside processor_config.json."""
    (folder / "vocab.json").write_text('{"<pad>": 0, "a": 1}')
    tokenizer = transformers.Wav2Vec2CTCTokenizer(str(folder / "vocab.json"))
    extractor = transformers.Wav2Vec2FeatureExtractor()
    transformers.Wav2Vec2Processor(extractor, tokenizer).save_pretrained(folder)
    return extractor


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_no_gpu(tiny):
    with pytest.raises(PhoneloopError, match="finds no GPU"):
        load_encoder(tiny, Taps(pooled=(1,)), "cuda")
