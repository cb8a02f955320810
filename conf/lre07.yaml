# The set-up of Leung, Ma and Li, for those who hold the corpora. Copy this file beside a folder
# data/ of the manifests that the recipes in local/ write, and run it with --profile slurm.
title: NIST LRE07, closed set
new_recognizers:
  switchboard:
    data: data/switchboard-cellular
    language_hours: 15
    gaussians: 32
train: [data/callfriend, data/ohsu, data/lre07-supplement]
test: data/lre07 # the paper takes the 30 s trials
languages: # the 14 targets; the corpora hold others too
  [arabic, bengali, chinese, english, farsi, german, hindustani,
   japanese, korean, russian, spanish, tamil, thai, vietnamese]
systems: [A1, A2, A3, A4, A5, B1, B2, B3]
default_systems: [B2+B3]
fusion: equal
speech_detection: energy
engine: lattice
decoder:
  transition_scale: 0.1
  grammar_scale: 1
  insertion_penalty: 0
  skip: 0
lattices:
  beam: 13
  lattice_beam: 6
adaptation:
  prior_frames: 0
backend:
  classifier: svm # exact, however many the vectors
  regularization: [1]
  dialects: true
