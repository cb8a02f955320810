# conf/non-native.yaml with Whisper-small for the observer, and neural recognizers on it.
title: Phone recognition of non-native speech, with an encoder
encoder: openai/whisper-small
network:
  layers: [10, 12] # beside those of universal: later layers know English better
  schedule: {epochs: 5, realignments: 1}
new_recognizers:
  en:
    data: $PHONELOOP_CORPORA/librispeech-mini
    language_hours: 3.5
    <<: &recognizer {neural: true, augmentation: [anywhere], gaussians: 8, rounds: 12, sat: false}
  zh: {data: $PHONELOOP_CORPORA/mandarin, language_hours: 0.5, <<: *recognizer}
  vi: {data: $PHONELOOP_CORPORA/vietnamese, <<: *recognizer}
train: $PHONELOOP_CORPORA/commonvoice-14
systems: [pooled, detector]
test: $PHONELOOP_CORPORA/english-by-mandarin
non_native:
  recognizers: {en: en, zh: zh, vi: vi}
  min_seconds: 0
