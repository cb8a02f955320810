# conf/non-native.yaml with an encoder for the observer and the recognizers.
title: Phone recognition of non-native speech, with an encoder
encoder: openai/whisper-base
new_recognizers:
  en:
    data: $PHONELOOP_CORPORA/librispeech-mini
    <<: &recognizer {encoder_frames: true, gaussians: 16, rounds: 20, language_hours: 1.5, sat: false}
  zh: {data: $PHONELOOP_CORPORA/mandarin, <<: *recognizer}
  vi: {data: $PHONELOOP_CORPORA/vietnamese, <<: *recognizer}
train: $PHONELOOP_CORPORA/commonvoice-14
systems: [A1, pooled]
default_systems: [pooled]
decoder:
  order: 2
test:
  - $PHONELOOP_CORPORA/english-by-mandarin
  - $PHONELOOP_CORPORA/fleurs-14
non_native:
  recognizers: {en: en, zh: zh, vi: vi}
  min_seconds: 0
