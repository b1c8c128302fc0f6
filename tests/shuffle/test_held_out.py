"""What is held out stays held out, unless a setting says otherwise."""

import json
import re
import shutil
from random import Random

import pytest

from corpusmill.engine.paths import JobId
from corpusmill.errors import UserError
from corpusmill.shuffle import held_out
from corpusmill.tokenizer.sample import read_sample
from support.cli import Workspace
from support.mixes import beside
from support.project import flip_a_bit, write_jsonl

TEXTS = [f"Document  {number} of the cafÃ©" for number in range(200)]


def write_records(path, numbers):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps({"text": TEXTS[number], "key": number}) + "\n" for number in numbers))


@pytest.fixture
def folder(tmp_path):
    workspace = Workspace.tiny(tmp_path, shards={"count": 1, "valid": 0.1, "test": 0.1})
    workspace.config["sources"]["s"]["paths"] = ["x"]
    write_records(tmp_path / "x/a.jsonl", range(200))
    return workspace


def splits(folder):
    """Run again, and return each document's split by its number."""
    folder.update("report")
    return {it["meta"]["key"]: split for split in ("train", "valid", "test") for it in folder.documents(f"{split}_*")}


def moved(before, after):
    return sum(before[key] != "train" == split for key, split in after.items() if key in before)


def add_a_namesake(folder):
    write_jsonl(folder.path / "y/a.jsonl", [])
    folder.config["sources"]["s"]["paths"].append("y")


def delete_the_first_line(folder):
    write_records(folder.path / "x/a.jsonl", range(1, 200))


def rename_the_source(folder):
    folder.config["sources"] = {"other": folder.config["sources"]["s"]}


def repair_the_text(folder):
    folder.config["clean"]["repair"] = "safe"


def warnings(folder):
    return [warning for warning in folder.report()["warnings"] if "held" in warning]


@pytest.mark.parametrize("change", [add_a_namesake, delete_the_first_line, rename_the_source, repair_the_text])
def test_by_default_no_document_moves(folder, change):
    before = splits(folder)
    change(folder)
    assert splits(folder).items() <= before.items() and not warnings(folder)
    assert 10 < list(before.values()).count("valid") < 30


@pytest.mark.parametrize("change", [add_a_namesake, delete_the_first_line, rename_the_source])
def test_split_by_id_counts_those_that_move_into_train(folder, change, monkeypatch):
    folder.config["shards"]["split_by"] = "id"
    monkeypatch.setattr(held_out, "_BATCH", 7)
    before = splits(folder)
    change(folder)
    count = moved(before, splits(folder))
    (warning,) = warnings(folder)
    assert count > 10 and warning.startswith(f"{count} documents") and "`shards.split_by: id`" in warning


def test_the_warning_names_a_setting_that_moved_them(folder):
    before = splits(folder)
    folder.config["seed"] = 1
    count = moved(before, splits(folder))
    assert warnings(folder) == [
        f"{count} documents of s that an earlier run held out are now in train. That follows from the change of `seed`."
    ]


def test_new_documents_push_none_out_of_a_count_and_the_run_names_the_count_that_keeps_them(folder):
    folder.config["sources"]["s"]["valid_documents"] = 20
    write_records(folder.path / "x/a.jsonl", range(100))
    before = splits(folder)
    write_records(folder.path / "x/b.jsonl", range(100, 200))
    with pytest.raises(UserError, match=r"would move into train.*raise `sources.s.valid_documents` to \d+") as refusal:
        splits(folder)
    folder.config["sources"]["s"]["valid_documents"] = int(re.search(r"` to (\d+)", str(refusal.value))[1])
    assert before.items() <= splits(folder).items() and not warnings(folder)


def test_a_held_out_text_is_remembered_while_it_is_away_and_is_trained_on_only_if_the_config_says_so(folder):
    held = [key for key, split in splits(folder).items() if split != "train"]
    write_records(folder.path / "x/a.jsonl", sorted(set(range(200)) - set(held)))
    splits(folder)
    (folder.path / "x/b.jsonl").write_text(
        "".join(json.dumps({"text": f"{TEXTS[key]}\n", "key": key}) + "\n" for key in held)
    )
    with pytest.raises(UserError, match=r"copies of them that fall into train.*keep_held_out: false"):
        splits(folder)
    folder.config["shards"]["keep_held_out"] = False
    count = moved(dict.fromkeys(held, "valid"), splits(folder))
    (warning,) = warnings(folder)
    assert warning.startswith(f"{count} documents") and "`shards.keep_held_out: false`" in warning


def test_what_an_extended_folder_once_held_out_is_not_trained_on(folder):
    splits(folder)
    write_records(folder.path / "x/a.jsonl", range(100))
    splits(folder)
    write_records(folder.path / "y/a.jsonl", range(200))
    later = beside(folder, "later", extends="results", seed=1, sources={"s": {"format": "jsonl", "paths": "y"}})
    with pytest.raises(UserError, match="that results has held out would move into train here"):
        later.update()


@pytest.mark.slow
def test_a_folder_that_was_split_by_id_stops_at_its_next_change_until_the_config_says_so(folder):
    folder.config["shards"]["split_by"] = "id"
    before = folder.build("report_html").deliverables()
    del folder.config["shards"]["split_by"]
    assert "Nothing to be done" in folder.run()
    delete_the_first_line(folder)
    for _ in ("with its records", "without them"):
        console = folder.run(fails=True)
        assert "`split_by: text`" in console and "`split_by: id`" in console and folder.deliverables() == before
        shutil.rmtree(folder.results / "work", ignore_errors=True)


def test_a_text_that_was_in_train_all_along_has_not_moved(folder):
    folder.config["dedup"], folder.config["shards"]["split_by"] = {"method": "none"}, "id"
    write_records(folder.path / "x/a.jsonl", [*range(100), *range(100)])
    splits(folder)
    folder.config["shards"]["count"] = 2
    splits(folder)
    assert not warnings(folder)


def test_a_damaged_record_of_them_is_named_and_replaced(folder):
    splits(folder)
    flip_a_bit(folder.project.paths.file("layout", "held_out"), Random(0))
    folder.config["shards"]["count"] = 2
    splits(folder)
    assert "held_out.hashes is damaged" in warnings(folder)[0]
    folder.config["shards"]["count"] = 3
    splits(folder)
    assert not warnings(folder)


def test_the_tokenizer_learns_nothing_from_text_that_is_held_out_by_text(folder):
    trained = [TEXTS[key] for key, split in splits(folder).items() if split == "train"]
    assert sorted(read_sample(folder.build("sample").project.paths.file("sample"))) == sorted(trained)


def ids(folder):
    return {document["meta"]["key"]: document["id"] for document in folder.documents()}


def test_with_id_field_ids_survive_edits_moves_and_another_format(folder):
    folder.config["sources"]["s"]["id_field"], folder.config["shards"]["split_by"] = "key", "id"
    before, ids_before = splits(folder), ids(folder)
    (folder.path / "b.csv").write_text("text,Key\n" + "".join(f"Edited {key},{key}\n" for key in range(199, 0, -1)))
    folder.config["sources"]["s"] |= {"format": "csv", "paths": ["b.csv"]}
    for job in folder.finished():
        folder.project.paths.ledger(JobId.parse(job)).unlink()
    after = {int(it["meta"]["Key"]): it["id"] for it in folder.build().documents()}
    assert len(after) == 199 and after.items() <= ids_before.items()
    assert {int(it["meta"]["Key"]) for it in folder.documents("test_*")} == {
        key for key in after if before[key] == "test"
    }


@pytest.mark.parametrize("part_mb", [256, 0.0002])
def test_a_missing_id_falls_back_on_the_place_and_a_repeated_one_is_dropped(tmp_path, part_mb):
    folder = Workspace.tiny(tmp_path, part_mb=part_mb, clean={"preset": "none", "min_chars": 3})
    folder.config["sources"]["s"] |= {"id_field": "about.id", "keep_fields": []}
    values = [("No", 1), ("first", 1), ("second", 1.0), ("third", "1"), ("blank", ""), ("null", None), ("other", 2)]
    lines = [json.dumps({"text": text, "about": {"id": value}}) for text, value in values]
    (tmp_path / "in.jsonl").write_text("\n".join([*lines, '{"text": "absent"}']))
    documents, report = folder.build().documents(), folder.report()
    assert sorted(it["text"] for it in documents) == ["absent", "blank", "first", "null", "other"]
    assert len({it["id"] for it in documents}) == 5
    assert report["sources"]["s"]["dropped"] == {"repeated_id": 2, "too_short": 1}
    assert report["sources"]["s"]["counts"]["ids"] == {"missing": 3}
    assert sum("'about.id'" in warning for warning in report["warnings"]) == 2


def test_an_id_field_that_no_document_has_is_refused(folder):
    folder.config["sources"]["s"]["id_field"] = "kye"
    with pytest.raises(UserError, match="no document has a value in the field 'kye'"):
        folder.build()
