"""One look for all figures, and their two outputs. Labels are plain text in both."""

import io
import re
import warnings
from contextlib import AbstractContextManager
from pathlib import Path

import matplotlib
import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from phoneloop.files import atomic
from phoneloop.report.colours import COLOURS, GREY
from phoneloop.report.fonts import fonts_for

STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "font.size": 9,
    "axes.prop_cycle": cycler("color", COLOURS),
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e7eaee",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "legend.fontsize": 8,
}


def style() -> AbstractContextManager[None]:
    return matplotlib.style.context(["default", STYLE])


def plot(xlabel: str, ylabel: str, legend: bool = False) -> tuple[Figure, Axes]:
    """Fixed margins, because a layout engine draws every figure twice."""
    width, height = (5.8 if legend else 4.8), 3.9
    figure = Figure((width, height))
    axes = figure.add_axes((0.7 / width, 0.5 / height, 3.9 / width, 3.3 / height))
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.xaxis.set_label_coords(0.5, -0.085)
    axes.yaxis.set_label_coords(-0.12, 0.5)
    return figure, axes


def inline_svg(figure: Figure, name: str) -> Markup:
    buffer = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": ascii(name)}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(buffer, format="svg", metadata=metadata)
    body = buffer.getvalue().partition("<svg ")[2].partition(">")[2]
    width, height = 72 * figure.get_size_inches()
    body = re.sub(r'<g id="[^"]*"', "<g", body)  # every figure would repeat these ids
    return Markup(f'<svg viewBox="0 0 {width:g} {height:g}" preserveAspectRatio="xMinYMin">{body}')


def save_pdf(figure: Figure, path: Path) -> None:
    """A character that no installed font has is spelt as its code point."""
    texts = figure.findobj(Text)
    families, missing = fonts_for("".join(text.get_text() for text in texts))
    spelt = {ord(character): f"[U+{ord(character):04X}]" for character in missing}
    for text in texts:
        text.set(text=text.get_text().translate(spelt), fontfamily=families)
    with atomic(path) as partial:
        figure.savefig(partial, metadata={"CreationDate": None})
