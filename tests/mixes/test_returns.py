"""Removed text never returns by accident."""

import json
import re
import shutil
from contextlib import chdir

import pytest

from corpusmill.corpus.mix import removals_of
from corpusmill.engine.paths import JobId
from corpusmill.engine.runner import Runner
from corpusmill.errors import UserError
from corpusmill.pipeline import project_of_job
from support.mixes import beside, edited, pages, texts, workspace, write_records
from support.wiki import dump, page

WEB = pages("web", 30, (100, 120))
GONE = WEB[5]
NEAR = {"dedup": {"method": "near", "band_jobs": 1}}


def listed(folder, *entries):
    (folder.path / "list.txt").write_text("".join(f"{entry}\n" for entry in entries))
    folder.config["remove"] = "list.txt"
    return folder


def rewrite(folder, records, name="web"):
    write_records(folder.path / "in" / f"{name}.jsonl", records)


def without(record, records=WEB):
    return [other for other in records if other is not record]


def stop(folder, message):
    """The `text:` lines that the run stops with."""
    with pytest.raises(UserError, match=message) as refusal:
        folder.update()
    return re.findall("^text:[0-9a-f]{32}$", str(refusal.value), re.MULTILINE)


def our_id(folder, record):
    return next(document["id"] for document in folder.documents() if document["text"] == record["text"])


def holds(folder, record=GONE):
    return any(record["text"].split()[0] in text for text in texts(folder))


def files_with(path, record=GONE):
    """Also those that only name it, and those that hold packed text."""
    signs = (record["text"].split()[0].encode(), record["url"].encode())
    files = [file for file in path.rglob("*") if file.is_file() and not file.is_symlink()]
    return [
        file for file in files if file.suffix in (".texts", ".slices") or any(it in file.read_bytes() for it in signs)
    ]


@pytest.fixture
def folder(tmp_path):
    return workspace(tmp_path, {"web": WEB}).build("report_html")


@pytest.mark.slow
@pytest.mark.parametrize("deleted", [WEB[0], GONE], ids=["an earlier line", "its own line"])
@pytest.mark.parametrize("lost", [(), ("work",)], ids=["", "without work"])
def test_an_id_whose_line_shifts_stops_the_run_with_the_lines_that_hold(folder, deleted, lost):
    identity = our_id(folder, GONE)
    listed(folder, identity).update()
    for name in lost:
        shutil.rmtree(folder.results / name)
    rewrite(folder, without(deleted))
    (line,) = stop(folder, f"now names other text.*{identity}")
    assert not holds(folder)
    assert stop(listed(folder, identity, line), "Delete those lines") == [line]

    listed(folder, line).update()
    assert sorted(texts(folder)) == sorted(it["text"] for it in without(GONE, without(deleted)))
    assert not folder.report()["warnings"]
    assert folder.deliverables() == beside(folder, "fresh").build().deliverables()


def test_a_line_holds_through_other_white_space_other_cleaning_and_another_source(folder):
    record = GONE | {"text": f"{GONE['text']}\nWrite to ada@mill.org."}
    rewrite(folder, [record, *WEB[10:]])
    listed(folder, GONE["url"]).update()
    ((line,),) = (group["texts"] for group in folder.report()["remove"]["taken"])
    corpus = {"masked": [record, *WEB[10:]], "spaced": [record | {"text": record["text"].replace(" ", "  ")}]}
    other = workspace(folder.path, corpus, {"masked": {"clean": {"mask": "email"}}}, output_dir="other")
    assert listed(other, line.upper()).build().report()["remove"]["documents"] == 2 and not holds(other)


def test_the_mirror_of_a_purged_page_stops_the_run_however_late_it_comes(folder):
    listed(folder, GONE["url"]).update()
    rewrite(folder, without(GONE))
    folder.update()
    rewrite(folder, [*without(GONE), GONE | {"url": "https://mirror.example/"}])
    lines = stop(folder, "1 document that a takedown has removed would be back")
    listed(folder, GONE["url"], *lines).update()
    assert not holds(folder)


def test_a_near_copy_does_not_return_when_dedup_no_longer_finds_it(tmp_path):
    folder = workspace(tmp_path, {"web": [*WEB, edited(GONE, url="")]}, **NEAR)
    listed(folder, GONE["url"]).update()
    folder.config["dedup"] = {"method": "exact"}
    listed(folder, GONE["url"], *stop(folder, "would be back")).update()
    assert not holds(folder)


def test_documents_come_back_only_on_purpose(folder):
    listed(folder, GONE["url"], WEB[6]["url"]).update()
    del folder.config["remove"]
    stop(folder, "list.txt took documents out of results")
    (folder.path / "other.txt").write_text(GONE["url"])
    folder.config["remove"] = "other.txt"
    stop(folder, "list.txt took documents out of results")

    listed(folder, f"{GONE['url']}  # court order").update()
    assert holds(folder, WEB[6]) and not holds(folder)
    folder.config["remove"] = "./other.txt"
    folder.update()
    folder.config["remove"] = []
    folder.update()
    del folder.config["remove"]
    folder.update()
    assert len(texts(folder)) == len(WEB)


@pytest.mark.parametrize(
    "clean", [{"url_blocklist": "blocked.txt"}, {"scores": {"n": {"field": "n"}}, "keep": {"n": {"min": 1}}}]
)
def test_a_page_that_a_filter_drops_still_takes_its_near_copies(tmp_path, clean):
    records = [record | {"n": int(record is not GONE)} for record in WEB] + [edited(GONE, url="", n=1)]
    (tmp_path / "blocked.txt").write_text(GONE["url"])
    folder = workspace(tmp_path, {"web": records}, clean={"preset": "none"} | clean, **NEAR)
    assert holds(folder.build())
    listed(folder, GONE["url"]).update()
    assert not holds(folder) and len(texts(folder)) == len(WEB) - 1


def test_a_url_is_found_under_any_name_or_the_run_says_what_hides_it(folder):
    rewrite(folder, [{"text": record["text"], "link": record["url"]} for record in WEB])
    listed(folder, GONE["url"]).update()
    assert not holds(folder)
    hiding = beside(folder, "hiding")
    hiding.config["sources"]["web"]["keep_fields"] = []
    stop(hiding, "keep_fields leaves out 'url'")


def test_the_jobs_of_a_run_see_the_list_as_it_was_at_its_start(folder):
    listed(folder, GONE["url"]).update("layout")
    with chdir(folder.path):
        frozen = next(iter(sorted(folder.project.paths.configs.iterdir(), key=lambda file: -file.stat().st_mtime)))
        for job in project_of_job(frozen).jobs("lookup"):
            Runner(project_of_job(frozen)).run(job.id)
        listed(folder, "a-first-entry", GONE["url"], WEB[6]["url"])
        Runner(project_of_job(frozen)).make(JobId("remove"))
        assert removals_of(project_of_job(frozen)).entries == 1
    folder.update()
    assert folder.report()["remove"]["unmatched"] == ["a-first-entry"] and not holds(folder, WEB[6])


@pytest.mark.parametrize(
    ("entry", "taken"),
    [
        ("1  # court order", ["Old Mill"]),
        ("https://en.wikipedia.org/wiki/Old_Mill", ["Old Mill"]),
        ("https://en.m.wikipedia.org/wiki/old%20Mill?wprov=sfla1#History\t# by mail", ["Old Mill"]),
        ("en.wikipedia.org/w/index.php?title=Old+Mill&oldid=5", ["Old Mill"]),
        ("https://en.m.wikipedia.org/wiki?curid=2", ["Why?/Not"]),
        ("https://en.wikipedia.org/wiki/Why%3F/Not", ["Why?/Not"]),
        ("https://de.wikipedia.org/wiki/Old_Mill", []),
        ("https://en.wikipedia.org/wiki/The_mill", []),
    ],
)
def test_entries_as_people_write_them(tmp_path, entry, taken):
    titles = ["Old Mill", "Why?/Not", "Weir"]
    articles = [page(title, f"All about {title} there is.", number=number) for number, title in enumerate(titles, 1)]
    (tmp_path / "wiki.xml").write_bytes(dump(*articles, page("The mill", "#REDIRECT [[Old Mill]]", number=4)))
    folder = workspace(tmp_path, {}, shards={"count": 1, "valid": 0, "test": 0})
    folder.config["sources"] = {"wiki": {"format": "wikipedia", "paths": "wiki.xml"}}
    left = [document["meta"]["title"] for document in listed(folder, entry).build().documents()]
    assert sorted(left + taken) == sorted(titles) and folder.report()["remove"]["unmatched_count"] == (not taken)


class TestInAChain:
    @pytest.fixture
    def chain(self, tmp_path):
        """`next` has a near copy of a page of `base`."""
        base = workspace(tmp_path, {"web": WEB}, output_dir="base", **NEAR).build("report_html")
        rewrite(base, [edited(GONE, url="https://mirror.example/"), *pages("new", 20)], "new")
        later = beside(base, "next", extends="base", sources={"new": {"format": "jsonl", "paths": "in/new.jsonl"}})
        assert not holds(later.build("report_html"))
        return base, later

    @pytest.mark.slow
    @pytest.mark.parametrize("tidied", [False, True])
    def test_a_mirror_stays_out_and_the_folder_that_holds_the_page_is_named(self, chain, tidied):
        base, later = chain
        before = later.deliverables()
        if tidied:
            base.save().command_line("tidy")
        listed(later, GONE["url"]).update()
        (warning,) = later.report()["warnings"]
        assert warning.startswith("1 document to remove is in base") and not later.report()["remove"]["unmatched"]
        listed(base, GONE["url"]).update()
        later.update()
        assert later.deliverables() == before and not later.report()["warnings"] and not holds(base)

    def test_a_mirror_stays_out_without_a_list_of_its_folder(self, chain):
        base, later = chain
        listed(base, GONE["url"]).update()
        later.update()
        assert not holds(later)
        later.config["dedup"]["ngram"] = 4
        stop(later, "set `dedup.ngram` to 5")

    @pytest.mark.slow
    def test_a_mirror_stays_out_after_the_purge(self, chain):
        base, later = chain
        for folder in chain:
            listed(folder, GONE["url"]).update()
        rewrite(base, without(GONE))
        base.update()
        listed(later, GONE["url"], *stop(later, "would be back")).update()
        assert not holds(later)

    def test_a_listed_mirror_names_the_folder_with_the_original(self, chain):
        _, later = chain
        listed(later, "https://mirror.example/").update()
        (warning,) = later.report()["warnings"]
        assert warning.startswith("1 document to remove has a copy in base")

    @pytest.mark.slow
    def test_text_that_a_later_folder_removed_does_not_return_through_an_earlier_one(self, chain):
        base, later = chain
        (record,) = pages("new", 1)
        listed(later, record["url"]).update()
        rewrite(base, [*WEB, record | {"url": ""}])
        base.update()
        lines = stop(later, "base, which this folder extends, holds copies of 1 text")
        for folder in chain:
            listed(folder, record["url"], *lines).update()
        assert not holds(base, record) and not any("to remove" in it for it in later.report()["warnings"])

    @pytest.mark.slow
    def test_what_an_earlier_folder_removed_and_never_drew_does_not_enter_a_later_one(self, tmp_path):
        base = workspace(
            tmp_path, {"web": WEB[10:], "unused": WEB[:10]}, {"unused": {"epochs": 0, "valid": 0}}, output_dir="base"
        )
        listed(base, GONE["url"]).update()
        rewrite(base, [record | {"url": ""} for record in WEB], "new")
        later = beside(base, "next", extends="base", sources={"new": {"format": "jsonl", "paths": "in/new.jsonl"}})
        del later.config["remove"]
        assert len(stop(later, "a takedown has removed from base")) == 1
        listed(later, GONE["url"]).update()
        assert len(texts(later)) == 9 and not holds(later)
        later.config["remove"] = []
        later.update()
        assert holds(later)


class TestThePurge:
    def pooled(self, path):
        return workspace(path, {"web": WEB[3:8]}, corpus_dir="pool", shards={"count": 1, "valid": 0, "test": 0})

    @pytest.mark.slow
    def test_of_the_manual_leaves_no_trace(self, tmp_path):
        first = self.pooled(tmp_path)
        folders = [first, beside(first, "second", seed=1)]
        for folder in folders:
            folder.update()
            listed(folder, GONE["url"]).update()
        lines = re.findall("text:[0-9a-f]{32}", json.dumps(first.report()["remove"]))
        assert files_with(tmp_path / "pool") and files_with(first.results)
        rewrite(first, without(GONE, WEB[3:8]))
        for folder in folders:
            listed(folder, *lines).update()
        for folder in folders:
            folder.save().command_line("tidy")
        assert not files_with(tmp_path)

    def test_frees_what_a_deleted_folder_left_in_the_pool(self, tmp_path):
        first = self.pooled(tmp_path).build("report_html")
        rewrite(first, WEB[10:15])
        second = beside(first, "second").build("report_html")
        (entry, *_) = (tmp_path / "pool/extract/web").glob("[!.]*")
        shutil.copytree(entry, entry.with_name(f".{entry.name}.killed"))
        second.command_line("tidy")
        assert files_with(tmp_path / "pool") and first.save().ask("inspect", "find", GONE["id"])
        shutil.rmtree(first.results)
        assert "concatenate" in second.save().command_line("tidy")
        assert not files_with(tmp_path / "pool") and second.ask("status")[0]["state"] == "finished"

    def test_takes_in_a_folder_that_is_only_cleaned(self, tmp_path):
        folder = self.pooled(tmp_path)
        folder.update("concatenate/web")
        rewrite(folder, WEB[10:15])
        folder.update("concatenate/web")
        folder.command_line("tidy", "--keep", "clean")
        assert files_with(tmp_path / "pool")
        folder.command_line("tidy")
        assert not files_with(tmp_path / "pool") and not files_with(folder.results)
        folder.update()
        assert len(texts(folder)) == 5
