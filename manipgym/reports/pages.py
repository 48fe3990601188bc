"""Filling the templates. Every value is escaped."""

from typing import Any

import jinja2

from manipgym._util.statistics import estimate_text, rank_text

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("manipgym.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"estimate": estimate_text, "rank": rank_text}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
