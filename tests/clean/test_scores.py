import json
import math
import random
from dataclasses import asdict

import fasttext
import pyarrow.parquet as pq
import pytest

from corpusmill.api import Results
from corpusmill.clean.facts import ScoreFacts
from corpusmill.config.loading import check_config
from corpusmill.errors import UserError
from support import users
from support.cleaning import Run, extracted
from support.cli import built_afresh
from support.mixes import pages, workspace

LENGTH = {"function": "support.users:length"}


def run_on(folder, texts, score, keep=None, clean=None, **settings):
    clean = {"preset": "none", "scores": {"s": score}, "keep": {"s": keep} if keep else None} | (clean or {})
    return Run(folder, {"web": texts}, clean=clean, **settings)


def starred(*values):
    return [{"text": f"text {at:04}", "meta": json.dumps({"m": {"stars": value}})} for at, value in enumerate(values)]


def summary(run):
    return run.report("concatenate", "web")["sources"]["web"]["scores"]["s"]


def test_a_field_is_kept_within_its_bounds(tmp_path):
    run = run_on(tmp_path, starred(1, 2, " 3.5", 4, 5, None, "many", "nan"), {"field": "m.stars"}, {"min": 2, "max": 4})
    assert run.verdicts() == ["score_s", "kept", "kept", "kept", *["score_s"] * 4]
    found = summary(run)
    assert (found["documents"], found["missing"], found["passed"]) == (8, 3, 3)
    assert sum(each["documents"] for each in found["histogram"]) == 5
    assert (found["histogram"][0]["from"], found["histogram"][-1]["to"]) == (1, 5)
    assert [sample["score"] for sample in found["samples"]["passed"]][2:] == [3.5]
    assert sorted(sample["score"] for sample in found["samples"]["failed"]) == [1, 5]
    assert run.project.ledger("concatenate", "web").warnings == [
        "sources.web, score s: there is none for 3 documents, which `keep` drops."
    ]


def test_without_a_rule_nothing_is_dropped(tmp_path):
    run = run_on(tmp_path, starred(7, 7, None), {"field": "m.stars"})
    assert run.verdicts() == ["kept"] * 3 and list(summary(run)["samples"]) == ["lowest", "highest"]


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.001, 0.1, 0.5, 1])
@pytest.mark.parametrize("values", [[-1e300, -2.5, -0.0, 0, 1e-300, 3], None], ids=["ties", "floats"])
def test_top_takes_the_best_share_of_the_bytes_that_pass_the_filters(tmp_path, share, values):
    rng = random.Random(0)
    scores = [rng.choice(values) if values else rng.gauss() for _ in range(300)]
    documents = [it | {"text": it["text"] + "x" * rng.randrange(50)} for it in starred(*scores)]
    ids = [int.from_bytes(it[:8], "little") for it in extracted("web", documents)["id"].to_pylist()]
    sizes = {at: len(it["text"]) for at, it in enumerate(documents) if len(it["text"]) >= 20}
    expected, missing = set(), math.ceil(share * sum(sizes.values()))
    for at in sorted(sizes, key=lambda at: (-scores[at], ids[at])):
        if missing > 0:
            expected.add(at)
            missing -= sizes[at]
    run = run_on(tmp_path, documents, {"field": "m.stars"}, {"top": share}, {"min_chars": 20}, part_rows=70)
    assert {at for at, verdict in enumerate(run.verdicts()) if verdict == "kept"} == expected
    assert summary(run)["thresholds"] == {"top": min(scores[at] for at in expected)}
    assert not run.project.ledger("concatenate", "web").warnings


def test_a_function_gets_batches_by_length_without_what_filters_dropped(tmp_path):
    users.CALLS.clear()
    texts = ["x" * 9, "x", "x" * 3, {"text": "x" * 8, "dropped": "redirect"}, "x" * 7, "x" * 4, "x" * 5]
    run = run_on(tmp_path, texts, LENGTH | {"batch_size": 2}, {"min": 5}, {"min_chars": 2})
    assert users.CALLS == [[3, 4], [5, 7], [9]]
    assert run.verdicts() == ["kept", "too_short", "score_s", "redirect", "kept", "score_s", "kept"]


@pytest.mark.parametrize(
    ("score", "texts", "message"),
    [
        ("as_number", ["1", "two", "3"], r"raised ValueError.* on the document at 1 in input \(id "),
        ("as_number", ["1", "2", "inf"], "returned inf on the document at 2 in input"),
        ("one_number", ["1", "2"], "returned 1.0 on a batch of 2"),
        ("too_few", ["1", "2"], "returned 1 values on a batch of 2"),
        ("fails_in_company", ["1", "2"], "raised ValueError.* on a batch of 2 that begins with the document at 0"),
        ("absent", ["1"], "clean.scores.s: .* has no function 'absent'"),
    ],
)
def test_a_failing_function_names_the_document(tmp_path, score, texts, message):
    with pytest.raises(UserError, match=message):
        run_on(tmp_path, texts, {"function": f"support.users:{score}"})


@pytest.mark.parametrize(
    ("clean", "message"),
    [
        ({"scores": {"s": {}}}, "exactly one of"),
        ({"scores": {"s": {"field": "a", "model": "b"}}}, "exactly one of"),
        ({"scores": {"s": {"feild": "a"}}}, "Did you mean `field`"),
        ({"scores": {"s": {"field": "a", "gpus": 1}}}, "no use for `gpus`"),
        ({"scores": {"s": {"function": "a:b", "precision": "bf16"}}}, "no use for `precision`"),
        ({"scores": {"s": {"fasttext": "a.bin"}}}, "`label`"),
        ({"scores": {"../s": {"field": "a"}}}, "would name a file"),
        ({"scores": {"Text": {"field": "a"}}}, "would name a file"),
        ({"keep": {"s": {"top": 10}}}, "less than or equal to 1"),
        ({"keep": {"s": {"min": 2, "max": 1}}}, "Swap them"),
        ({"keep": {"s": {}}}, "Give `min`"),
    ],
)
def test_mistakes_in_the_config(clean, message):
    with pytest.raises(UserError, match=message):
        check_config({"sources": {"web": {"format": "jsonl", "paths": "a"}}, "clean": clean})


@pytest.mark.parametrize(
    ("score", "clean", "message"),
    [
        ({"field": "m.stars"}, {"keep": {"t": {"min": 1}}}, "names 't', which is no score. The scores are: s"),
        ({"field": "m.star"}, {}, "no document has a number in the field 'm.star'"),
        ({"fasttext": "absent.bin", "label": "a"}, {}, r"absent\.bin"),
        ({"fasttext": __file__, "label": "a"}, {}, "is no fastText model"),
        ({"function": "absent:rate"}, {}, "No module named 'absent'"),
    ],
)
def test_mistakes_that_a_run_finds(tmp_path, score, clean, message):
    with pytest.raises(UserError, match=message):
        run_on(tmp_path, starred(1), score, clean=clean)


def test_a_missing_extra_names_the_install(tmp_path, monkeypatch):
    monkeypatch.setattr("corpusmill.clean.scores.models.find_spec", lambda name: None)
    with pytest.raises(UserError, match="uv sync --extra classifier"):
        run_on(tmp_path, ["text"], {"model": "owner/name"})


def test_fasttext_gives_a_labels_probability(tmp_path):
    (tmp_path / "train.txt").write_text("__label__hq the mill grinds grain\n__label__cc buy cheap pills now\n" * 200)
    model = fasttext.train_supervised(str(tmp_path / "train.txt"), dim=8, epoch=9, thread=12, verbose=0)
    model.save_model(file := str(tmp_path / "quality.bin"))
    texts = ["the mill\ngrinds grain", "buy cheap\npills"]
    run = run_on(tmp_path / "out", texts, {"fasttext": file, "label": "hq"}, {"min": 0.5})
    assert run.verdicts() == ["kept", "score_s"]
    assert summary(run)["samples"]["passed"][0]["score"] == min(1, model.predict("the mill grinds grain")[1][0])
    with pytest.raises(UserError, match=r"no class 'good'.*__label__hq"):
        run_on(tmp_path / "out", texts, {"fasttext": file, "label": "good"})


@pytest.mark.slow
@pytest.mark.parametrize("regrouped", [False, True])
def test_scores_reach_the_outputs_and_the_api(tmp_path, regrouped, monkeypatch):
    if regrouped:
        monkeypatch.setattr("corpusmill.shuffle.rounds.MAX_SLICES", -1)
    web = [record | {"stars": number or None} for number, record in enumerate(pages("web", 30))]
    sources = {"books": {"clean": {"scores": {}}}, "web": {"epochs": 2}}
    clean = {"preset": "none", "scores": {"stars": {"field": "stars"}, "n": LENGTH}, "keep": {"n": {"min": 200}}}
    corpus, outputs = {"web": web, "books": pages("books", 9, (2, 3))}, {"jsonl": {}, "parquet": {}}
    folder = workspace(
        tmp_path,
        corpus,
        sources,
        clean=clean,
        outputs=outputs,
        part_mb=0.004,
        shards={"count": 4, "valid": 0, "test": 0},
    ).build("report_html")
    documents = folder.documents("train_00000")
    assert {document["source"] for document in documents} == {"web", "books"}
    for document in documents:
        expected = {"stars": document["meta"].get("stars"), "n": len(document["text"])}
        assert document.get("scores") == (expected if document["source"] == "web" else None)
    table = pq.read_table(folder.results / "parquet/train_00000.parquet")
    assert table.column_names == ["id", "source", "text", "meta", "stars", "n"]
    assert table["n"].to_pylist() == [document.get("scores", {}).get("n") for document in documents]
    assert "web: stars" in (folder.results / "report.html").read_text()
    assert bool(folder.jobs("regroup")) == regrouped
    for gone in ("absent", "work/shard/train_00000.parquet", "jsonl/train_00000.jsonl"):
        (folder.results / gone).unlink(missing_ok=True)
        assert list(map(asdict, Results(folder.results).shard("train_00000").documents())) == documents


def test_the_samples_of_scores_and_lines_are_masked_and_taken_down(tmp_path):
    records = [record | {"text": f"mail boss@mill.example\n{record['text']}"} for record in pages("web", 12, (3, 9))]
    (tmp_path / "list.txt").write_text("web1\nweb2\nweb3\nweb4\nweb5\nweb6\n")
    clean = {"preset": "none", "mask": "email", "max_line_documents": 2, "scores": {"n": LENGTH}}
    folder = workspace(tmp_path, {"web": records}, clean=clean, remove="list.txt", shards={"count": 1}).build()
    report = (folder.results / "report.json").read_text()
    assert "mail email@example.com" in report and "boss@" not in report
    assert [number for number in range(1, 7) if f"web-{number}-mark" in report] == []


def test_copies_keep_their_own_stored_scores(tmp_path):
    clean = {"preset": "none", "scores": {"s": {"function": "support.users:place_in_batch"}}}
    folder = workspace(tmp_path, {"web": [{"text": "The same text."}] * 3}, clean=clean, dedup={"method": "none"})
    before = {it["id"]: it["scores"]["s"] for it in folder.build().documents()}
    folder.config["clean"]["min_chars"] = 2
    folder.update()
    assert [job.facts(ScoreFacts).reused for job in folder.project.jobs("score")] == [len(set(before.values()))] == [3]
    assert {it["id"]: it["scores"]["s"] for it in folder.documents()} == before


RATE = """
import pathlib

def rate(documents):
    with pathlib.Path("scored.txt").open("a") as file:
        file.writelines(document.meta["id"] + "\\n" for document in documents)
    return [len(document.text) for document in documents]
"""


@pytest.mark.slow
@pytest.mark.parametrize("pool", [{}, {"corpus_dir": "pool"}], ids=["alone", "pool"])
def test_a_document_is_scored_once(tmp_path, pool):
    records = [record | {"stars": len(record["id"]), "text": f"Menu\n{record['text']}"} for record in pages("web", 40)]
    clean = {"preset": "none", "min_chars": 300, "max_line_documents": 5, "scores": {"n": {"function": "mine:rate"}}}
    folder = workspace(tmp_path, {"web": records}, clean=clean, part_mb=0.012, shards={"count": 1}, **pool)
    (tmp_path / "mine.py").write_text(RATE)

    def newly_scored(*arguments):
        (tmp_path / "scored.txt").write_text("")
        folder.run(*arguments)
        return sorted((tmp_path / "scored.txt").read_text().split())

    def between(least, most):
        return sorted(record["id"] for record in records if least <= len(record["text"]) - len("Menu\n") < most)

    assert newly_scored("cleaned") == between(300, math.inf)
    clean["keep"] = {"n": {"top": 0.5}}
    clean["scores"] = {"n": {"function": "mine:rate", "memory_mb": 900, "threads": 2}, "stars": {"field": "stars"}}
    assert not newly_scored("cleaned")
    assert {job.rpartition("/")[2] for job in folder.ran} == {"stars", "web"}
    del clean["scores"]["stars"]
    clean["min_chars"] = 200
    assert newly_scored() == between(200, 300) != []
    usage = folder.project.ledger(*min(job for job in folder.ran if job.startswith("score")).split("/")).usage
    assert (usage.requested_mb, usage.threads) == (900, 2)
    (tmp_path / "fresh").mkdir()
    (tmp_path / "fresh/mine.py").write_text(RATE)
    assert folder.deliverables() == built_afresh(folder, tmp_path / "fresh", "in").deliverables()
    folder.save().command_line("tidy")
    clean["keep"] = {"n": {"min": 400}}
    assert not newly_scored("cleaned") and folder.ran >= folder.jobs("extract")
    assert newly_scored("cleaned", "--forcerun", "score") == between(200, math.inf)
