# The set-up of Sam, Castelli and Besacier, for those who hold such corpora. Copy this file beside a
# folder data/ of manifests. local/wsj.py writes the first.
title: Non-native English, French and Vietnamese
speech_detection: energy
features:
  sample_rate: 16000
new_recognizers:
  en: {data: data/wsj, gaussians: 16, sat: false}
  fr: {data: data/bref120, gaussians: 16, sat: false}
  vi: {data: data/vnspeech, gaussians: 16, sat: false}
train: data/observer # two hours of each of those three
backend:
  classifier: svm
test: data/mica # with language, native_language and text; a dev split tunes the penalties
non_native:
  recognizers: {en: en, fr: fr, vi: vi}
  min_seconds: 5
