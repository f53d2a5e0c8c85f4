"""report.html and report.md."""

from vcpe.analysis.findings import study
from vcpe.analysis.summary import Summary
from vcpe.report import (
    charts,
    checks,
    curves,
    details,
    drawing,
    explanations,
    hosts,
    ratios,
    sla,
    tables,
    verdicts,
    wording,
)
from vcpe.report.rendering import render
from vcpe.store.folder import Run
from vcpe.wan.studies import load_study
from vcpe.wan.tables import every_table


def _render(template: str, run: Run, summary: Summary, **more: object) -> str:
    campaign = run.record.campaign
    return render(
        template,
        run=run,
        summary=summary,
        reference=campaign.profiles[0].name,
        study=load_study(campaign.wan.study) if campaign.wan and campaign.wan.study else study(),
        wan=every_table(campaign.wan, summary.wan) if campaign.wan and summary.wan else None,
        floor=wording.floor_text(summary),
        first_screen=verdicts.first_screen(run, summary),
        checks=checks,
        judged=sla.judged_checks(campaign, summary),
        tables=tables,
        details=details,
        explanations=explanations,
        hosts=hosts,
        verdicts=verdicts,
        **more,
    )


def draw_charts(run: Run, summary: Summary, colours: dict[str, str]) -> dict[str, list[drawing.Chart]]:
    with drawing.styled():
        return charts.draw_cells(summary, colours) | {
            "percentiles": curves.draw_percentiles(run, summary, colours),
            "timeline": curves.draw_timeline(run, colours),
            "soaks": curves.draw_soaks(run, colours),
        }


def html_page(run: Run, summary: Summary) -> str:
    campaign = run.record.campaign
    colours = drawing.colours([profile.name for profile in campaign.profiles])
    plots = {"plot": ratios.headline_ratios(campaign, summary), "rankings": ratios.knob_rankings(summary)}
    return _render("report.html.j2", run, summary, charts=draw_charts(run, summary, colours), colours=colours, **plots)


def markdown_page(run: Run, summary: Summary) -> str:
    return _render("report.md.j2", run, summary)
