"""Fills the templates. Everything that they are given is escaped."""

from pathlib import Path
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from radsift.api import excerpts
from radsift.api.access.users import current_user
from radsift.api.web import lesion_views, views
from radsift.search.query import Query

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals |= {"views": views, "excerpts": excerpts, "query": Query(), "uploaded": False}
_TEMPLATES.globals |= {"lesion_views": lesion_views, "user": current_user}
_TEMPLATES.filters["thousands"] = "{:,}".format


def render(template: str, status: int = 200, **context: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(context), status)
