"""The templates of both pages, and their filters."""

from typing import Any

import jinja2

from phoneloop.report.clips import clock

TEST_TITLES = {"folds": "Cross-validation", "test": "Test split"}


def templates(**filters: Any) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("phoneloop.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"number": _number, "clock": clock, "test_title": test_title, **filters}
    return environment


def test_title(test: str) -> str:
    return TEST_TITLES.get(test, test)


def _number(value: float | None, decimals: int = 0) -> str:
    if value is None:
        return "–"
    return f"{value:z,.{decimals}f}".replace("-", "−").replace("inf", "∞")
