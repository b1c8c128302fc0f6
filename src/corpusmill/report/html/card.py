"""Dataset cards. `report.md` says what went in, how it was made, and how to check a copy."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import yaml

from corpusmill.config import Config
from corpusmill.outputs.common.cards import languages_of
from corpusmill.outputs.common.hub_card import card_header, card_template
from corpusmill.reading.facts import PlannedFile

if TYPE_CHECKING:
    from corpusmill.report.html.frames import Report

#: Of each source. A card with every Gutenberg book on it could not be read.
FILES_SHOWN = 200
#: As in `enwiki-20261101-pages-articles.xml.bz2` and `enwiki-2026-11-01-p10p1141529.xml.bz2`.
_DUMP_DATE = re.compile(r"wik[a-z]*-(20\d\d)-?(\d\d)-?(\d\d)\b")
_ORIGIN = ("wiki", "date", "dataset", "revision", "commit", "crawl")


def render_card(
    config: Config, report: "Report", inputs: Mapping[str, Iterable[PlannedFile]], manifest_sha256: str, settings: str
) -> str:
    sources = config.sources
    downloads = {name: report["sources"][name].get("download", {}) for name in sources}
    meta_fields = (output["meta_fields"] for output in report["outputs"].values() if "meta_fields" in output)
    return card_template("report/html/templates/report.md.jinja").render(
        header=yaml.safe_dump(card_header(languages_of(config))),
        report=report,
        inputs={name: _inputs(source.format, inputs[name], downloads[name]) for name, source in sources.items()},
        meta_fields=next(meta_fields, {}),
        manifest_sha256=manifest_sha256,
        settings=settings,
    )


def _inputs(format: str, planned: Iterable[PlannedFile], download: "Report") -> dict[str, Any]:
    urls = {file["name"]: file["url"] for file in download.get("files", ())}
    shown: list[PlannedFile] = []
    count, dates = 0, set()
    for count, file in enumerate(planned, 1):
        name = urls.get(file.name, file.name)
        if count <= FILES_SHOWN:
            shown.append(PlannedFile(name, file.size, file.sha256))
        if found := _DUMP_DATE.search(name):
            dates.add("-".join(found.groups()))
    facts = {"format": format} | {key: download[key] for key in _ORIGIN if key in download}
    if dumped := facts.pop("date", ", ".join(sorted(dates))):
        facts["dump date"] = dumped
    if download.get("failed"):
        facts["failed downloads"] = download["failed"]
    return {"facts": facts, "files": shown, "count": count}
