"""The audit table, and the report's figures that come from the same rows."""

import random
from collections import Counter

import pyarrow as pa
import pytest

from corpusmill.clean.steps.measures.blocklist import host_of
from corpusmill.fates.origins import domains_of
from support.fates import ADDRESS, assert_audit_agrees, audit_of, of_every_fate
from support.mixes import BPE, beside, pages, workspace, write_records


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    return of_every_fate(tmp_path_factory.mktemp("audited")).build()


def by_url(folder):
    return {row["url"]: row for row in reversed(audit_of(folder))}


def test_its_counts_are_those_of_the_report_and_the_shards(audited):
    assert_audit_agrees(audited)
    reasons = {"too_short", "blocked_url", "score_edu", "duplicate", "near_duplicate", "not_sampled", "removed"}
    assert {row["verdict"] for row in audit_of(audited)} > {"kept", *reasons}
    assert audited.report()["outputs"]["audit"] == {"files": 2, "rows": 160}


def test_a_row_has_the_origin_the_measurements_and_the_scores(audited):
    row, (record,) = by_url(audited)["https://web.example/page/7"], pages("web", 1, start=7)
    assert (row["source"], row["file"], row["domain"]) == ("web", "web.jsonl", "web.example")
    assert (row["chars"], row["edu"], row["score_chars"], row["copies"]) == (len(record["text"]), 2, 2, 1)
    (fate,) = audited.ask("inspect", "find", row["id"])
    assert fate["document"]["position"] == row["position"] and len(fate["shards"]) == max(1, row["times_seen"])
    unread = by_url(audited)["https://web.example/page/0"]
    assert (unread["verdict"], unread["split"], unread["times_seen"], unread["copies"]) == ("score_edu", None, 0, None)


def test_every_copy_names_the_document_that_stayed(audited):
    rows = by_url(audited)
    kept = rows["https://web.example/page/1"]
    copies = rows["https://www.mirror.example/near"], rows["http://MIRROR.example:80/copy-of-near"]
    assert [(it["verdict"], it["domain"]) for it in copies] == [
        ("near_duplicate", "mirror.example"),
        ("duplicate", "mirror.example"),
    ]
    assert {(it["duplicate_of"], it["copies"]) for it in copies} == {(kept["id"], 3)}
    assert (kept["duplicate_of"], kept["copies"]) == (None, 3)
    assert [audited.ask("inspect", "find", it["id"])[0]["copy_of"]["id"] for it in copies] == [kept["id"]] * 2


def test_blocked_and_removed_records_show_only_their_verdict(audited):
    rows = audit_of(audited)
    blank = [row for row in rows if row["id"] is None]
    assert all({name for name, value in row.items() if value is not None} == {"source", "verdict"} for row in blank)
    assert Counter(row["verdict"] for row in blank).keys() >= {"blocked_url", "removed", "duplicate"}
    for hidden in ("blocked.example", "web.example/page/3'", ADDRESS):
        assert hidden not in repr(rows) and hidden not in repr(audited.report()["domains"])
    assert "https://short.example/email@example.com" in by_url(audited)


def test_the_leading_domains_and_the_held_out_data_are_those_of_the_shards(audited):
    documents, report = {it["id"]: it for it in audited.documents()}.values(), audited.report()
    for domain in report["domains"]["leading"]:
        own = [it["text"] for it in documents if f"//{domain['domain']}/" in it["meta"]["url"]]
        assert (domain["documents"], domain["bytes"]) == (len(own), sum(map(len, own)))
    assert (report["domains"]["distinct"], report["domains"]["documents"]) == (2, len(documents))
    for name, source in report["sources"].items():
        for split, size in source["splits"].items():
            own = [it["text"] for it in audited.documents(f"{split}_*") if it["source"] == name]
            assert size == {"documents": len(own), "bytes": sum(map(len, own))}
    assert report["sources"]["web"]["dates"] == ["2024-03-01", "2024-03-28"]


def test_parts_files_and_buckets_change_no_row(audited, monkeypatch):
    monkeypatch.setattr("corpusmill.outputs.audit.table._GROUP_ROWS", 7)
    monkeypatch.setattr("corpusmill.outputs.audit.stages.FILE_ROWS", 50)
    monkeypatch.setattr("corpusmill.fates.domains._BUCKET_DOCUMENTS", 20)
    for module in ("outputs.audit.clusters", "dedup.copies"):
        monkeypatch.setattr(f"corpusmill.{module}.BUCKET_ROWS", 16)
    whole, cut = beside(audited, "whole").build(), beside(audited, "cut", part_mb=0.004).build()
    assert audit_of(cut) == audit_of(audited) and cut.deliverables() == whole.deliverables()
    assert cut.report()["outputs"]["audit"]["files"] == 4 and cut.report()["domains"] == audited.report()["domains"]


def test_phases_have_a_column_each(tmp_path):
    phases = {
        "one": {"budget_tokens": 9000, "weights": {"web": 1}},
        "two": {"budget_tokens": 30000, "weights": {"web": 1}},
    }
    outputs = {"jsonl": {}, "megatron": {}, "audit": {}}
    folder = workspace(tmp_path, {"web": pages("web", 100)}, phases=phases, tokenizer=BPE, outputs=outputs).build()
    assert_audit_agrees(folder)
    for phase in phases:
        column, trained = f"times_seen_{phase}", Counter(it["id"] for it in folder.documents(f"train_{phase}_*"))
        assert {row["id"]: row[column] for row in audit_of(folder) if row[column]} == trained


@pytest.mark.parametrize(
    ("url_field", "fields"),
    [
        ("url", lambda url: {"URL": url, "author": {"url": "https://other.example"}}),
        ("metadata.link", lambda url: {"metadata": {"link": url}, "url": "https://other.example"}),
        ("a.b", lambda url: {"a.b": url}),
    ],
)
def test_the_address_is_found_in_its_field(tmp_path, url_field, fields):
    records = [{"text": "one"}, {"text": "two"} | fields("https://a.example/1"), {"text": "three"} | fields(7)]
    settings = {"clean": {"preset": "none", "url_field": url_field}, "shards": {"count": 1, "valid": 0, "test": 0}}
    folder = workspace(tmp_path, {"web": records}, outputs={"audit": {}}, **settings).build()
    assert [row["domain"] for row in audit_of(folder)] == [None, "a.example", None]


def test_masks_reach_addresses_and_leave_the_domain_right(tmp_path):
    urls = [
        "https://me:pw@site.example/x",
        "https://site.example/?to=jane.doe%40mill.org&x=icon%402x.png",
        "http://8.8.8.8/",
    ]
    records = [{"text": f"Page {number}", "url": url} for number, url in enumerate(urls)]
    settings = {"clean": {"preset": "none", "mask": ["email", "ip"]}, "shards": {"count": 1, "valid": 0, "test": 0}}
    folder = workspace(tmp_path, {"web": records}, outputs={"audit": {}, "jsonl": {}}, **settings).build()
    rows = audit_of(folder)
    assert [row["domain"] for row in rows] == ["site.example", "site.example", "192.0.2.1"]
    assert rows[1]["url"] == "https://site.example/?to=email%40example.com&x=icon%402x.png"
    assert {row["url"] for row in rows} == {it["meta"]["url"] for it in folder.documents()}


def test_domains_are_those_that_subsets_and_block_lists_see():
    rng = random.Random(0)
    starts = ["https://", "http://", "HTTP://", "", "//", " https://", "https://me:pw@", "ftp://"]
    hosts = ["a.example", "www.a.example", "WWW.B.example", "bücher.example", "a.example.", "a.example:80", "10.0.0.1"]
    urls = [rng.choice(starts) + rng.choice(hosts) + rng.choice(["", "/", "/a/b", "?q=/", "#x"]) for _ in range(500)]
    assert domains_of(pa.array(urls)).to_pylist() == list(map(host_of, urls))
    assert domains_of(pa.array([None, "", "no address", "https://", "<b>x</b>.y", "notes.txt"])).null_count == 6


@pytest.mark.slow
def test_it_joins_a_tidied_folder_follows_a_takedown_and_an_extension(tmp_path):
    folder = of_every_fate(tmp_path, outputs={"jsonl": {}}, corpus_dir="pool")
    folder.run()
    folder.save().command_line("tidy")
    folder.config["outputs"]["audit"] = {}
    folder.run()
    assert {job.split("/")[0] for job in folder.ran} == {"audit", "audit_clusters", "verify", "report", "report_html"}
    assert folder.deliverables() == beside(folder, "fresh", corpus_dir=None).build().deliverables()
    assert "Nothing to be done" in folder.run()

    (tmp_path / "list.txt").write_text("https://web.example/page/3\nhttps://web.example/page/1\n")
    folder.run()
    assert_audit_agrees(folder)
    assert "mirror.example/near" not in repr(audit_of(folder))

    write_records(tmp_path / "in/new.jsonl", pages("web", 40, start=100))
    later = beside(folder, "later", extends="results", sources={"new": {"format": "jsonl", "paths": "in/new.jsonl"}})
    later.run()
    assert_audit_agrees(later)
    assert {row["verdict"] for row in audit_of(later)} == {"kept", "already_used"}


@pytest.mark.slow
def test_a_lost_part_is_made_again_where_tidy_has_only_an_older_copy(tmp_path):
    folder = workspace(tmp_path, {"web": pages("web", 30)})
    folder.run()
    folder.save().command_line("tidy")
    folder.config["clean"]["min_words"] = 30
    folder.run()
    next((folder.results / "work/clean/web").glob("*.parquet")).unlink()
    folder.config["outputs"]["audit"] = {}
    folder.run()
    assert folder.deliverables() == beside(folder, "fresh").build().deliverables()
