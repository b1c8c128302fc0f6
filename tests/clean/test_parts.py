from contextlib import chdir

import pytest

from corpusmill.corpus import blocks
from corpusmill.corpus.parts import read_measured, read_part, texts_file
from corpusmill.engine.freshness import Freshness
from corpusmill.engine.paths import JobId
from corpusmill.reading import rows
from corpusmill.reading.planned import parts_of
from support.cli import Workspace
from support.project import write_jsonl

BROKEN, MENDED = "cafÃ©\r\n", "café\n"


def cleaned(tmp_path, texts):
    folder = Workspace.tiny(tmp_path, clean={"preset": "none", "repair": "safe"})
    folder.config["sources"]["s"]["paths"] = ["data"]
    for number, text in enumerate(texts):
        write_jsonl(tmp_path / f"data/{number:02}.jsonl", [text])
    folder.build("concatenate/s")
    (job,) = folder.project.jobs("clean")
    return job.file()


@pytest.mark.parametrize("broken", [(), (0,), (3, 4, 5), (1, 7, 11), range(12)], ids=str)
def test_a_part_reads_as_cleaned_whichever_of_its_texts_changed(tmp_path, monkeypatch, broken):
    monkeypatch.setattr(rows, "_BATCH_ROWS", 3)
    monkeypatch.setattr(blocks, "BATCH_BYTES", 20)
    part = cleaned(tmp_path, [f"{number} {BROKEN if number in broken else MENDED}" for number in range(12)])
    assert [text for batch in read_part(part) for text in batch["text"].to_pylist()] == [
        f"{number} {MENDED}" for number in range(12)
    ]
    measured = [row for batch in read_measured(part, ["file"]) for row in batch.to_pylist()]
    assert [(row["file"], row["chars"]) for row in measured] == [
        (f"{n:02}.jsonl", len(f"{n} {MENDED}")) for n in range(12)
    ]
    assert (texts_file(part).stat().st_size > 8 + 24 * len(list(read_part(part)))) == bool(broken)


def test_words_are_counted_once_min_words_asks_for_them(tmp_path):
    def is_clean_current(folder):
        with chdir(folder.path):
            return Freshness(folder.project).is_current(JobId("clean", ("s", *parts_of(folder.project, "s"))))

    without = Workspace.tiny(tmp_path / "without").build("report_html")
    without.config["clean"] |= {"min_chars": 3}
    assert is_clean_current(without)
    without.config["clean"] |= {"min_words": 2}
    assert not is_clean_current(without)

    counted = Workspace.tiny(tmp_path / "counted", clean={"preset": "none", "min_words": 2}).build("report_html")
    for limit in (3, 0):
        counted.config["clean"]["min_words"] = limit
        assert is_clean_current(counted)
