from random import Random

import numpy as np
import pyarrow as pa
import pytest

from corpusmill.base.text.hashing import text_hashes, wording_hashes
from corpusmill.corpus.spill import Groups
from corpusmill.dedup import removals
from support.cleaning import PROSE, Run
from support.mixes import pages, workspace

UNFILTERED = {"preset": "none"}


def test_the_earliest_copy_stays_across_sources(tmp_path):
    documents = {"wiki": ["a", "b", "a"], "none": [], "web": ["c", "b", "a", "a"]}
    run = Run(tmp_path, documents, clean=UNFILTERED, part_rows=2)
    assert run.verdicts("wiki") == ["kept", "kept", "duplicate"]
    assert run.verdicts("web") == ["kept", "duplicate", "duplicate", "duplicate"]
    assert [run.gave_way_to("web", row) for row in range(4)] == [None, ("wiki", 1), ("wiki", 0), ("wiki", 0)]
    assert run.gave_way_to("none", 0) is None
    clusters = run.report("dedup")["dedup"]["clusters"]
    assert [(it["documents"], it["first"]["text"], it["copy"]["source"]) for it in clusters] == [
        (4, "a", "wiki"),
        (2, "b", "web"),
    ]


def test_texts_that_differ_in_a_number_are_not_copies(tmp_path):
    texts = ["Köyün nüfusu 1250 kişidir.", "Köyün nüfusu 87 kişidir."]
    assert Run(tmp_path, {"web": texts}, clean=UNFILTERED).verdicts() == ["kept", "kept"]


def test_copies_are_compared_after_repair(tmp_path):
    assert Run(tmp_path, {"web": [f"{PROSE} Ã§ay\r\n", f"{PROSE} çay\n"]}).verdicts() == ["kept", "duplicate"]


def test_a_rejected_document_does_not_remove_its_twin(tmp_path):
    run = Run(tmp_path, {"de": [PROSE], "web": [PROSE]}, sources={"de": {"language": "de"}})
    assert run.verdicts("de") + run.verdicts("web") == ["other_language", "kept"]
    assert run.project.ledger("dedup").accounts["de"].read.documents == 0


def test_method_none_keeps_copies(tmp_path):
    assert Run(tmp_path, {"web": [PROSE] * 2}, dedup={"method": "none"}).verdicts() == ["kept", "kept"]


def test_spilling_gives_the_verdicts_of_a_plain_set(tmp_path, monkeypatch):
    monkeypatch.setattr(removals, "BUCKET_ROWS", 256)
    texts = [str(number) for number in np.random.default_rng(0).zipf(1.2, 3000)]
    run = Run(tmp_path, {"web": texts}, clean=UNFILTERED, part_rows=700, buffer_bytes=4000)
    assert run.verdicts() == ["kept" if texts.index(text) == row else "duplicate" for row, text in enumerate(texts)]
    assert run.report("dedup")["dedup"]["clusters"][0]["documents"] == texts.count("1")


@pytest.mark.parametrize("budget", [500, 10**6])
def test_groups_give_the_first_and_the_previous_row(tmp_path, budget):
    keys = np.random.default_rng(0).integers(6, size=(600, 2), dtype=np.uint64)
    groups = Groups(tmp_path / "keys", len(keys), budget)
    for rows in np.split(np.arange(600), 10):
        groups.add(keys[rows], rows)
    earlier = {row: np.flatnonzero((keys[:row] == keys[row]).all(axis=1)) for row in range(600)}
    found = sorted(triple for arrays in groups.repeats() for triple in zip(*arrays, strict=True))
    assert found == [(row, rows[0], rows[-1]) for row, rows in earlier.items() if len(rows)]


def test_articles_as_jsonl_and_again_as_text_files_are_one_corpus(tmp_path):
    records = pages("web", 100)
    folder = workspace(tmp_path, {"web": records})
    (tmp_path / "files").mkdir()
    for record in records:
        (tmp_path / "files" / f"{record['id']}.txt").write_bytes(
            record["text"].replace(" ", "\r\n", 3).encode() + b"\n"
        )
    folder.config["sources"]["files"] = {"format": "text", "paths": "files"}
    assert folder.build().report()["sources"]["files"]["dropped"] == {"duplicate": 100}


@pytest.mark.parametrize("length", [0, 1, 2, 5, 40, 300_000])
def test_wording_is_the_text_with_single_spaces_at_any_length(length):
    random = Random(length)
    texts = [
        "".join(random.choices("ab \n\t\xa0\u3000あ’\u2003\x85é\u2028", k=length))
        for _ in range(3 + 1000 // (1 + length))
    ]
    texts.append(f"{' ' * 2 * length}a{' ' * 2 * length}b")
    plain = pa.array([" ".join(text.split()) for text in texts])
    assert wording_hashes(pa.array(texts)) == text_hashes(plain)


def test_where_a_word_ends_is_no_white_space(tmp_path):
    assert Run(tmp_path, {"web": ["1 23", "12 3", " 12\n3"]}, clean={"preset": "none"}).verdicts() == [
        "kept",
        "kept",
        "duplicate",
    ]
