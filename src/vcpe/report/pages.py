"""report.html and report.md."""

from vcpe.analysis.findings import study
from vcpe.report import (
    causes,
    charts,
    checks,
    costs,
    curves,
    details,
    drawing,
    explanations,
    hosts,
    ratios,
    sla,
    sweep_charts,
    sweeps,
    tables,
    timelines,
    verdicts,
)
from vcpe.report.contents import Report
from vcpe.report.rendering import render
from vcpe.report.wording import floor_text


def page(kind: str, report: Report, **more: object) -> str:
    campaign = report.run.record.campaign
    return render(
        f"{report.template}.{kind}.j2",
        report=report,
        run=report.run,
        summary=report.summary,
        reference=campaign.profiles[0].name,
        study=study(),
        floor=floor_text(report.summary),
        causes=causes,
        checks=checks,
        judged=sla.judged_checks(campaign, report.summary),
        tables=tables,
        details=details,
        explanations=explanations,
        hosts=hosts,
        costs=costs,
        sweeps=sweeps,
        verdicts=verdicts,
        **report.names,
        **more,
    )


def html_page(report: Report) -> str:
    run, summary, campaign = report.run, report.summary, report.run.record.campaign
    colours = drawing.colours([profile.name for profile in campaign.profiles])
    with drawing.styled():
        drawn = charts.draw_cells(summary, colours) | {
            "percentiles": curves.draw_percentiles(run, summary, colours),
            "timeline": curves.draw_timeline(run, colours),
            "soaks": curves.draw_soaks(run, colours),
            "late": timelines.draw_worst(report.explained),
            "sweeps": sweep_charts.draw_latencies(summary.sweeps),
            "swept_cpus": sweep_charts.draw_cpus(summary.sweeps),
        }
    tints = sweep_charts.curve_colours(summary.sweeps)
    plots = {"plot": ratios.headline_ratios(campaign, summary), "rankings": ratios.knob_rankings(summary)}
    return page(
        "html", report, charts=drawn, colours=colours, sweep_colours=tints, cause_colours=timelines.COLOURS, **plots
    )
