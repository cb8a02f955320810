# The shipped recognizer `universal`. scripts/rebuild-recognizers runs this.
title: The universal recognizer
encoder: openai/whisper-small
features: {sample_rate: 16000, normalization: centre}
network:
  start: aligner
  layers: [6, 8]
  narrow_phones: true
  schedule: {epochs: 6, learning_rate: 0.002, realignments: 0} # aligning again blurs the boundaries
new_recognizers:
  aligner: &speech
    data:
      - $PHONELOOP_CORPORA/commonvoice-extra
      - $PHONELOOP_CORPORA/fleurs-world
      - $PHONELOOP_CORPORA/librispeech-mini
      - $PHONELOOP_CORPORA/mandarin
      - $PHONELOOP_CORPORA/vietnamese
    # All with transcripts that eSpeak reads well, in their own voice or in that of a like spelling.
    languages: [af, am, as, ast, az, be, bg, bn, bs, ceb, cv, da, el, en, eo, fi, fil, ga, gl, gu, ha,
      hr, hu, hy, ia, is, jv, ka, kam, kk, kn, ko, ky, ln, lt, luo, lv, mi, mk, ml, mr, ms, nb, ne, nso,
      ny, om, or, pa, ro, sd, sk, sl, sn, sr, sw, te, tt, uk, umb, ur, uz, vi, yue, zh]
    voices: {ast: es, gl: es, ceb: id, fil: id, jv: id, nso: tn,
      ha: sw, kam: sw, ln: sw, luo: sw, ny: sw, sn: sw, umb: sw}
    language_hours: 0.75
    shared_phones: narrow
    gaussians: 16
    rounds: 24
    sat: false
  universal:
    <<: *speech
    neural: true
    augmentation: [scraps+anywhere]
    shared_phones: true
    gaussians: 8
    rounds: 12
    sat: true
    credits: >-
      Trained on 19 languages of Mozilla Common Voice, CC0; on 58 of FLEURS (Conneau et al., 2022), CC BY
      4.0; on part of LibriSpeech (Panayotov, Chen, Povey and Khudanpur, 2015), CC BY 4.0; and on part of
      the FPT Open Speech Dataset, copyright 2018 FPT Corporation, FPT Public License.
