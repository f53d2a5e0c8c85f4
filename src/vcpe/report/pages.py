"""report.html and report.md."""

import base64
import re

import jinja2

from vcpe.analysis.summary import Summary
from vcpe.report import charts, details, tables, wording
from vcpe.resources import resource
from vcpe.store.folder import Run


def _markdown_text(value: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#!])", r"\\\1", str(value))


def _svg_address(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def _render(template: str, run: Run, summary: Summary, **more: object) -> str:
    is_html = template.endswith(".html.j2")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resource("templates")),
        autoescape=is_html,
        finalize=None if is_html else _markdown_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["svg_address"] = _svg_address
    return environment.get_template(template).render(
        run=run,
        summary=summary,
        tables=tables,
        details=details,
        floor=wording.floor_text(summary),
        headlines=wording.headlines(summary),
        **more,
    )


def html_page(run: Run, summary: Summary) -> str:
    profiles = [profile.name for profile in run.record.campaign.profiles]
    drawn = charts.draw_charts(summary, profiles)
    return _render("report.html.j2", run, summary, charts=drawn, legend=charts.legend(profiles))


def markdown_page(run: Run, summary: Summary) -> str:
    return _render("report.md.j2", run, summary)
