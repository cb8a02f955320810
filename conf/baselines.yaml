# Phone n-grams beside the acoustic baseline, and their fusion with equal and with trained weights.
title: N-grams and i-vectors
train: $PHONELOOP_CORPORA/commonvoice-14
test: $PHONELOOP_CORPORA/fleurs-14
recognizers: [en]
systems: [A1, ivector, A1+ivector]
