title: The Mandarin recognizer
features:
  normalization: centre # unlike the others, so that their errors differ and their fusion gains more
new_recognizers:
  zh:
    data: $PHONELOOP_CORPORA/mandarin/manifest.tsv
    credits: Trained on Mandarin speech from Mozilla Common Voice, CC0.
