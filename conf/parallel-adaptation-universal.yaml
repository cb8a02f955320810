# conf/parallel-adaptation.yaml on a good recognizer: the GMM-HMM on the bottleneck of universal.
title: Parallel acoustic model adaptation, with universal
train: $PHONELOOP_CORPORA/commonvoice-14
test: $PHONELOOP_CORPORA/fleurs-14
recognizers: [universal]
acoustic_model: gmm # for A1 too, so that only the adaptation differs
systems: [A1, A2, A3, A4, A5, B1, B2, B3]
default_systems: [B2+B3]
fusion: equal
augmentation: []
backend:
  classifier: svm
  regularization: [2]
