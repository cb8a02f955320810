"""ELAN's files, as XML: pympi would drop what it does not know, such as `CVE_REF`."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path, PureWindowsPath
from urllib.parse import quote, unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from phoneloop.corpus.intervals import COPY_OF, Interval, Link, time_origin

EMPTY = """<ANNOTATION_DOCUMENT AUTHOR="phoneloop" DATE="{date}" FORMAT="3.0" VERSION="3.0"
xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd">
<HEADER MEDIA_FILE="" TIME_UNITS="milliseconds"/><TIME_ORDER/></ANNOTATION_DOCUMENT>"""
TYPE = "phoneloop"
MIME_TYPES = {".wav": "audio/x-wav", ".mp4": "video/mp4", ".mpg": "video/mpeg", ".mov": "video/*"}
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Elan:
    SUFFIX = ".eaf"
    COMMENT = "?>", "<!-- {} -->"

    def __init__(self, path: Path | None = None) -> None:
        """A ValueError says what is wrong with the file."""
        date = datetime.now(UTC).isoformat(timespec="seconds")
        try:
            self.root = ElementTree.XML(path.read_bytes() if path else EMPTY.format(date=date))
            (self.header,), (self.slots,) = map(self.root.findall, ("HEADER", "TIME_ORDER"))
        except (ElementTree.ParseError, ValueError) as error:
            raise ValueError(f"not an ELAN document: {error}") from error

    @property
    def names(self) -> list[str]:
        return [tier.get("TIER_ID", "") for tier in self.root.findall("TIER")]

    @property
    def links(self) -> list[Link]:
        return _links([media.attrib for media in self.header.findall("MEDIA_DESCRIPTOR")])

    @property
    def copy_of(self) -> str:
        return self.header.findtext(f"PROPERTY[@NAME='{COPY_OF}']", "")

    @copy_of.setter
    def copy_of(self, digest: str) -> None:
        self._property(COPY_OF).text = digest

    def tiers(self) -> Iterator[tuple[Mapping[str, str], list[Interval]]]:
        """Each tier's attributes, and those of its annotations that have times, in ELAN's time."""
        times = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in self.slots}
        by_id = {one.get("ANNOTATION_ID"): one for one in self.root.iterfind("TIER/*/*")}
        tiers = self.root.findall("TIER")

        def timed(tier: Element) -> Iterator[Interval]:
            for one in tier.iterfind("*/*"):
                aligned = one
                for _ in tiers:  # an annotation that refers to another has its times
                    if not (parent := aligned.get("ANNOTATION_REF")):
                        break
                    aligned = by_id.get(parent, aligned)
                start, end = (times.get(aligned.get(f"TIME_SLOT_REF{n}")) for n in "12")
                if start and end:
                    text = one.findtext("ANNOTATION_VALUE", "")
                    yield Interval(int(start) / 1000, int(end) / 1000, text)

        return ((tier.attrib, list(timed(tier))) for tier in tiers)

    def intervals(self, name: str, recording: Path) -> list[Interval]:
        origin = time_origin(self.links, recording)
        found = next(own for about, own in self.tiers() if about.get("TIER_ID") == name)
        return [Interval(origin + start, origin + end, text) for start, end, text in found]

    def cover(self, seconds: float) -> None:
        """ELAN takes the length from the media."""

    def add(self, name: str, intervals: Sequence[Interval], recording: Path) -> None:
        """Times count from the start of the recording. What lies before ELAN's origin is cut."""
        origin = time_origin(self.links, recording)
        counter = self._property("lastUsedAnnotationId")  # ELAN numbers new ones from this on
        annotations = (one.get("ANNOTATION_ID") for one in self.root.iterfind("TIER/*/*"))
        last = _highest([counter.text, *annotations])
        last_slot = _highest(slot.get("TIME_SLOT_ID") for slot in self.slots)
        tier = Element("TIER", LINGUISTIC_TYPE_REF=TYPE, TIER_ID=name)
        slots = []
        for interval in intervals:
            start, end = (max(0, round(1000 * (time - origin))) for time in interval[:2])
            if start == end:
                continue
            last += 1
            one = SubElement(SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION")
            one.set("ANNOTATION_ID", f"a{last}")
            for key, time in (("TIME_SLOT_REF1", start), ("TIME_SLOT_REF2", end)):
                last_slot += 1
                one.set(key, slot := f"ts{last_slot}")
                slots.append(Element("TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(time)))
            SubElement(one, "ANNOTATION_VALUE").text = interval.text
        counter.text = str(last)
        self._merge(slots)
        _insert(self.root, tier, "TIME_ORDER")
        if self.root.find(f"LINGUISTIC_TYPE[@LINGUISTIC_TYPE_ID='{TYPE}']") is None:
            about = {"GRAPHIC_REFERENCES": "false", "TIME_ALIGNABLE": "true"}
            _insert(self.root, Element("LINGUISTIC_TYPE", about, LINGUISTIC_TYPE_ID=TYPE), "TIER")

    def _property(self, name: str) -> Element:
        found = self.header.find(f"PROPERTY[@NAME='{name}']")
        return SubElement(self.header, "PROPERTY", NAME=name) if found is None else found

    def _merge(self, new: list[Element]) -> None:
        """A slot with no time is known by its place, so the old slots keep their order."""
        reached = accumulate((int(slot.get("TIME_VALUE", 0)) for slot in self.slots), max)
        timed = [*zip(reached, self.slots, strict=True)]
        timed += [(int(slot.attrib["TIME_VALUE"]), slot) for slot in new]
        self.slots[:] = [slot for _, slot in sorted(timed, key=lambda pair: pair[0])]

    def link(self, recording: Path, old_folder: Path, path: Path) -> None:
        """Link the recording, and keep the other links true from the file's new place."""
        for element in self.header:
            for key in {"RELATIVE_MEDIA_URL", "RELATIVE_LINK_URL"} & element.attrib.keys():
                if old_folder != path.parent:
                    element.set(key, _relative(old_folder / _path(element.attrib[key]), path))
        for media in self.header.findall("MEDIA_DESCRIPTOR"):
            links = _links([media.attrib])
            if recording.name in {PureWindowsPath(link.path).name for link in links}:
                break
        else:
            kind = MIME_TYPES.get(recording.suffix.lower(), "audio/*")
            media = Element("MEDIA_DESCRIPTOR", MIME_TYPE=kind)
            if origin := time_origin(self.links, recording):
                media.set("TIME_ORIGIN", str(round(1000 * origin)))
            _insert(self.header, media)
        media.set("MEDIA_URL", f"file://{_url(str(recording))}")
        media.set("RELATIVE_MEDIA_URL", _relative(recording, path))

    def text(self) -> str:
        ElementTree.indent(self.root, "    ")
        body = ElementTree.tostring(self.root, "unicode").replace("\r", "&#13;")
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{NOT_XML.sub("", body)}\n'


def _links(descriptors: Sequence[Mapping[str, str]]) -> list[Link]:
    """The relative links first, and sound before video."""
    links = [
        Link(_path(media[key]), int(media.get("TIME_ORIGIN") or 0) / 1000)
        for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL")
        for media in descriptors
        if media.get(key)
    ]
    return sorted(links, key=lambda link: not link.path.lower().endswith(".wav"))


def _path(url: str) -> str:
    return unquote(url, errors="surrogateescape").removeprefix("file:").replace("///", "/")


def _url(path: str) -> str:
    """As ELAN writes them, with spaces and letters as they are."""
    return re.sub("[][%#?\0-\x1f\ud800-\udfff]", lambda m: quote(os.fsencode(m[0])), path)


def _relative(file: Path, annotation: Path) -> str:
    relative = _url(os.path.relpath(file, annotation.parent))
    return relative if relative.startswith("../") else f"./{relative}"


def _highest(ids: Iterable[str | None]) -> int:
    return max((int(n) for one in ids for n in re.findall(r"\d+", one or "")), default=0)


def _insert(parent: Element, element: Element, follows: str = "") -> None:
    """After the last of its kind, or else of the kind that it follows in the schema."""
    places = [i for i, child in enumerate(parent, 1) if child.tag in (element.tag, follows)]
    parent.insert(max(places, default=0), element)
