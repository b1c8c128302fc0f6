"""`report.html`. It has no script and loads nothing, and its own policy forbids both."""

from corpusmill.html import charts, tables, templates
from corpusmill.html.tables import Report


def render_page(report: Report, settings: str) -> str:
    stages, languages = tables.stages(report), tables.languages(report)
    with charts.styled():
        images = {
            "funnel": charts.shares(tables.funnel(report), "share of the documents read", wide=True),
            "lengths": charts.lengths(tables.lengths(report)),
            "languages": "" if languages.empty else charts.shares(languages, "share of the documents", wide=False),
            "balance": charts.balance(tables.shards(report)),
            "time": charts.usage(stages, ["CPU time"], "seconds, all jobs together"),
            "memory": charts.usage(stages, ["requested MB", "peak MB"], "MB, for the job with the highest peak"),
        }
    frames = {"sources": tables.sources(report), "reasons": tables.reasons(report), "splits": tables.splits(report)}
    frames |= {"stages": stages} | ({"tokenizer": tables.tokenizer(report)} if "tokenizer" in report else {})
    shown = {name: tables.to_html(frame) for name, frame in frames.items() if not frame.empty}
    template = templates(autoescape=True).get_template("report.html.jinja")
    return template.render(report=report, settings=settings, charts=images, tables=shown, figures=tables.figures)
