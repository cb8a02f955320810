# The shipped model `world`. scripts/rebuild-world runs this, and puts the model in the package.
title: The 102 languages of FLEURS
train: [$PHONELOOP_CORPORA/fleurs-world, $PHONELOOP_CORPORA/fleurs-14]
train_on_all_splits: true
encoder: openai/whisper-small
encoder_layers: [6, 7, 8, 9]
systems: [pooled, whisper]
augmentation: [pieces+fast+anywhere, pieces+slow+room+channel+noise]
backend: {regularization: [0.9], subspace: 10000}
# FLEURS names no speakers, so its folds flatter `pooled`. scripts/benchmark world fits these elsewhere.
calibration:
  scales: {pooled: 11.7, whisper: 0.31}
  unknown: -0.92
language_names:
  af: Afrikaans
  am: Amharic
  ar: Arabic
  as: Assamese
  ast: Asturian
  az: Azerbaijani
  be: Belarusian
  bg: Bulgarian
  bn: Bengali
  bs: Bosnian
  ca: Catalan
  ceb: Cebuano
  ckb: Central Kurdish
  cs: Czech
  cy: Welsh
  da: Danish
  de: German
  el: Greek
  en: English
  es: Spanish
  et: Estonian
  fa: Persian
  ff: Fula
  fi: Finnish
  fil: Filipino
  fr: French
  ga: Irish
  gl: Galician
  gu: Gujarati
  ha: Hausa
  he: Hebrew
  hi: Hindi
  hr: Croatian
  hu: Hungarian
  hy: Armenian
  id: Indonesian
  ig: Igbo
  is: Icelandic
  it: Italian
  ja: Japanese
  jv: Javanese
  ka: Georgian
  kam: Kamba
  kea: Kabuverdianu
  kk: Kazakh
  km: Khmer
  kn: Kannada
  ko: Korean
  ky: Kyrgyz
  lb: Luxembourgish
  lg: Ganda
  ln: Lingala
  lo: Lao
  lt: Lithuanian
  luo: Luo
  lv: Latvian
  mi: Maori
  mk: Macedonian
  ml: Malayalam
  mn: Mongolian
  mr: Marathi
  ms: Malay
  mt: Maltese
  my: Burmese
  nb: Norwegian
  ne: Nepali
  nl: Dutch
  nso: Northern Sotho
  ny: Nyanja
  oc: Occitan
  om: Oromo
  or: Odia
  pa: Punjabi
  pl: Polish
  ps: Pashto
  pt: Portuguese
  ro: Romanian
  ru: Russian
  sd: Sindhi
  sk: Slovak
  sl: Slovenian
  sn: Shona
  so: Somali
  sr: Serbian
  sv: Swedish
  sw: Swahili
  ta: Tamil
  te: Telugu
  tg: Tajik
  th: Thai
  tr: Turkish
  uk: Ukrainian
  umb: Umbundu
  ur: Urdu
  uz: Uzbek
  vi: Vietnamese
  wo: Wolof
  xh: Xhosa
  yo: Yoruba
  yue: Cantonese
  zh: Mandarin
  zu: Zulu
