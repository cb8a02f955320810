import numpy as np
import pytest

from phoneloop.corpus import audio
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.synthetic import synthesize
from phoneloop.encoders.weights import find_weights


@pytest.fixture(scope="session")
def tiny():
    return find_weights("openai/whisper-tiny")


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """Synthetic speech of three lengths, with a little noise."""
    groups = [(language, language) for language in ("de", "en", "es")]
    manifest = synthesize(
        tmp_path_factory.mktemp("clips"), groups, speakers=1, utterances=1, words=14
    )
    random = np.random.default_rng(0)
    whole = [audio.read(utterance.source, 16000) for utterance in read_corpus(manifest)]
    cut = [np.resize(one, length) for one, length in zip(whole, (64000, 20011, 41234), strict=True)]
    return [one + 1e-3 * random.standard_normal(len(one), np.float32) for one in cut]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache of graphs and digests."""
    monkeypatch.setenv("PHONELOOP_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def save_whisper(tmp_path, cache):
    """Saves a small random Whisper as transformers does, and gives it and its folder."""
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")

    def save(kind="WhisperForConditionalGeneration", dtype="float32", shard="1GB", **settings):
        torch.manual_seed(0)
        sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 256}
        sizes = {f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sizes.items()}
        tokens = {"vocab_size": 51865, "decoder_start_token_id": 50258}
        config = transformers.WhisperConfig(d_model=128, init_std=0.05, **sizes | tokens | settings)
        model = getattr(transformers, kind)(config).eval().to(getattr(torch, dtype))
        model.save_pretrained(tmp_path / "whisper", max_shard_size=shard)
        return model.float(), tmp_path / "whisper"

    return save
