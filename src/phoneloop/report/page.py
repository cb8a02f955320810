"""Puts the page together. To add a section, write its module and its template, and list it here."""

from pathlib import Path

from phoneloop.files import write_text
from phoneloop.report import figures
from phoneloop.report.results import Results, records
from phoneloop.report.sections import (
    calibration,
    data,
    det,
    diversity,
    embedding,
    headline,
    languages,
    learning_curve,
    next_steps,
    ngrams,
    non_native,
    recognizers,
    settings,
    suspects,
    systems,
)
from phoneloop.report.templating import templates

FINDINGS = (suspects, learning_curve, embedding)
APPENDIX = (ngrams, recognizers, data, settings)
# Someone who trains a model has questions about their data. An experiment compares systems.
TRAINING = (headline, languages, *FINDINGS, next_steps, systems, calibration, det, *APPENDIX)
EXPERIMENT = (
    *(headline, non_native, systems, languages, det, calibration, diversity),
    *(*FINDINGS, *APPENDIX),
)


def write_report(run: Path, home: Path | None = None) -> list[Path]:
    """Write report.html and results/figures/*.pdf from the files in results/, and return them.

    `home` is where these files will be moved to, if anywhere.
    """
    results = Results(run / "results", home or run)
    modules = EXPERIMENT if results.is_experiment else TRAINING
    with figures.style():
        contexts = {module: module.context(results) for module in modules}
    environment, sections = templates(records=records), []
    environment.globals["is_experiment"] = results.is_experiment
    for module, context in contexts.items():
        if context:
            name = module.__name__.rpartition(".")[2]
            html = environment.get_template(f"{name}.html").render(context)
            sections.append({"name": name, "title": module.TITLE, "html": html})
    page = environment.get_template("page.html").render(record=results.record, sections=sections)
    write_text(run / "report.html", page + "\n")
    return [run / "report.html", *results.figures]
