"""Small annotation files."""

from praatio import textgrid
from pympi import Eaf


def save_textgrid(path, tiers):
    grid = textgrid.Textgrid()
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, 6))
    grid.save(str(path), "long_textgrid", includeBlankSpaces=True)
    return path


def save_eaf(path, media, tiers):
    eaf = Eaf()
    for link in media:
        eaf.add_linked_file(link, relpath=link, mimetype="audio/x-wav")
    for tier, spans in tiers.items():
        eaf.add_tier(tier)
        for start in spans:
            eaf.add_annotation(tier, 1000 * start, 1000 * start + 900, "word")
    path.parent.mkdir(parents=True, exist_ok=True)
    eaf.to_file(str(path))
