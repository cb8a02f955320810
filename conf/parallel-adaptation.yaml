# Leung, Ma and Li on public speech: eight systems and their 28 fusions.
title: Parallel acoustic model adaptation
train: $PHONELOOP_CORPORA/commonvoice-14
test: $PHONELOOP_CORPORA/fleurs-14
recognizers: [en]
systems: [A1, A2, A3, A4, A5, B1, B2, B3]
default_systems: [B2+B3]
fusion: equal
augmentation: []
engine: exact # or lattice, the paper's own route
backend:
  classifier: svm
  regularization: [2]
