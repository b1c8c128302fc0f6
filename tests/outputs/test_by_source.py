"""Megatron's datasets for each source, and the weights that mix them."""

import json
import resource
import shlex
from collections import Counter
from random import Random

import numpy as np
import pytest

from corpusmill.base.integrity import DamagedFile
from corpusmill.corpus.mix import shards_of
from corpusmill.engine.keys import has_same_settings
from corpusmill.engine.paths import JobId
from corpusmill.engine.records import stored_ledgers
from corpusmill.errors import UserError
from corpusmill.outputs.common import token_files
from corpusmill.outputs.common.megatron_index import Index, IndexWriter
from corpusmill.outputs.megatron import dealer as by_source
from support.cli import Workspace
from support.megatron import arguments_of, built_for_gpt
from support.outputs import SEP, Run, read_megatron, varied_documents
from support.project import CLOSING, flip_a_bit, write_jsonl

TEXTS = varied_documents(60)
#: The last of `books` has no token.
SOURCES = {"web": (TEXTS[:25], 2.5), "books": ([*TEXTS[25:40], "\u200b"], 1), "news": (TEXTS[40:], 0.5)}
SHARDS = {"count": 3, "valid": 0.2, "test": 0.1, "shuffle": True}


def mix(path, sources=SOURCES, shards=SHARDS, **options):
    settings = {
        name: {"format": "jsonl", "paths": [str(write_jsonl(path / f"{name}.jsonl", texts))], "epochs": epochs}
        for name, (texts, epochs) in sources.items()
    }
    outputs = {"megatron": {"by_source": True} | options, "jsonl": {}}
    return Run(path, TEXTS, outputs, sources=settings, shards=dict(shards))


def in_shards(run, split, suffix="_text_document"):
    """The record and the sequences of each copy."""
    prefixes = (run.results / "megatron" / f"{shard}{suffix}" for shard in shards_of(run.live, split))
    sequences = [document for prefix in prefixes for document in read_megatron(prefix)[1]]
    return list(zip(run.documents(f"{split}_*"), sequences, strict=True))


def listed(run):
    return json.loads((run.results / "megatron/sources/data_args.json").read_text())


def flags_of(run):
    return shlex.split(" ".join(run.reported("source_args")["outputs"]["megatron"]["usage"]))


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return mix(tmp_path_factory.mktemp("mixed") / "a folder").finish()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "shuffle"),
    [({"merge": True}, True), ({"split_sentences": True, "dtype": "int32"}, True), ({}, False)],
    ids=str,
)
def test_each_source_has_its_documents_of_each_split_once(tmp_path, monkeypatch, options, shuffle):
    monkeypatch.setattr(by_source, "_TURN", 100)
    for module in (by_source, token_files):
        monkeypatch.setattr(module, "BLOCK", 16)
    run = mix(tmp_path, shards=SHARDS | {"shuffle": shuffle}, **options).finish()
    suffix, reported = run.live.config.outputs.megatron.suffix, run.reported("by_source")["sources"]
    assert len(run.documents()) > len({document["id"] for document in run.documents()})
    for split in ("train", "valid", "test"):
        copies = in_shards(run, split, suffix)
        for source in SOURCES:
            once = {record["id"]: sequences for record, sequences in copies if record["source"] == source}
            prefix = run.results / "megatron" / "sources" / source / f"{split}{suffix}"
            found = read_megatron(prefix)[1] if once else list(prefix.parent.glob(f"{split}_*"))
            assert sorted(found) == sorted(once.values())
            assert shuffle or found == list(once.values())
            assert reported[source]["by_source"].get(split, {"documents": 0})["documents"] == len(once)


def test_the_weights_are_the_shares_of_the_training_tokens_with_repeats(mixed):
    tokens = Counter()
    for record, (ids,) in in_shards(mixed, "train"):
        tokens[record["source"]] += len(ids)
    folder = mixed.results / "megatron" / "sources"
    assert listed(mixed)["train"][::2] == [tokens[source] / tokens.total() for source in SOURCES]
    assert listed(mixed)["train"][1::2] == [str(folder / source / "train_text_document") for source in SOURCES]
    assert listed(mixed)["valid"] == [str(folder / source / "valid_text_document") for source in SOURCES]
    assert "data_args" not in (mixed.results / "SHA256SUMS").read_text()


@pytest.mark.slow
def test_a_source_without_tokens_is_not_listed_and_one_without_documents_has_no_files(tmp_path):
    sources = {"web": (TEXTS, 1), "blank": (["\u200b"], 1), "undrawn": (["w1"], 0.0001)}
    run = mix(tmp_path, sources, shards={}, append_eod=False).finish()
    folder = run.results / "megatron" / "sources"
    assert {path.name for path in folder.iterdir()} == {"web", "blank", "data_args.json"}
    assert listed(run) == {"train": [1, str(folder / "web/train_text_document")], "valid": None, "test": None}
    assert flags_of(run)[2:4] == ["--eval-iters", "0"]


@pytest.mark.slow
def test_a_source_that_is_only_held_out_has_a_validation_set_and_no_weight(tmp_path):
    run = mix(tmp_path, {"web": (TEXTS[:30], 1), "probe": (TEXTS[30:], 0.0001)}).finish()
    assert listed(run)["train"] == [1, str(run.results / "megatron/sources/web/train_text_document")]
    assert flags_of(run)[4:7] == ["--validation-set-names", "web", "probe"]


@pytest.mark.slow
@pytest.mark.parametrize(("own", "named"), [({"valid": 1e-9}, True), ({"valid_documents": 0}, False)])
def test_a_source_that_draws_no_validation_document_is_named_unless_that_is_meant(tmp_path, own, named):
    sources = {name: it | {"valid_documents": 2} for name, it in mix(tmp_path).config["sources"].items()}
    sources["books"] |= {"valid_documents": None} | own
    run = Run(tmp_path, TEXTS, {"megatron": {"by_source": True}}, sources=sources, shards=dict(SHARDS)).finish()
    assert flags_of(run)[4:7] == ["--validation-set-names", "web", "news"]
    warnings = run.reported("source_args")["warnings"]
    assert ["`sources.books.valid_documents`" in warning for warning in warnings] == [True] * named


@pytest.mark.slow
def test_turning_it_on_changes_no_other_jobs_key(tmp_path):
    run = mix(tmp_path, by_source=False, merge=True).finish()
    run.config["outputs"]["megatron"]["by_source"] = True
    for job, ledger in stored_ledgers(run.live.paths).items():
        assert has_same_settings(run.project.job_named(job), ledger), job


def test_more_sources_than_open_files_are_dealt_out(tmp_path):
    count, (soft, hard) = 400, resource.getrlimit(resource.RLIMIT_NOFILE)
    numbers = np.arange(count, dtype="<i2")
    for name in ("bin", "labels"):
        numbers.tofile(tmp_path / name)
    index = IndexWriter("uint16", tmp_path)
    index.add(*np.ones((2, count), int))
    index.finish(tmp_path / "idx")
    dealer = by_source.Dealer("uint16", lambda label: tmp_path / f"{label}.bin", tmp_path)
    resource.setrlimit(resource.RLIMIT_NOFILE, (count // 2, hard))
    try:
        dealer.deal(tmp_path / "bin", Index(tmp_path / "idx"), tmp_path / "labels")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    assert b"".join((tmp_path / f"{label}.bin").read_bytes() for label in range(count)) == numbers.tobytes()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["work/label_sources/train_00001.labels", "megatron/train_00001_text_document.bin"])
def test_a_damaged_input_is_named(tmp_path, name):
    run = mix(tmp_path)
    for stage in ("label_sources", "tokenize"):
        run.make(JobId(stage, ("train_00001",)))
    flip_a_bit(run.results / name, Random(0))
    with pytest.raises(DamagedFile, match=name):
        run.finish()


@pytest.mark.slow
def test_verify_notices_a_repeat_that_was_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("corpusmill.shuffle.layout.Layout.are_first_copies", lambda self, ids, orders: orders >= 0)
    with pytest.raises(UserError, match=r"megatron/sources/web has \d+ documents, but the mix draws on 25"):
        mix(tmp_path).finish()


def test_a_source_cannot_have_the_name_of_the_list(tmp_path):
    with pytest.raises(UserError, match="Rename the source"):
        mix(tmp_path, {"data_args.json": (TEXTS, 1)}).finish()


def megatrons_arguments(run):
    return arguments_of(run.reported("source_args")["outputs"]["megatron"]["usage"])


@pytest.mark.readers
def test_megatrons_builder_gives_the_mix_and_a_validation_set_for_each_source(mixed):
    arguments = megatrons_arguments(mixed)
    train, valid, test = built_for_gpt(arguments, length=16, samples=1000)
    copies = [copy for split in ("train", "valid", "test") for copy in in_shards(mixed, split)]
    origins = {token: record["source"] for record, (ids,) in copies for token in ids if token != SEP}

    def sources_of(dataset):
        tokens = (token for number in range(len(dataset)) for token in dataset[number]["tokens"].tolist())
        return Counter(origins[token] for token in tokens if token != SEP)

    drawn, tokens = sources_of(train), mixed.reported("tokenize")
    for source, figures in tokens["sources"].items():
        share = figures["tokens"] / tokens["splits"]["train"]["tokens"]
        assert drawn[source] / drawn.total() == pytest.approx(share, abs=0.005)
    assert [list(sources_of(dataset)) for dataset in valid] == [[name] for name in arguments.validation_set_names]
    assert arguments.validation_set_names == list(SOURCES) and len(test) >= 10


@pytest.mark.readers
def test_megatrons_builder_takes_held_out_datasets_that_are_shorter_than_a_sample(mixed):
    train, valid, test = built_for_gpt(megatrons_arguments(mixed), length=2048, samples=10)
    assert len(train[0]["tokens"]) == len(test[0]["tokens"]) == 2048
    assert list(map(len, valid)) == [0, 0, 0]


@pytest.mark.readers
def test_the_flags_for_sentences_name_the_weighted_datasets(tmp_path):
    from megatron.core.datasets.indexed_dataset import IndexedDataset

    run = mix(tmp_path, split_sentences=True).finish()
    arguments = megatrons_arguments(run)
    prefixes, weights = arguments.blend_per_split[0]
    assert weights == listed(run)["train"][::2] and not arguments.multiple_validation_sets
    for prefix, source in zip(prefixes, run.reported("by_source")["sources"].values(), strict=True):
        dataset = IndexedDataset(prefix)
        assert len(dataset) > len(dataset.document_indices) - 1 == source["by_source"]["train"]["documents"]


@pytest.mark.slow
def test_snakemake_adds_the_outputs_to_a_finished_folder_without_tokenizing(tmp_path):
    run = mix(tmp_path, shards={"count": 1, "valid": 0.2}, by_source=False)
    Workspace(tmp_path, run.config).build("verify")
    run.config["outputs"] |= {"megatron": {"by_source": True}, "parquet": {}, "packed": {"seq_length": 64}}
    run.run("results/megatron/sources/web/valid_text_document.idx", "all")
    added = {"label_sources", "by_source", "source_args", "parquet", "parquet_card", "packed", "packed_card"}
    assert run.ran - CLOSING == run.jobs(*added)
    assert run.report()["outputs"]["megatron"]["usage"][1].endswith("--validation-set-names web books news")
