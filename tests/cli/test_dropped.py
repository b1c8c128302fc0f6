"""`inspect dropped`, and the measurements that it, `inspect find` and the report set beside the thresholds."""

import json

import pytest

from support.cli import Workspace
from support.data import shared_data
from support.fates import ADDRESS, audit_of, of_every_fate
from support.mixes import workspace
from support.warc import page, response

RULE_SETS = dict.fromkeys(["gopher_quality", "gopher_repetition", "c4", "fineweb"], True) | {"max_filtered": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return of_every_fate(tmp_path_factory.mktemp("dropped")).build()


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    source = {"format": "jsonl", "paths": str(shared_data("web/jsonl/webtext.valid.jsonl")), "language": "en"}
    config = {"sources": {"web": source}, "clean": RULE_SETS, "shards": {"count": 1}, "outputs": {"audit": {}}}
    return Workspace(tmp_path_factory.mktemp("real"), config | {"part_mb": 0.2}).build()


def fails(rule, value):
    return value is not None and (value < rule["threshold"] if rule["side"] == "min" else value > rule["threshold"])


def test_a_document_comes_with_its_value_and_its_threshold(folder):
    short, masked = folder.ask("inspect", "dropped", "too_short")
    assert (short["text"], short["value"], short["threshold"], short["setting"]) == ("Short.", 6, 50, "clean.min_chars")
    assert (masked["text"], short["title"]) == ("Ask email@example.com", "By email@example.com")
    (fate,) = folder.ask("inspect", "find", short["id"])
    assert (fate["measure"], fate["value"], fate["threshold"]) == ("chars", 6, 50)
    for console in (
        folder.command_line("inspect", *words) for words in (("dropped", "too_short"), ("find", short["id"]))
    ):
        assert "since chars is 6 and clean.min_chars sets the limit at 50" in console and ADDRESS not in console
    assert {(it["value"], it["threshold"]) for it in folder.ask("inspect", "dropped", "score_edu")} == {(0, 1)}
    (near,) = folder.ask("inspect", "dropped", "near_duplicate")
    assert near["copy_of"]["source"] == "web" and near["text"].startswith("web-1-mark")


def test_a_sample_is_seeded_and_lies_within_a_larger_one(folder):
    def ids(*options):
        return {it["id"] for it in folder.ask("inspect", "dropped", "score_edu", *options)}

    assert len(ids("-n", 3)) == 3 and ids("-n", 3) < ids() < ids("-n", 0) == ids("-n", 1000)
    assert ids("--seed", 1) != ids() and len(ids("-n", 0)) == folder.report()["sources"]["web"]["dropped"]["score_edu"]


def test_nothing_blocked_or_removed_is_shown(folder):
    reasons = {reason for source in folder.report()["sources"].values() for reason in source["dropped"]}
    shown = "".join(folder.command_line("inspect", "dropped", reason, "-n", 0, exits=None) for reason in reasons)
    assert "web-2-mark" in shown and shown.count("are never shown") == 2
    assert not [hidden for hidden in ("secret", "blocked.example", "web-3-mark", ADDRESS) if hidden in shown]


def test_a_blocked_page_that_its_reader_dropped_is_not_shown_either(tmp_path):

    (tmp_path / "blocked.txt").write_text("blocked.example\n")
    empty = [response(b"<html></html>", url=f"https://{host}.example/") for host in ("blocked", "empty")]
    (tmp_path / "crawl.warc").write_bytes(b"".join([*empty, response(page().encode())]))
    sources = {"web": {"format": "warc", "paths": "crawl.warc"}}
    clean = {"preset": "none", "url_blocklist": "blocked.txt"}
    folder = Workspace(tmp_path, {"sources": sources, "clean": clean, "shards": {"count": 1}, "outputs": {"audit": {}}})
    ((reason, count),) = folder.build().report()["sources"]["web"]["dropped"].items()
    assert count == 2 and [it["url"] for it in folder.ask("inspect", "dropped", reason)] == ["https://empty.example/"]
    assert [row["domain"] for row in audit_of(folder)[:2]] == [None, "empty.example"]


def test_a_wrong_reason_or_source_names_the_right_ones(folder):
    assert "too_short (2)" in folder.command_line("inspect", "dropped", "short", exits=1)
    assert "too_short (2)" in folder.command_line("inspect", "dropped", "kept", exits=1)
    assert "too_short (" not in folder.command_line("inspect", "dropped", "too_short", "--source", "mirror", exits=1)
    assert "web, mirror" in folder.command_line("inspect", "dropped", "too_short", "--source", "wbe", exits=1)


def test_after_tidy_the_values_stay_and_the_text_is_gone(folder, tmp_path):
    tidied, before = folder.copy_to(tmp_path / "tidied"), folder.ask("inspect", "dropped", "too_short")
    tidied.update()
    tidied.command_line("tidy")
    assert tidied.ask("inspect", "dropped", "too_short") == [it | {"text": None} for it in before]
    assert "has freed the text" in tidied.command_line("inspect", "dropped", "too_short")


def test_a_document_gives_no_orders_to_the_terminal(tmp_path):
    records = [{"text": "\x1b[2J\u202e", "title": "\x1b]0;x\x07", "url": "\x9b1m"}, {"text": "long enough to stay"}]
    settings = {"clean": {"preset": "none", "min_chars": 9}, "shards": {"count": 1, "valid": 0, "test": 0}}
    folder = workspace(tmp_path, {"web": records}, **settings).build()
    for options in ([], ["--json"]):
        assert set(folder.command_line("inspect", "dropped", "too_short", *options)).isdisjoint("\x1b\x07\x9b\u202e")


def test_every_drop_of_real_pages_is_explained_by_a_value_beyond_its_threshold(real):
    rules = {rule["setting"]: rule for rule in real.report()["sources"]["web"]["rules"]}
    explained = set()
    for reason in real.report()["sources"]["web"]["dropped"]:
        for document in real.ask("inspect", "dropped", reason, "-n", 0):
            if "histogram" in (rule := rules.get(document["setting"], {})):
                assert rule["reason"] == reason and fails(rule, document["value"]), json.dumps(document)
                explained.add(reason.partition("_")[0])
    assert explained >= {"gopher", "c4", "too"}


def test_a_rules_counts_are_what_the_audit_gives_and_its_histogram_shows(real):
    rules, rows = real.report()["sources"]["web"]["rules"], audit_of(real)
    for rule in (rule for rule in rules if "histogram" in rule):
        below = sum(
            it["documents"] for it in rule["histogram"] if it["to"] is not None and it["to"] <= rule["threshold"]
        )
        above = sum(it["documents"] for it in rule["histogram"]) - below
        assert rule["failing"] == (below if rule["side"] == "min" else above) >= rule["only"], rule["setting"]
        if rule["reason"] not in ("gopher_word_length", "gopher_stop_words", "too_short"):  # They spare some languages.
            assert rule["failing"] == sum(fails(rule, row[rule["measure"]]) for row in rows), rule["setting"]


def test_without_a_rule_those_that_fail_only_it_come_back(real):
    before = real.report()["sources"]["web"]
    (rule,) = (rule for rule in before["rules"] if rule["setting"] == "clean.gopher_quality.min_words")
    looser = RULE_SETS | {"gopher_quality": {"min_words": 0}}
    config = real.config | {"clean": looser, "output_dir": "looser", "dedup": {"method": "none"}}
    after = Workspace(real.path, config).build().report()["sources"]["web"]
    assert after["kept"] - before["kept"] - before["dropped"].get("duplicate", 0) == rule["only"] > 0


def test_each_bad_record_has_its_own_cause(tmp_path):
    records = [{"text": f"Page {number}."} if number % 5 else {"text": number} for number in range(30)]
    records[10] = {"body": "Elsewhere."}
    folder = workspace(tmp_path, {"web": records}, {"web": {"max_bad_share": 1}}).build()
    for count in (0, 4):
        causes = {it["position"]: it["cause"] for it in folder.ask("inspect", "dropped", "bad_record", "-n", count)}
        assert len(causes) == (count or 6)
        assert all(("no field" if line == 11 else "is not a string") in cause for line, cause in causes.items())
    assert "no field 'text'" in folder.command_line("inspect", "dropped", "bad_record")
