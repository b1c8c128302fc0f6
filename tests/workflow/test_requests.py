"""Inputs of an unusual shape keep every job within the memory that it asked for, and the graph's upkeep small."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpusmill.engine.records import stored_ledgers
from support.project import Folder

pytestmark = pytest.mark.slow


def overdrawn(folder):
    usages = {str(job): ledger.usage for job, ledger in stored_ledgers(folder.project.paths).items()}
    return {job: (it.peak_mb, it.requested_mb) for job, it in usages.items() if it.peak_mb > it.requested_mb}


@pytest.mark.parametrize(("count", "size"), [(2000, 100_000), (3, 30_000_000)], ids=["many", "huge"])
def test_fields_that_outweigh_the_text(tmp_path, count, size):
    folder = Folder.tiny(tmp_path)
    with (tmp_path / "in.jsonl").open("w") as file:
        file.writelines(json.dumps({"text": f"Doc {number}", "html": "x" * size}) + "\n" for number in range(count))
    folder.run("--retries", "0", cold=True)
    assert len(folder.documents()) == count and not overdrawn(folder)


def test_parquet_that_decodes_to_far_more_than_it_stores(tmp_path):
    folder = Folder.tiny(tmp_path, memory_mb=500)
    texts = pa.DictionaryArray.from_arrays([0] * 1024, ["word " * 100_000])
    pq.write_table(pa.table({"text": texts}), tmp_path / "in.parquet")
    folder.config["sources"]["s"] = {"format": "parquet", "paths": ["in.parquet"]}
    folder.run("--retries", "0", cold=True)
    assert folder.report()["sources"]["s"]["read"] == 1024 and not overdrawn(folder)


def test_many_files(tmp_path):
    """The benchmark `head` has many more."""
    folder = Folder.tiny(tmp_path)
    (tmp_path / "d").mkdir()
    for number in range(15_000):
        (tmp_path / "d" / f"{number}.txt").write_text(f"Doc {number}")
    folder.config["sources"]["s"] = {"format": "text", "paths": ["d"]}
    folder.run("--retries", "0", cold=True)
    assert not overdrawn(folder) and "Input: 15,000 files" in (folder.results / "report.md").read_text()
    assert max(path.stat().st_size for path in folder.project.paths.ledgers.rglob("*.json")) < 20_000


def test_many_sources_share_one_update_of_the_graph(tmp_path):
    folder = Folder.tiny(tmp_path)
    folder.config["sources"] = {f"s{number}": dict(folder.config["sources"]["s"]) for number in range(33)}
    assert folder.run("--printshellcmds").count("Updating checkpoint dependencies") == 2
    assert [source["read"] for source in folder.report()["sources"].values()] == [2] * 33
    assert "Nothing to be done" in folder.run()
    folder.config["sources"]["s7"]["keep_fields"] = []
    folder.run("cleaned")
    assert {job.split("/")[1] for job in folder.ran} == {"s7"}
