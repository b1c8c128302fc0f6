import numpy as np
import pyarrow as pa
import pytest

from corpusmill.shuffle import batching
from corpusmill.shuffle.sorting import FAN_IN, sort_batches


def rows(count, distinct_keys):
    rng = np.random.default_rng(0)
    texts = [f"{number} " + "x" * int(size) for number, size in enumerate(rng.integers(0, 300, count))]
    return pa.table({"key": rng.integers(0, distinct_keys, count).astype("u8"), "text": texts})


@pytest.mark.slow
@pytest.mark.parametrize("distinct_keys", [3, 2**62])
@pytest.mark.parametrize("budget", [10**9, 100_000, 10_000], ids=["in memory", "one merge", "two merges"])
def test_sort_is_stable_at_any_budget(tmp_path, budget, distinct_keys):
    table = rows(3000, distinct_keys)
    assert table.nbytes > 10_000 * FAN_IN
    result = pa.Table.from_batches(sort_batches(table.to_batches(40), "key", budget, tmp_path))
    assert result.to_pylist() == sorted(table.to_pylist(), key=lambda row: row["key"])
    assert not list(tmp_path.iterdir())


def test_nothing_to_sort(tmp_path):
    assert list(sort_batches([rows(5, 2).to_batches()[0].slice(0, 0)], "key", 1000, tmp_path)) == []


def test_canonical_batches_ignore_how_the_rows_arrived(monkeypatch):
    monkeypatch.setattr(batching, "BATCH_BYTES", 5000)
    table = rows(1000, 10)
    cuts = [[batch.num_rows for batch in batching.canonical(table.to_batches(size))] for size in (1, 37, 1000)]
    assert cuts[0] == cuts[1] == cuts[2]
    assert len(cuts[0]) > 20
    assert sum(cuts[0]) == 1000
