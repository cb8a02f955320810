"""Each stage's name in configurations and in stored models. Its module loads when it is wanted."""

from pkgutil import resolve_name
from typing import Any

# Under `systems`, beside A1 to B3.
EMBEDDERS = {
    "pooled": "phoneloop.pipeline.pooled:Pooled",
    "detector": "phoneloop.pipeline.pooled:Detector",
    "whisper": "phoneloop.pipeline.whisper_scores:WhisperScores",
    "ivector": "phoneloop.pipeline.ivector:IVector",
}
# Under `recognizers`, beside Kaldi's.
FRAME_SCORERS: dict[str, str] = {
    # none yet
}
PARTS = {
    "speech": "phoneloop.pipeline.speech:Speech",
    "waveform": "phoneloop.pipeline.speech:Waveform",
    "mfcc": "phoneloop.pipeline.mfcc:Mfcc",
    "encoder": "phoneloop.pipeline.encoder:Encoder",
    "taps": "phoneloop.encoders.taps:Taps",
    "encoder frames": "phoneloop.pipeline.projection:Projected",
    "network inputs": "phoneloop.pipeline.network_inputs:NetworkInputs",
    "bottleneck": "phoneloop.pipeline.network:Bottleneck",
    "tandem": "phoneloop.pipeline.network:Tandem",
    "network": "phoneloop.pipeline.network:NetworkScorer",
    "neural": "phoneloop.pipeline.network:Neural",
    "gmm": "phoneloop.pipeline.gmm:GmmScorer",
    "adapted": "phoneloop.pipeline.gmm:Adapted",
    "adaptation": "phoneloop.systems.definitions:Adaptation",
    "decode": "phoneloop.pipeline.decode:Decode",
    "decoder": "phoneloop.decoding.settings:Decoder",
    "lattices": "phoneloop.decoding.settings:Lattices",
    "n-grams": "phoneloop.pipeline.ngram_vector:NgramVector",
    "sdc": "phoneloop.pipeline.ivector:Sdc",
    "timing": "phoneloop.pipeline.outside:Timing",
    "outside entries": "phoneloop.pipeline.outside:Entries",
    "outside frames": "phoneloop.pipeline.outside:OutsideFrames",
    "outside phones": "phoneloop.pipeline.outside:OutsidePhones",
    "classifier": "phoneloop.pipeline.identify:Classifier",
    "identifier": "phoneloop.pipeline.identify:Identifier",
    "transcriber": "phoneloop.pipeline.transcribe:Transcriber",
    "non-native": "phoneloop.pipeline.transcribe:NonNativeTranscriber",
    "learnt": "phoneloop.pipeline.graph:Learnt",
    "pipeline": "phoneloop.pipeline.whole:Pipeline",
}
KINDS = EMBEDDERS | FRAME_SCORERS | PARTS


def class_of(kind: str) -> Any:
    return resolve_name(KINDS[kind])


def kind_of(value: object) -> str:
    name = f"{type(value).__module__}:{type(value).__name__}"
    return next(kind for kind, registered in KINDS.items() if registered == name)
