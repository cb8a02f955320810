title: The multilingual recognizer
new_recognizers:
  multi:
    data:
      - $PHONELOOP_CORPORA/commonvoice-extra/manifest.tsv
      - $PHONELOOP_CORPORA/librispeech-mini/manifest.tsv
      - $PHONELOOP_CORPORA/mandarin/manifest.tsv
      - $PHONELOOP_CORPORA/vietnamese/manifest.tsv
    shared_phones: true
    language_hours: 0.75
    credits: >-
      Trained on 19 languages of Mozilla Common Voice, CC0; on part of LibriSpeech (Panayotov, Chen,
      Povey and Khudanpur, 2015), CC BY 4.0; and on part of the FPT Open Speech Dataset, copyright
      2018 FPT Corporation, FPT Public License.
