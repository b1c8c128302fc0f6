"""`report.json`: the run's ledgers, summed up."""

from collections.abc import Mapping, Sequence
from typing import Any

from corpusmill.base.versions import version_of
from corpusmill.clean.surprises import surprises
from corpusmill.config.public import deciding_settings
from corpusmill.corpus.mix import SPLITS
from corpusmill.engine.accounts import Account
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.project import Project
from corpusmill.engine.records import ancestry, by_stage
from corpusmill.outputs.common.cards import counting_jobs
from corpusmill.outputs.common.declaring import token_figures
from corpusmill.outputs.common.facts import TOKEN_SUFFIXES
from corpusmill.outputs.common.trainer_lines import for_each_phase, uncovered
from corpusmill.report.accounts import ByStage, funnel
from corpusmill.report.quotes import withhold_quotes
from corpusmill.tokenizer.facts import explain_size

FORMAT_VERSION = 1


def build_report(project: Project, jobs: ByStage) -> dict[str, Any]:
    stages = {name: stage for name, stage in project.stages.items() if name in jobs}
    ledgers = {name: [job.ledger for job in jobs[name]] for name in stages}
    used = {library for name in stages for ledger in ledgers[name] for library in ledger.settings.libraries}
    libraries = sorted(used | {"corpusmill", "snakemake"})
    warnings = (text for name in stages for ledger in ledgers[name] for text in ledger.warnings)
    report = {
        "format_version": FORMAT_VERSION,
        "sources": _sources(project, jobs),
        # Without a token output there is nothing to count tokens with.
        "splits": {name: {"documents": 0, "tokens": None} for name in SPLITS},
        "warnings": list(dict.fromkeys([*surprises(project.config), *uncovered(project), *warnings])),
        "stages": {name: _usage(ledgers[name]) for name in stages},
        "versions": {name: version_of(name) for name in libraries},
        "settings": deciding_settings(project.config),
    }
    for name, stage in stages.items():
        addition = dict(stage.report(project, jobs[name]))
        report["warnings"] += addition.pop("warnings", ())
        _merge(report, addition)
    _add_token_shares(report)
    _add_tokens_below_sources(report)
    _add_lines_of_phases(report)
    if "tokenizer" in report:
        files = (file for name in stages for ledger in ledgers[name] for file in ledger.files)
        _settle_size(report, has_token_files=any(file.endswith(TOKEN_SUFFIXES) for file in files))
    withhold_quotes(report, project)
    return report


def figures_for_cards(project: Project) -> dict[str, Any]:
    """The part of the report that is known before the outputs are checked."""
    counting = counting_jobs(project)
    jobs = by_stage(project, ancestry(project, ["survey", *(["measure_tokenizer"] if counting else [])]))
    report = {"sources": _sources(project, jobs)}
    for name, own in jobs.items():
        _merge(report, project.stages[name].report(project, own))
    _merge(report, token_figures(project, counting) if counting else {})
    return report


def _sources(project: Project, jobs: ByStage) -> dict[str, Any]:
    credits = project.config.credits
    return {name: _source(funnel(jobs, name)) | credits.get(name, {}) for name in project.config.sources}


def _source(account: Account) -> dict[str, Any]:
    dropped = sorted(account.dropped.items(), key=lambda entry: (-entry[1].documents, entry[0]))
    return {
        "read": account.read.documents,
        "kept": account.kept.documents,
        "dropped": {reason: tally.documents for reason, tally in dropped},
        "repeated": account.repeated.documents,
        "bytes": {
            "read": account.read.bytes,
            "kept": account.kept.bytes,
            "dropped": {reason: tally.bytes for reason, tally in dropped},
            "repeated": account.repeated.bytes,
        },
    }


def _usage(ledgers: Sequence[Ledger]) -> dict[str, float]:
    hungriest = max(ledgers, key=lambda ledger: ledger.usage.peak_mb)
    slowest = max(ledgers, key=lambda ledger: ledger.usage.seconds)
    return {
        "jobs": len(ledgers),
        "seconds": round(sum(ledger.usage.seconds for ledger in ledgers), 2),
        "cpu_seconds": round(sum(ledger.usage.cpu_seconds for ledger in ledgers), 2),
        "longest_seconds": slowest.usage.seconds,
        "requested_seconds": 60 * slowest.usage.requested_minutes,
        "peak_mb": hungriest.usage.peak_mb,
        "requested_mb": hungriest.usage.requested_mb,
        "written_bytes": sum(ledger.disk_bytes for ledger in ledgers),
    }


def _merge(report: dict[str, Any], addition: Mapping[str, Any]) -> None:
    for key, value in addition.items():
        if isinstance(value, Mapping):
            _merge(report.setdefault(key, {}), value)
        else:
            report[key] = value


def _add_token_shares(report: dict[str, Any]) -> None:
    if training_tokens := report["splits"]["train"]["tokens"]:
        for split in report["splits"].values():
            split["tokens"] = split["tokens"] or 0
        for source in report["sources"].values():
            source["token_share"] = round(source.get("tokens", 0) / training_tokens, 5)


def _add_tokens_below_sources(report: dict[str, Any]) -> None:
    """The outputs count tokens by source, so each count is shared out by what the layout has estimated."""
    per_byte: dict[str, float] = {}
    for phase in report.get("phases", {}).values():
        phase.setdefault("tokens", None)
        for source, counted in phase.pop("tokens_by_source", {}).items():
            draws = {entry: draw for entry, draw in phase["draws"].items() if draw["source"] == source}
            whole = sum(draw["tokens"] or draw["bytes"] for draw in draws.values())
            for entry, draw in draws.items():
                draw["tokens"] = round(counted * (draw["tokens"] or draw["bytes"]) / whole)
                per_byte[entry] = draw["tokens"] / max(1, draw["bytes"])
    for name, subset in report.get("subsets", {}).items():
        source = report["sources"][subset["source"]]
        if "tokens" in source:
            rate = per_byte.get(name) or source["tokens"] / max(1, source["train_bytes"])
            subset["tokens"] = round(subset["train_bytes"] * rate)


def _add_lines_of_phases(report: dict[str, Any]) -> None:
    for output, figures in report.get("outputs", {}).items():
        for phase, lines in zip(
            report.get("phases", {}).values(), for_each_phase(figures.get("usage", ())), strict=False
        ):
            phase.setdefault("usage", {})[output] = lines


def _settle_size(report: dict[str, Any], *, has_token_files: bool) -> None:
    """Replace the size that `measure_tokenizer` foretold from a little text, and without knowing the mix."""
    size, splits = report["tokenizer"]["size"], report["splits"].values()
    text_bytes = sum(split["bytes"] for split in splits)
    counted = sum(split["tokens"] or 0 for split in splits)
    size["tokens"] = counted or _foretold_tokens(report)
    size["text_bytes"] = text_bytes
    id_bytes = size["id_bytes"] if has_token_files or not counted else 0
    figures = size["input_bytes"], text_bytes, size["tokens"], id_bytes
    size["explanation"] = explain_size(*figures, is_counted=bool(counted))
    report["tokenizer"]["bytes_per_token"] = round(text_bytes / max(1, size["tokens"]), 3)


def _foretold_tokens(report: dict[str, Any]) -> int:
    written = {
        name: source["bytes"]["kept"] + source["bytes"]["repeated"] for name, source in report["sources"].items()
    }
    return sum(written[name] * fit["tokens"] // fit["bytes"] for name, fit in report["tokenizer"]["sources"].items())
