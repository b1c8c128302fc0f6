"""Configs that do not mean what they seem to."""

import json
import sys
from contextlib import chdir

import pytest

from corpusmill.clean.surprises import surprises
from corpusmill.config.files import read_file
from corpusmill.config.loading import check_config
from corpusmill.engine.freshness import review
from corpusmill.engine.paths import JobId
from corpusmill.errors import UserError
from corpusmill.pipeline import open_project, project_of_job
from support.cleaning import Run
from support.plain import plain_workspace

SOURCE = "{format: jsonl, paths: [in.jsonl]}"


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "my.yaml").write_text(text)
        return check_config(read_file(tmp_path / "my.yaml"))

    return load


def warnings(shared, own):
    return surprises(check_config({"sources": {"s": {"format": "jsonl", "paths": "a", "clean": own}}, "clean": shared}))


@pytest.mark.parametrize("name", ["no", "on", "Yes", "True", "null", "~", "010", "1.10", "0x1F", "1_000", "+1"])
def test_a_name_that_yaml_would_change_needs_quotes(load, name):
    for text in (f"sources:\n  {name}: {SOURCE}", f"tokenizer:\n  sample_shares: {{{name}: 1}}"):
        with pytest.raises(UserError, match=r"my\.yaml: YAML reads the name .* on line 2 .* Put it in quotes"):
            load(text)


def test_names_stay_as_written(load):
    names = ['"no"', '"010"', "2024", "1.5", "2024-01-01"]
    config = load("sources:\n" + "".join(f"  {name}: {SOURCE}\n" for name in names))
    assert list(config.sources) == [name.strip('"') for name in names]


def test_a_truth_value_from_a_config_that_is_no_file_is_no_name():
    with pytest.raises(UserError, match="Put it in quotes"):
        check_config({"sources": {False: {"format": "jsonl", "paths": "a"}}})


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("gutenberg: {ids: [0100]}", "`sources.s.gutenberg.ids` on line 1 as another number"),
        ("epochs: 1:30", "`sources.s.epochs` on line 1 as another number"),
        ("language: off", "is `off`, which is no language"),
        ("text_field: no", "put it in quotes"),
        ("columns: [on, text]", "put it in quotes"),
    ],
)
def test_a_value_that_yaml_would_change_is_refused(load, setting, message):
    with pytest.raises(UserError, match=message):
        load(f"sources: {{s: {{format: csv, paths: [a], {setting}}}}}")


def test_norwegian_needs_no_quotes(load):
    config = load("sources: {s: {format: text, language: no, gutenberg: {language: no}}}\ntokenizer: {language: no}")
    source = config.sources["s"]
    assert (source.language, source.gutenberg.language, config.tokenizer.language) == ("no", ["no"], "no")


def test_anchors_and_another_workflows_settings_are_left_alone(tmp_path):
    text = f"mode: 0644\non: push\ncorpus: {{seed: 007, sources: {{a: &a {SOURCE}, b: {{<<: *a, epochs: 2}}}}}}"
    (tmp_path / "my.yaml").write_text(text)
    config = check_config(read_file(tmp_path / "my.yaml")["corpus"])
    assert (config.seed, config.sources["b"].format) == (7, "jsonl")


def test_a_numeric_name_has_a_share_of_the_sample(load):
    config = load(f"sources: {{2024: {SOURCE}}}\ntokenizer: {{sample_shares: {{2024: 0.5}}}}")
    assert config.tokenizer.sample_shares == {"2024": 0.5}


@pytest.mark.parametrize(
    ("shared", "own", "expected"),
    [
        ({"filters": "rules:keep"}, {"filters": "rules:other"}, "goes without rules:keep."),
        ({"c4": {"min_sentences": 1}}, {"c4": True}, "goes without its `min_sentences`."),
        ({"min_chars": 5, "c4": True, "repair": "none"}, {"preset": "none"}, "inherits `min_chars`, `c4` from"),
    ],
)
def test_a_source_that_hides_or_inherits_draws_a_warning(shared, own, expected):
    (warning,) = warnings(shared, own)
    assert expected in warning and "`sources.s.clean." in warning
    assert warnings(shared, own | {"inherit": False}) == []


@pytest.mark.parametrize(
    ("shared", "own"),
    [
        ({"url_blocklist": "a.txt", "mask": "email"}, {"url_blocklist": "b.txt", "mask": "ip"}),
        ({"filters": "rules:keep"}, {"filters": []}),
        ({"url_blocklist": "a.txt"}, {"url_blocklist": []}),
        ({"url_blocklist": "a.txt"}, {"min_chars": 5}),
        ({"filters": "rules:keep"}, {"filters": {"function": "rules.keep", "memory_mb": 5}}),
        ({"c4": {"min_sentences": 1}}, {"c4": False}),
        ({"c4": {"min_sentences": 1}}, {"c4": {"min_sentences": 5}}),
        ({"min_chars": 5}, {"preset": "none", "min_chars": 5}),
        ({"preset": "megatron", "min_chars": 0, "c4": False, "max_filtered": 1}, {"preset": "none"}),
    ],
)
def test_a_source_that_says_what_it_means_draws_none(shared, own):
    assert warnings(shared, own) == []


def test_the_preset_none_inherits_unless_told_not_to(tmp_path):
    sources = {"heir": {"clean": {"preset": "none"}}, "own": {"clean": {"preset": "none", "inherit": False}}}
    run = Run(tmp_path, {"heir": ["Hi"], "own": ["Hi"]}, sources=sources, clean={"min_chars": 5})
    assert (run.verdicts("heir"), run.verdicts("own")) == (["too_short"], ["kept"])


def test_the_mirror_of_a_blocked_page_stays_until_it_is_listed(tmp_path):
    pages = [{"text": "A page.", "meta": json.dumps({"url": f"http://{host}.test/y"})} for host in ("bad", "mirror")]
    clean = {"preset": "none", "url_blocklist": str(tmp_path / "blocked.txt")}
    for entries, verdict in (("bad.test", "kept"), ("bad.test\nmirror.test/y", "blocked_url")):
        (tmp_path / "blocked.txt").write_text(entries)
        assert Run(tmp_path / "results", {"web": pages}, clean=clean).verdicts() == ["blocked_url", verdict]


def test_estimate_gives_the_warning(tmp_path):
    folder = plain_workspace(tmp_path, {"clean": {"preset": "none"}}, clean={"min_chars": 5})
    assert "still inherits `min_chars`" in folder.command_line("estimate")


@pytest.mark.slow
def test_the_warning_follows_edits_and_only_the_reports_are_made_again(tmp_path):
    for name in ("shared", "own"):
        (tmp_path / f"{name}.py").write_text("def keep(document):\n    return True\n")
    folder, warning = plain_workspace(tmp_path, {"clean": {"filters": "own:keep"}}), "goes without shared:keep"
    assert warning not in folder.run()
    for shared, warns in (("shared:keep", True), ([], False)):
        folder.config["clean"]["filters"] = shared
        assert (warning in folder.run()) == (warning in (folder.results / "report.html").read_text()) == warns
        assert folder.ran == {"report", "report_html"}


def test_a_filter_asks_for_memory_and_changes_no_key(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "hungry.py").write_text("def keep(document):\n    return True\n")
    folder = plain_workspace(tmp_path, memory_mb=300, clean={"preset": "none", "filters": ["hungry:keep"]}).build()
    requests = []
    for entry in ("hungry:keep", {"function": "hungry:keep", "memory_mb": 3000}):
        folder.config["clean"]["filters"] = [entry]
        with chdir(tmp_path):
            open_project(check_config(folder.config)).freeze()
            project = project_of_job(open_project(check_config(folder.config)).frozen_path)
            assert [job for job, is_current in review(project).items() if not is_current] == [JobId("report_html")]
            requests += [job.request_mb(job.stage.cost.memory_mb(job)) for job in project.jobs("clean")]
    assert requests == [300, 3300]
