"""Which eSpeak NG voice reads a language label."""

import difflib
import re

from phoneloop.errors import PhoneloopError
from phoneloop.phonetics import espeak
from phoneloop.phonetics.espeak import Voice

# Reads characters as `cmn` does, and pinyin with tone digits as well.
MANDARIN = "cmn-latn-pinyin"
ALIASES = {
    "en": "en-us",
    "zh": MANDARIN,
    "cmn": MANDARIN,
    "mandarin": MANDARIN,
    "zh-hk": "yue",
    "cantonese": "yue",
    "farsi": "fa",
    "hindustani": "hi",
    "irish": "ga",
    "norwegian": "nb",
}
REGION_OR_SCRIPT = re.compile(r"-([a-z]{2}|[0-9]{3}|[a-z]{4})$")


def find_voice(label: str) -> Voice:
    """The voice for a tag (`zh-CN`, `en_us`), a language's English name or a voice's name."""
    tags, names = _tags(), _names()
    tag = label.strip().lower().replace("_", "-")
    if tag not in tags and tag not in ALIASES:
        tag = names.get(tag, tag)
    while (tag := ALIASES.get(tag, tag)) not in tags and REGION_OR_SCRIPT.search(tag):
        tag = REGION_OR_SCRIPT.sub("", tag)
    if tag in tags:
        return tags[tag]
    close = difflib.get_close_matches(label.lower(), [*tags, *names], n=1, cutoff=0.75)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    raise PhoneloopError(
        f"eSpeak NG has no voice for {label!r}{hint}. Give a lexicon, say with `ipa` that the "
        "text is in IPA, or name a voice for this language under `voices`, such as de or es-419."
    )


def has_voice(label: str) -> bool:
    try:
        return bool(find_voice(label))
    except PhoneloopError:
        return False


def _tags() -> dict[str, Voice]:
    """The best voice for each language tag."""
    offers = [
        (priority, len(voice.file), tag, voice)
        for voice in espeak.voices()
        for tag, priority in voice.languages
    ]
    tags = {tag: voice for *_, tag, voice in sorted(offers, reverse=True)}
    return tags | {voice.file.rpartition("/")[2].lower(): voice for voice in espeak.voices()}


def _names() -> dict[str, str]:
    """The tag for each name: `french` is fr, and `french (belgium)` is fr-be."""
    names = {}
    for voice in reversed(espeak.voices()):
        names[voice.name.lower().partition("(")[0].strip()] = voice.language
        names[voice.name.lower()] = voice.languages[0][0]
    return names | {"greek": "el"}
