"""The rules say what their jobs do: the files that they read and write, and their settings."""

import copy
import csv
import re
import subprocess
from contextlib import chdir, suppress
from typing import Literal, get_args, get_origin

import pytest
from pydantic import BaseModel

from corpusmill.base.settings import Section
from corpusmill.base.validation import model_of
from corpusmill.config.loading import check_config
from corpusmill.download.settings import DownloadSettings
from corpusmill.engine.paths import JobId, is_work_file
from corpusmill.engine.records import stored_ledgers
from corpusmill.errors import UserError
from corpusmill.pipeline import STAGES, open_project
from corpusmill.reading.settings import ReadSettings, WikiSettings
from corpusmill.shuffle.settings import HeldOutSettings
from support.cli import Workspace
from support.data import ROOT

TEXT = "\n".join(file.read_text() for file in sorted((ROOT / "rules").glob("*.smk")))
RULES = dict(re.findall(r"^ *(?:rule|checkpoint) (\w+):\n((?: {4}.*\n)+)", TEXT, re.MULTILINE))
#: Their number or their presence depends on the text, so a listing or another of the job's files stands for them.
#: A release's parts have no `.texts`, and are finished without.
UNDECLARED = re.compile(
    r"work/(split/|plan/|tokenizer/|held_out)|\.(duplicates|(bad|matched)\.jsonl|texts)$|/wiki_(?!00)|/sources/.+/"
    r"|^bert_splits/|/meta\.pkl$"
)


def test_every_stage_has_a_rule_and_a_script_of_its_name():
    for name, stage in STAGES.items():
        assert (ROOT / "scripts" / stage.script_name).is_file()
        for piece in ("rerun_if_stale", "memory", "minutes", "command"):
            assert f'mill.{piece}("{name}")' in RULES[name]
    assert all(re.match(r' +""".{10,}"""\n', body) for body in RULES.values())


@pytest.mark.slow
def test_rules_declare_what_their_jobs_write_and_an_input_from_each_job_that_they_need(every_stage):
    command = every_stage.command("--detailed-summary")
    listed = subprocess.run(command, cwd=every_stage.path, capture_output=True, text=True, check=True).stdout
    rows = {
        row["output_file"].removeprefix("results/"): row
        for row in csv.DictReader(listed.splitlines(), dialect="excel-tab")
    }
    project, outputs = every_stage.project, {}
    ledgers = stored_ledgers(project.paths)
    for job, ledger in ledgers.items():
        listing = STAGES[job.stage].listing(project, job)
        written = {*ledger.files, *([project.paths.name_of(listing)] if listing else [])}
        assert all(map(UNDECLARED.search, written - rows.keys())), job
        outputs[str(job)] = written & rows.keys()
        for name in outputs[str(job)]:
            assert rows[name]["rule"] == job.stage
            assert every_stage.path / rows[name]["log-file(s)"] == STAGES[job.stage].log(project, job)
    assert set().union(*outputs.values()) == rows.keys()
    assert {job.stage for job in ledgers} == STAGES.keys() - {
        "download",
        "scan",
        "check",
        "fetch_gpt2",
        "regroup",
        "load_tokenizer",
        # tests/reading/wiki runs these.
        "find_templates",
        "templates",
        # tests/outputs runs this.
        "bert_card",
        # tests/clean runs these.
        "hash_lines",
        "common_lines",
        "fetch_model",
        "score",
        # tests/mixes runs these.
        "minhash_earlier",
        "count_tokens",
        "lookup",
        "remove",
    }

    for job, ledger in ledgers.items():
        inputs = {name.removeprefix("results/") for name in rows[min(outputs[str(job)])]["input-file(s)"].split(",")}
        for need in ledger.needs:
            # `verify` reads no work file, and `tidy` may have freed them.
            if job.stage != "verify" or not all(map(is_work_file, outputs[need])):
                assert inputs & outputs[need], (job, need)


def other_values(annotation):
    """Values of a setting's type, of which some differ from any that it has."""
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    if get_origin(annotation) is list:
        return [[value] for value in other_values(get_args(annotation)[0])]
    known = {bool: [True, False], int: [9, 700], float: [0.25, 0.99, 7.0], str: ["de", "example/books/ferry.txt"]}
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [{}]
    return known.get(annotation) or [value for inner in get_args(annotation) for value in other_values(inner)]


def changed_configs(config, section, place=()):
    """For each setting that can be changed alone: its place, and the config with another value there."""
    for name, field in model_of(type(section)).model_fields.items():
        value = getattr(section, name)
        if name == "sources":
            yield from changed_configs(config, value["web"], ("sources", "web"))
        elif isinstance(value, Section):
            yield from changed_configs(config, value, (*place, name))
        for other in [] if name == "sources" or isinstance(value, Section) else other_values(field.annotation):
            changed = inner = copy.deepcopy(config)
            for key in place:
                inner = inner.setdefault(key, {})
            inner[name] = other
            with suppress(UserError):
                yield (*place, name), check_config(changed)


def named_by(rule):
    names = re.findall(r'"([\w.]+)"', "".join(re.findall(r" settings=mill.settings\((.*?)\)", RULES[rule], re.DOTALL)))
    of_source = "".join(re.findall(r"mill.source_settings\((.*?)\)", RULES[rule], re.DOTALL))
    sections = [
        it for it in (DownloadSettings, HeldOutSettings, ReadSettings, WikiSettings) if it.__name__ in of_source
    ]
    fields = [*re.findall(r'"(\w+)"', of_source), *(name for it in sections for name in it.model_fields)]
    return [tuple(name.split(".")) for name in names] + [("sources", "web", name) for name in fields]


@pytest.fixture(scope="module")
def affected(tmp_path_factory):
    """For each setting, the stages whose key it changes."""
    workspace = Workspace.with_every_stage(tmp_path_factory.mktemp("settings")).build("verify")
    found = {}
    with chdir(workspace.path):
        project = open_project(check_config(workspace.config))
        jobs = {job.stage: job for job in stored_ledgers(project.paths)} | {"download": JobId("download", ("web",))}
        keys = {name: STAGES[name].settings(project, job) for name, job in jobs.items()}
        for place, config in changed_configs(workspace.config, project.config):
            changed = open_project(config)
            for name, job in jobs.items():
                with suppress(UserError, FileNotFoundError):
                    if STAGES[name].settings(changed, job) != keys[name]:
                        found.setdefault(place, set()).add(name)
    return found


def test_rules_name_every_setting_that_reruns_them(affected):
    assert len(affected) > 70
    unnamed = [
        (".".join(place), rule)
        for place, rules in affected.items()
        for rule in rules
        if not any(place[: len(name)] == name for name in named_by(rule))
    ]
    assert not unnamed


def test_no_setting_of_a_mix_or_an_output_reaches_the_corpus(affected):
    reaching = {place for place, stages in affected.items() if not stages.isdisjoint(CORPUS_STAGES)}
    assert {place[0] for place in reaching} == {"sources", "clean", "part_mb"}
    assert {place[-1] for place in reaching}.isdisjoint({"epochs", "weight", "valid", "test_documents", "method"})
