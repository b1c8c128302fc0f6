"""A guard that is on works or stops the run, and a preset loses no source by itself."""

import json

import pytest

from corpusmill.api import Results
from corpusmill.errors import UserError
from support.mixes import pages, texts, workspace

WEB = pages("web", 10)
SENTENCES = [f"Sentence number {number} tells of the mill by the weir." for number in range(2500)]


def blocking(path, records, source=None, **clean):
    (path / "blocked.txt").write_text("web.example/page/3\n")
    return workspace(
        path, {"web": records}, {"web": source or {}}, clean={"preset": "none", "url_blocklist": "blocked.txt"} | clean
    )


def renamed(records, field="link", spell=str):
    return [{"text": record["text"], field: spell(record["url"])} for record in records]


@pytest.mark.parametrize(
    ("records", "field"),
    [
        (renamed(WEB), "link"),
        (renamed(WEB[4:], "URL"), "URL"),
        (renamed(WEB, "page", lambda url: {"uri": url}), "page.uri"),
        (renamed(WEB, "site", lambda url: url.removeprefix("https://")), "site"),
        (renamed(WEB[:4]) + WEB[4:], "link"),
    ],
    ids=["link", "none blocked yet", "nested", "no scheme", "some records"],
)
def test_addresses_under_another_name_stop_the_run(tmp_path, records, field):
    with pytest.raises(UserError, match=f"`clean: {{url_field: {field}}}`"):
        blocking(tmp_path, records).build()


def test_the_named_field_is_then_used_and_a_source_without_addresses_passes(tmp_path):
    folder = blocking(tmp_path, renamed(WEB), {"clean": {"url_field": "link"}})
    (tmp_path / "book.txt").write_text("A book.")
    folder.config["sources"]["books"] = {"format": "text", "paths": "book.txt"}
    assert len(texts(folder.build())) == len(WEB) and WEB[3]["text"] not in texts(folder)
    assert not any("block" in warning for warning in folder.report()["warnings"])


def test_keep_fields_cannot_hide_the_addresses(tmp_path):
    with pytest.raises(UserError, match="keep_fields leaves out 'url'"):
        blocking(tmp_path, WEB, {"keep_fields": ["id"]}).build()


@pytest.mark.parametrize(
    ("own", "blocked", "masked"),
    [
        ({"url_blocklist": "own.txt", "mask": "ip"}, [3, 4], "email@example.com 192.0.2.1"),
        ({"url_blocklist": [], "mask": []}, [], "ada@mill.org 8.8.8.8"),
        ({"url_blocklist": "own.txt", "mask": "ip", "inherit": False, "preset": "none"}, [4], "ada@mill.org 192.0.2.1"),
    ],
)
def test_a_sources_guards_add_to_the_top_level_ones_unless_it_opts_out(tmp_path, own, blocked, masked):
    (tmp_path / "own.txt").write_text("web.example/page/4")
    records = [record | {"text": f"{number} ada@mill.org 8.8.8.8"} for number, record in enumerate(WEB)]
    folder = blocking(tmp_path, records, {"clean": own}, mask="email").build()
    assert sorted(texts(folder)) == [f"{number} {masked}" for number in range(10) if number not in blocked]


def test_a_top_level_guard_that_comes_later_is_a_change(tmp_path):
    folder = workspace(
        tmp_path, {"web": [{"text": "ada@mill.org"}]}, {"web": {"clean": {"mask": "ip"}}}, shards={"count": 1}
    )
    folder.build("report_html").config["clean"]["mask"] = "email"
    stages = folder.save().ask("status", "--configfile", "config/config.yaml", exits=3)[0]["stages"]
    assert {stage["name"]: stage["done"] for stage in stages}["clean"] == 0


def test_mask_covers_meta_in_every_output(tmp_path):
    fields = {
        "title": "From ada@mill.org",
        "to": ["x", {"bo@mill.org": 'Hi,\nbo@mill.org\t"é"'}],
        "n": 1.5,
        "at": "8.8.8.8",
    }
    outputs = {"jsonl": {}, "parquet": {}, "wikiextractor": {}}
    records = [record | fields for record in WEB]
    folder = workspace(tmp_path, {"web": records}, clean={"preset": "none", "mask": "email"}, outputs=outputs).build(
        "report_html"
    )
    expected = json.loads(
        json.dumps(fields).replace("ada@mill.org", "email@example.com").replace("bo@mill.org", "email@example.com")
    )
    assert all(document["meta"].items() >= expected.items() for document in folder.documents())
    for name in ("work", "jsonl"):
        assert all(it.meta["to"] == expected["to"] for it in Results(folder.results).shard("train_00000").documents())
        (folder.results / name).rename(tmp_path / name)
    assert not [file for file in folder.results.rglob("*") if file.is_file() and b"@mill.org" in file.read_bytes()]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("count", "clean", "stops"),
    [(2500, {}, True), (1000, {}, False), (2500, {"min_chars": 60}, False), (2500, {"max_filtered": 1}, False)],
)
def test_the_presets_minimum_does_not_take_a_third_of_a_source_unasked(tmp_path, count, clean, stops):
    paragraphs = [" ".join(SENTENCES[start : start + 10]) for start in range(0, count, 10)]
    folder = workspace(tmp_path, {}, clean=clean)
    (tmp_path / "in.txt").write_text("\n".join(paragraphs + SENTENCES[: count * 2 // 3]))
    folder.config["sources"] = {"text": {"format": "lines", "paths": "in.txt"}}
    if stops:
        with pytest.raises(UserError, match=r"drops 39% .* `format: documents`.* `min_chars`"):
            folder.build()
    else:
        assert len(texts(folder.build())) == len(paragraphs)
