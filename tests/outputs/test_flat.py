from itertools import accumulate, chain

import numpy as np
import pytest

from corpusmill.errors import UserError
from corpusmill.outputs.llmc.files import check_llmc_size
from support.outputs import FIRST_WORD, SEP, Run, numbered_vocabulary, varied_documents


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    outputs = dict.fromkeys(["nanogpt", "llmc", "nanotron", "jsonl"])
    shards = {"count": 2, "valid": 0.2, "shuffle": True}
    return Run(tmp_path_factory.mktemp("flat"), varied_documents(30), outputs, shards=shards).finish()


def ids_of(run, pattern):
    return run.reference_ids(document["text"] for document in run.documents(pattern))


@pytest.mark.parametrize(("split", "name"), [("train", "train.bin"), ("valid", "val.bin")])
def test_nanogpt(run, split, name):
    expected = chain.from_iterable([*ids, SEP] for ids in ids_of(run, f"{split}_*"))
    assert np.memmap(run.results / "nanogpt" / name, np.uint16, "r").tolist() == list(expected)


@pytest.mark.parametrize(("shard", "name"), [("train_00001", "train_000001"), ("valid_00000", "val_000000")])
def test_llmc_puts_the_delimiter_first(run, shard, name):
    path = run.results / "llmc" / f"corpus_{name}.bin"
    expected = list(chain.from_iterable([SEP, *ids] for ids in ids_of(run, shard)))
    assert np.fromfile(path, "<i4", 256).tolist() == [20240520, 1, len(expected), *[0] * 253]
    assert np.fromfile(path, "<u2", offset=1024).tolist() == expected


def test_nanotron(run):
    prefix, documents = run.results / "nanotron" / "train" / "train_00000", ids_of(run, "train_00000")
    ends = list(accumulate(len(ids) + 1 for ids in documents))
    assert np.fromfile(f"{prefix}.ds", "<u2").tolist() == [token for ids in documents for token in [*ids, SEP]]
    assert np.fromfile(f"{prefix}.ds.index", "<u8").tolist() == ends
    assert prefix.with_suffix(".ds.metadata").read_text() == f"tokenizer|2\n{ends[-1]}\n{ends[-1] / 1000:.3g} kT"


@pytest.mark.slow
def test_a_large_vocabulary_gets_32_bits(tmp_path):
    tokenizer = {"load": str(numbered_vocabulary(tmp_path, 70_000))}
    results = Run(tmp_path, ["w69000"], {"llmc": {}, "nanotron": {}}, tokenizer=tokenizer).finish().results
    stored = np.fromfile(results / "llmc" / "corpus_train_000000.bin", "<u4").tolist()
    assert (stored[:3], stored[256:]) == ([20240801, 7, 2], [SEP, FIRST_WORD + 69_000])
    assert np.fromfile(results / "nanotron" / "train" / "train_00000.ds", "<u4").tolist() == [FIRST_WORD + 69_000, SEP]


@pytest.mark.parametrize(("dtype", "most"), [("uint16", 2**30 - 512), ("uint32", 2**31 - 1)])
def test_a_shard_that_llmc_cannot_read_to_its_end_is_refused(dtype, most):
    check_llmc_size(dtype, most)
    with pytest.raises(UserError, match=r"shards\.count"):
        check_llmc_size(dtype, most + 1)
