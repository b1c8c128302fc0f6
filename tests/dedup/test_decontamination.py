import gzip
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpusmill.base.errors import UserError
from corpusmill.text.arrays import CHUNK_BYTES
from support.cleaning import Run, random_words

QUESTION = "A miller grinds twelve sacks of barley each day, so how many sacks does he grind in a week?"
WORDS = QUESTION.split()


def checked(folder, texts, files="evals", **dedup):
    dedup["decontaminate"] = str(folder / files)
    return Run(folder / "results", {"web": texts}, clean={"preset": "none"}, dedup=dedup, part_rows=3)


@pytest.fixture
def evals(tmp_path):
    (tmp_path / "evals").mkdir()
    return tmp_path / "evals"


def test_thirteen_shared_words_remove_a_document_and_twelve_do_not(tmp_path, evals):
    chinese = "磨坊主每天磨十二袋大麦，那么他一个星期能磨多少袋？"
    (evals / "sums.txt").write_text(f"{QUESTION}\n{chinese}")
    texts = [" ".join(["See:", *WORDS[2:15], "etc"]).upper(), " ".join(WORDS[2:14]), " ".join(WORDS[14:])]
    run = checked(tmp_path, [*texts, f"请问{chinese[:14]}", f"请问{chinese[:13]}"])
    assert run.verdicts() == ["contaminated", "kept", "kept", "contaminated", "kept"]


def test_every_format_is_read_and_counted_by_file(tmp_path, evals):
    record = {"id": 1, "question": " ".join(WORDS[:8]), "choices": [{"text": " ".join(WORDS[8:])}]}
    (evals / "a.JSONL").write_text(f"\ufeff{json.dumps(record)}\r\n\r\n{json.dumps(record)}")
    (evals / "b.json.gz").write_bytes(gzip.compress(json.dumps([record], indent=2).encode()))
    pq.write_table(pa.Table.from_pylist([record]), evals / "c.parquet")
    (evals / "d.csv").write_text(f'question\n"{QUESTION}"\n', encoding="utf-16")
    (evals / "short.txt").write_text("Too short to match.")
    (evals / ".DS_Store").write_bytes(b"\0\1")
    run = checked(tmp_path, ["other", "more", "text", QUESTION, QUESTION, {"text": QUESTION, "dropped": "redirect"}])
    counts = {"a.JSONL": 2, "b.json.gz": 2, "c.parquet": 2, "d.csv": 2, "short.txt": 0}
    assert run.report("dedup")["dedup"]["contaminated"] == counts
    assert "short.txt has no text of 13 words" in run.project.ledger("eval_ngrams").warnings[0]


def test_a_match_across_the_cut_in_a_long_document(tmp_path, evals):
    (evals / "sums.txt").write_text(" ".join(WORDS[:13]))
    text = ("pad " * CHUNK_BYTES)[: CHUNK_BYTES - 32] + QUESTION
    assert checked(tmp_path, [text]).verdicts() == ["contaminated"]


def test_a_contaminated_document_does_not_remove_its_clean_twin(tmp_path, evals):
    (evals / "sums.txt").write_text(QUESTION)
    page = " ".join(random_words(np.random.default_rng(0), 1000))
    assert checked(tmp_path, [f"{page} {QUESTION}", page], method="near").verdicts() == ["contaminated", "kept"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.jsonl", b'{"q": "x"}\n{"q": ', r"a\.jsonl cannot be read.*line 2"),
        ("a.jsonl.gz", gzip.compress(b"{}", mtime=0)[:-4], r"a\.jsonl\.gz cannot be read"),
        ("a.parquet", b"text", r"a\.parquet cannot be read"),
        ("a.arrow", b"ARROW1\0\0\xff\xff\xff\xff\x10\1\0\0", r"a\.arrow"),
        (".hidden", b"", "matches no file"),
    ],
)
def test_a_bad_evaluation_file_is_named(tmp_path, evals, name, data, message):
    (evals / name).write_bytes(data)
    with pytest.raises(UserError, match=message):
        checked(tmp_path, ["text"])
