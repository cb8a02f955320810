"""Which of a folder's files are recordings. A file that is named outright may have any name."""

import re
from pathlib import Path


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


# A few of these cannot be decoded. They are listed so that they are reported, and not skipped.
MEDIA = _suffixes(
    """3g2 3ga 3gp 3gpp aa aa3 aac aax ac3 adts aif aifc aiff alac alaw amr ape asf au avi awb bwf
    caf dif divx ds2 dsf dss dts dv eac3 ec3 f4a f4v flac flv g722 gsm m2t m2ts m4a m4b m4p m4r m4v
    mka mkv mov mp1 mp2 mp3 mp4 mpa mpc mpe mpeg mpg mpga msv mxf nist nsp oga ogg ogv ogx oma opus
    pcm qcp qt ra rf64 rm rmvb shn snd sph spx tak tod tta ulaw vob voc w64 wav wave weba webm wma
    wmv wtv wv wv1 wv2"""
)
MEDIA_OR_TEXT = _suffixes("ts mts mod")  # TypeScript and Go use them too
# These are not opened. An .lrv file is a camera's small copy of the video beside it.
OTHER = _suffixes("csv eaf jpg json jsonl lab lrv npy pdf phn png rttm textgrid tsv txt wrd xml")
SIGNATURE = re.compile(
    rb"(?:RIFF|RF64).{4}(?:WAVE|AVI )|FORM.{4}AIF|.{4}ftyp(?:M4[AB]|mp4|iso|qt|3g)"
    rb"|OggS\0|fLaC|ID3[\2-\4]|NIST_1A|#!AMR|\x1a\x45\xdf\xa3",
    re.DOTALL,
)
UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def is_audio(path: Path) -> bool:
    """By its suffix or, where that does not tell, by its first bytes."""
    suffix = path.suffix.lower()
    if suffix in MEDIA or suffix in OTHER:
        return suffix in MEDIA
    try:
        if not path.is_file():
            return suffix in MEDIA_OR_TEXT
        with path.open("rb") as file:
            head = file.read(1024)
    except OSError:
        return suffix in MEDIA_OR_TEXT  # it is reported when its audio is wanted
    if suffix in MEDIA_OR_TEXT:
        return (b"\0" in head and not head.startswith(UTF16_MARKS)) or (
            not head and suffix == ".mts"
        )
    is_backup = path.with_suffix("").suffix.lower() in MEDIA and path.with_suffix("").exists()
    return bool(SIGNATURE.match(head)) and not is_backup
