"""Jinja2, set up so that users' text stays text in HTML and in Markdown."""

import base64

import jinja2

from vcpe.resources import resource
from vcpe.text import markdown_text


def _svg_address(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def render(template: str, **names: object) -> str:
    is_html = template.endswith(".html.j2")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resource("reports/templates")),
        autoescape=is_html,
        finalize=None if is_html else markdown_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["svg_address"] = _svg_address
    return environment.get_template(template).render(**names)
