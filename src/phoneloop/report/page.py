"""Puts the page together. To add a section, write its module and its template, and list it here."""

from pathlib import Path

import jinja2

from phoneloop.files import write_text
from phoneloop.report import figures
from phoneloop.report.results import Results, records
from phoneloop.report.sections import (
    calibration,
    data,
    det,
    diversity,
    headline,
    languages,
    ngrams,
    non_native,
    recognizers,
    settings,
    systems,
)

SECTIONS = (
    headline,
    non_native,
    systems,
    languages,
    det,
    calibration,
    diversity,
    ngrams,
    recognizers,
    data,
    settings,
)
TEST_TITLES = {"folds": "Cross-validation", "test": "Test split"}


def write_report(run: Path) -> list[Path]:
    """Write report.html and results/figures/*.pdf from the files in results/, and return them."""
    results = Results(run / "results")
    with figures.style():
        contexts = {module: module.context(results) for module in SECTIONS}
    sections = [
        {"name": module.__name__.rpartition(".")[2], "title": module.TITLE, "context": context}
        for module, context in contexts.items()
        if context
    ]
    templates = _templates()
    for section in sections:
        template = templates.get_template(f"{section['name']}.html")
        section["html"] = template.render(section["context"])
    page = templates.get_template("page.html").render(record=results.record, sections=sections)
    write_text(run / "report.html", page + "\n")
    return [run / "report.html", *results.figures]


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("phoneloop.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters |= {"number": _number, "records": records}
    templates.filters["test_title"] = lambda test: TEST_TITLES.get(test, test)
    return templates


def _number(value: float | None, decimals: int = 0) -> str:
    if value is None:
        return "–"
    return f"{value:z,.{decimals}f}".replace("-", "−").replace("inf", "∞")
