import shutil

import pytest

from corpusmill.cli.differences import differences
from corpusmill.config.loading import check_config
from support.cli import Workspace, corpusmill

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
        ({"tokenizer": {"load": "x"}}, {"tokenizer.load": [None, "x"]}),
        ({"tokenizer": {"sample_shares": {"web": 1}}}, {"tokenizer.sample_shares": [{}, {"web": 1}]}),
        ({"outputs": {"megatron": {"merge": True}}}, {"outputs.megatron.merge": [False, True]}),
        ({"outputs": {"jsonl": {}}}, {"outputs": [["megatron"], ["jsonl"]]}),
        ({"sources": {"a.b": WEB, "web": WEB}}, {"sources": [["web"], ["a.b", "web"]]}),
    ],
)
def test_a_difference_is_named_once(settings, expected):
    assert differences([config_with(), config_with(**settings)]) == expected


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
    for name, workspace in (("a", built), ("b", other)):
        (tmp_path / name).mkdir()
        for file in ("report.json", "report.md"):
            shutil.copy(workspace.results / file, tmp_path / name)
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
    (folders.path / "b" / file).unlink()
    if content:
        (folders.path / "b" / file).write_text(content)
    assert message in folders.command_line("compare", "a", "b", exits=1)


def test_one_folder_is_not_enough(tmp_path):
    assert "two or more" in corpusmill(tmp_path, "compare", ".", exits=2).output
