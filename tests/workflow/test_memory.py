import tracemalloc

import psutil
import pytest

from corpusmill.engine.records import stored_ledgers
from corpusmill.reading.context import Block
from corpusmill.reading.rows import Rows
from corpusmill.workflow.memory import available_mb
from support.project import Folder


def machine(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def v2(folder, limit):
    return {
        f"sys/fs/cgroup/{folder}/memory.max": f"{limit}\n",
        f"sys/fs/cgroup/{folder}/memory.current": "60000000\n",
        f"sys/fs/cgroup/{folder}/memory.stat": "anon 20000000\nactive_file 10000000\ninactive_file 30000000\n",
    }


def test_a_parent_groups_limit_binds_and_cached_files_are_free(tmp_path):
    root = machine(tmp_path, {"proc/self/cgroup": "0::/a/b\n"} | v2("a", 100_000_000) | v2("a/b", "max"))
    assert available_mb(root) == 80


def test_a_version_1_container(tmp_path):
    files = {
        "proc/self/cgroup": "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": "100000000\n",
        "sys/fs/cgroup/memory/memory.usage_in_bytes": "50000000\n",
        "sys/fs/cgroup/memory/memory.stat": "total_cache 20000000\n",
    }
    assert available_mb(machine(tmp_path, files)) == 70


def test_without_limits_the_machine_decides(tmp_path, monkeypatch):
    memory = psutil.virtual_memory()._replace(available=7_000_000_000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    assert available_mb(tmp_path) == pytest.approx(7000)


@pytest.mark.slow
def test_a_huge_record_among_tiny_ones_keeps_every_job_within_its_request(tmp_path):
    """It is dropped, and yet unpacked with its neighbours. benchmarks/room.py has one of 190 MB, also kept."""
    huge = "🙂\r\n" + "\n".join(map("This is the line with the number {}.".format, range(1_700_000)))
    tiny = [f"Doc {number}" for number in range(100_000)]
    clean = {"min_chars": 1, "max_chars": 100, "max_line_documents": 10, "max_filtered": 1}
    folder = Folder.tiny(tmp_path, [*tiny, huge], clean=clean, tokenizer={"train": "bpe", "vocab_size": 300})
    folder.run("gather", "measure_tokenizer", "--retries", "0", cold=True)
    usages = {job.stage: ledger.usage for job, ledger in stored_ledgers(folder.project.paths).items()}
    assert usages.keys() >= {"extract", "hash_lines", "measure_tokenizer", "scatter"}
    assert {stage: it for stage, it in usages.items() if it.peak_mb > it.requested_mb} == {}


def test_the_fields_of_tiny_documents_take_little_memory_while_they_wait():
    rows, block = Rows("s", None, lambda batch: None, lambda record: None), Block("in.jsonl", "", {}, b"")
    count = 10_000
    tracemalloc.start()
    rows.extend(block, range(count), [b"Doc"] * count, [{"n": 1}] * count)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 300 * count
