import json
import shutil
from types import NoneType
from typing import Annotated, Literal, get_args, get_origin

import pytest

from corpusmill.base.settings import Section, annotations_of
from corpusmill.cli import leaks
from corpusmill.cli.compare import compare_folders
from corpusmill.cli.differences import differences
from corpusmill.config import Config
from corpusmill.config.loading import check_config
from support.cli import Workspace, corpusmill
from support.mixes import beside, pages, texts, workspace

WEB = {"format": "jsonl", "paths": ["web"]}


def config_with(web=None, **settings):
    return check_config({"sources": {"web": WEB | (web or {})}} | settings)


@pytest.mark.parametrize(
    "spelled_out",
    [
        {"seed": 0, "shards": {"count": 8}, "dedup": {}, "outputs": {"megatron": {"merge": False}}},
        {"clean": {"preset": "default", "min_chars": 200, "repair": "safe", "c4": False, "max_filtered": 0.5}},
        {"tokenizer": {"train": "bpe", "vocab_size": 32000, "lowercase": False}},
        {"web": {"paths": "web", "text_field": "text", "epochs": 1, "valid": 0.005, "dedup": {"method": "exact"}}},
        {"web": {"clean": {"min_chars": 200, "inherit": True}, "language_filter": True}},
    ],
)
def test_a_default_that_is_spelled_out_is_no_difference(spelled_out):
    assert differences([config_with(), config_with(**spelled_out)]) == {}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"clean": {"min_chars": 50}}, {"clean.min_chars": [200, 50]}),
        ({"clean": {"preset": "none"}}, {"clean.preset": ["default", "none"]}),
        ({"clean": {"c4": True}}, {"clean.c4.enabled": [None, True]}),
        ({"web": {"clean": {"min_chars": 5}}}, {"sources.web.clean.min_chars": [200, 5]}),
        ({"web": {"hub": {"dataset": "a/b"}}}, {"sources.web.hub.dataset": [None, "a/b"]}),
        ({"clean": {"scores": {"edu": {"field": "edu"}}}}, {"clean.scores.edu.field": [None, "edu"]}),
        ({"tokenizer": {"load": "x"}}, {"tokenizer.load": [None, "x"]}),
        ({"tokenizer": {"sample_shares": {"web": 1}}}, {"tokenizer.sample_shares": [{}, {"web": 1}]}),
        ({"outputs": {"megatron": {"merge": True}}}, {"outputs.megatron.merge": [False, True]}),
        ({"outputs": {"jsonl": {}}}, {"outputs": [["megatron"], ["jsonl"]]}),
        ({"sources": {"a.b": WEB, "web": WEB}}, {"sources": [["web"], ["a.b", "web"]]}),
    ],
)
def test_a_difference_is_named_once(settings, expected):
    assert differences([config_with(), config_with(**settings)]) == expected


def test_a_languages_script_is_a_difference_and_its_spelling_is_none():
    plain, spelt, scripted = (config_with({"language": code}) for code in ("hi", ["HI-in", "hin"], "hi-deva"))
    assert differences([plain, spelt]) == {}
    assert differences([plain, scripted]) == {"sources.web.language": [["hi"], ["hi_Deva"]]}


def examples_of(annotation):
    """Values of this type. For a section, there is one for each example of each of its settings."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return list(arguments)
    if origin is Annotated:
        return examples_of(arguments[0])
    if origin is list:
        return [[value] for value in examples_of(arguments[0])]
    if origin is dict:
        return [{"web": value} for value in examples_of(arguments[1])]
    if origin:
        return [value for choice in arguments for value in examples_of(choice)]
    if isinstance(annotation, type) and issubclass(annotation, Section):
        types = annotations_of(annotation)
        return [{name: value} for name in annotation.model_fields for value in examples_of(types[name])]
    return {NoneType: [], bool: [True, False], int: [7], float: [0.25]}.get(annotation, ["en"])


@pytest.mark.slow
def test_folders_that_differ_in_any_setting_can_be_compared(tmp_path):
    built = workspace(tmp_path, {"web": pages("web", 5)}).build().results

    def folder_with(name, settings):
        (tmp_path / name).mkdir(exist_ok=True)
        sources = {"sources": {"web": WEB | settings.get("sources", {}).get("web", {})}}
        report = json.loads((built / "report.json").read_text()) | {"settings": settings | sources}
        (tmp_path / name / "report.json").write_text(json.dumps(report))
        return tmp_path / name

    plain, named = folder_with("plain", {}), set()
    for example in examples_of(Config):
        found = compare_folders([plain, folder_with("changed", example)])
        assert all(setting in "\n".join(found.lines()) for setting in json.loads(json.dumps(found.settings)))
        named.update(found.settings)
    assert {"clean.keep.web.min", "sources.web.clean.scores.web.field", "outputs"} <= named and len(named) > 200


@pytest.fixture
def rivals(tmp_path):
    """Two mixes from one pool that hold out 20 documents each, among those that their `keep` leaves."""
    records = [record | {"edu": number % 4} for number, record in enumerate(pages("web", 120))]
    clean = {"preset": "none", "scores": {"edu": {"field": "edu"}}, "max_filtered": 1}
    loose = workspace(tmp_path, {"web": records}, {"web": {"valid_documents": 20}}, clean=clean, corpus_dir="pool")
    strict = beside(loose, "strict", clean=clean | {"keep": {"edu": {"min": 2}}})
    return loose.build("report_html"), strict.build("report_html")


def leaked(holder, trainer):
    return sorted(set(texts(holder, "valid_*")) & set(texts(trainer, "train_*")))


def counted(folder, *names):
    return folder.ask("compare", *names)[0]["held_out_in_training"]


def test_it_counts_what_one_folder_holds_out_and_another_trains_on(rivals, monkeypatch):
    loose, strict = rivals
    expected = [[0, 0], [len(leaked(strict, loose)), 0]]
    assert counted(loose, "results", "strict") == expected and expected[1][0] > 3
    text = loose.command_line("compare", "results", "strict")
    assert "clean.keep.edu.min" in text and "of strict are no fair test of a model trained on results," in text
    for name in ("results", "strict"):
        loose.command_line("tidy", "-o", name)
    monkeypatch.setattr(leaks, "_BATCH", 3)
    monkeypatch.setattr("corpusmill.corpus.index.CHUNK_ROWS", 16)
    assert counted(loose, "results", "strict") == expected


def test_a_removed_or_undrawn_document_is_not_counted(rivals):
    loose, strict = rivals
    first, *rest = leaked(strict, loose)
    (loose.path / "gone.txt").write_text(next(it["id"] for it in loose.documents() if it["text"] == first))
    beside(loose, "removed", remove="gone.txt").build("report_html")
    half = beside(loose, "half", sources={"web": loose.config["sources"]["web"] | {"epochs": 0.5}}).build("report_html")
    assert counted(loose, "strict", "removed", "half")[0] == [0, len(rest), len(leaked(strict, half))]


def test_a_folder_without_its_records_gets_no_count(rivals):
    loose, _ = rivals
    shutil.rmtree(loose.path / "strict/work")
    assert counted(loose, "results", "strict") == [[0, None], [None, None]]
    assert "strict lacks the records under work/" in loose.command_line("compare", "results", "strict")


@pytest.fixture(scope="module")
def other(tmp_path_factory):
    """No tokenizer, other sources, and settings that hold a secret and a terminal's escape code."""
    workspace = Workspace.example(tmp_path_factory.mktemp("other"), outputs={"jsonl": {}}, tokenizer={})
    sources = workspace.config["sources"]
    sources["tales"] = sources.pop("books") | {"storage_options": {"secret": "hunter2"}}
    sources["web"] |= {"exclude": ["\x1b[2J\n```\n" + "x" * 40], "clean": {"min_chars": 0}}
    return workspace.build("report_html")


@pytest.fixture
def folders(built, other, tmp_path):
    """Copies of the reports alone."""
    for name, folder in (("a", built), ("b", other)):
        (tmp_path / name).mkdir()
        for file in ("report.json", "report.md"):
            shutil.copy(folder.results / file, tmp_path / name)
    return Workspace(tmp_path, {})


def test_the_figures_are_those_of_the_reports(folders, built, other):
    (found,) = folders.ask("compare", "a", "b", built.results)
    first, second = built.report(), other.report()
    assert found["settings"]["sources.wiki.epochs"] == [2, 1, 2]
    assert found["bytes_per_token"][:2] == [first["tokenizer"]["bytes_per_token"], None]
    assert found["tokens"]["train"][:2] == [first["splits"]["train"]["tokens"], None]
    assert found["sources"]["wiki"]["tokens"][:2] == [first["sources"]["wiki"]["tokens"], None]
    assert found["sources"]["tales"]["epochs"] == [None, second["sources"]["tales"]["epochs"], None]
    assert found["sources"]["web"]["dropped"]["too_short"][:2] == [first["sources"]["web"]["dropped"]["too_short"], 0]


def test_the_text_has_no_secret_and_gives_no_orders_to_the_terminal(folders, built):
    text = folders.command_line("compare", "a", "b")
    rows = [line.split() for line in text.splitlines()]
    assert ["wiki", f"{built.report()['sources']['wiki']['tokens']:,}", "-"] in rows
    assert ["b", '["\\u001b[2J\\n```\\n' + "x" * 40 + '"]'] in rows
    assert "hunter2" not in text + folders.command_line("compare", "a", "b", "--json")


def test_without_any_tokenizer_there_are_no_token_figures(folders, other):
    text = folders.command_line("compare", "b", other.results)
    assert text.startswith("The settings are the same.") and "epochs" in text and "training tokens" not in text


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("report.json", None, "b is no finished output folder: it has no report.json"),
        ("report.md", None, "b is no finished output folder: it has no report.md"),
        ("report.json", '{"format_version": 1, "sour', "b/report.json is not as"),
        ("report.json", "[]", "b/report.json is not as"),
        ("report.json", '{"format_version": 2}', "from a later version"),
        ("report.md", "# My notes", "b/report.md is not as"),
    ],
)
def test_an_unfinished_or_damaged_folder_is_refused(folders, file, content, message):
    if file == "report.md":  # Up to ledger format 4, the settings are there alone.
        report = folders.path / "b/report.json"
        report.write_text(report.read_text().replace('"settings":', '"unknown":'))
    (folders.path / "b" / file).unlink()
    if content:
        (folders.path / "b" / file).write_text(content)
    assert message in folders.command_line("compare", "a", "b", exits=1)


def test_one_folder_is_not_enough(tmp_path):
    assert "two or more" in corpusmill(tmp_path, "compare", ".", exits=2).output
