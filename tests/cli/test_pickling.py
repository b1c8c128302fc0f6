"""The objects of `corpusmill.api` in other processes, as a spawned `DataLoader` has them."""

import multiprocessing
import operator
import pickle
from contextlib import chdir

import pytest

from corpusmill.api import Results


@pytest.mark.parametrize("pattern", ["megatron/*.bin", "nanotron/*/*.ds", "llmc/*.bin", "nanogpt/train.bin"])
def test_a_token_file_pickles_as_its_path(built, pattern):
    with chdir(built.path):
        file = Results().token_file(min(built.results.glob(pattern)).relative_to(built.results))
    pickled = pickle.dumps(file)
    assert len(pickled) < 200 + len(str(built.results))
    assert [ids.tolist() for ids in pickle.loads(pickled)] == [ids.tolist() for ids in file]


def test_results_and_shards_pickle_without_the_report_and_the_tokenizer(built):
    with chdir(built.path):
        shard = Results().shard("train_00000")
        document, text = next(shard.documents()), shard.results.decode([20, 30])
    pickled = pickle.dumps(shard)
    assert len(pickled) < 300 + len(str(built.results))
    assert next(pickle.loads(pickled).documents()) == pickle.loads(pickle.dumps(document)) == document
    assert pickle.loads(pickled).results.decode([20, 30]) == text


def test_a_spawned_worker_reads_tokens(built):
    file = Results(built.results).shard("train_00000").tokens()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(operator.getitem, (file, 0)).tolist() == file[0].tolist()
