"""A shard is encoded once for all outputs that hold the same tokens."""

from random import Random

import pytest

from corpusmill.base.integrity import DamagedFile
from corpusmill.corpus.mix import shards_of
from corpusmill.engine.paths import JobId
from corpusmill.tokenizer.encoder import Encoder
from support.cli import Workspace
from support.outputs import Run, numbered_vocabulary, varied_documents
from support.project import flip_a_bit

FLAT = ("nanotron", "llmc", "nanogpt")
#: The last has no token.
TEXTS = [*varied_documents(20), "\u200b"]


def built(path, outputs, **settings):
    run = Run(path, TEXTS, outputs, shards={"count": 2, "valid": 0.2}, **settings)
    for stage in ("megatron", *FLAT):
        for shard in shards_of(run.live) if stage in outputs else ():
            run.make(JobId("tokenize" if stage == "megatron" else stage, (shard,)))
    return run.finish()


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return {name: built(tmp_path_factory.mktemp(name), {name: {}}) for name in FLAT}


@pytest.fixture
def encoded(monkeypatch):
    """The batches that jobs have encoded. The first is that of `measure_tokenizer`."""
    texts, check = [], Encoder.check
    monkeypatch.setattr(Encoder, "check", lambda self, some, *rest: texts.append(some) or check(self, some, *rest))
    return texts


@pytest.mark.slow
@pytest.mark.parametrize(
    ("outputs", "passes"),
    [
        ({"megatron": {}, "nanotron": {}, "llmc": {}, "nanogpt": {}}, 1),
        ({"megatron": {"dtype": "int32"}, "nanotron": {}, "llmc": {}}, 1),
        ({"nanotron": {}, "llmc": {}, "nanogpt": {}}, 1),
        ({"llmc": {}, "nanogpt": {}}, 1),
        ({"megatron": {"append_eod": False}, "nanotron": {}, "nanogpt": {}}, 2),
        ({"megatron": {"split_sentences": True}, "llmc": {}}, 2),
    ],
    ids=str,
)
def test_each_output_is_what_it_would_be_alone(alone, encoded, tmp_path, outputs, passes):
    together = built(tmp_path, outputs)
    assert len(encoded) == passes * len(shards_of(together.live)) + 1
    for name in outputs.keys() & FLAT:
        own = {file: digest for file, digest in alone[name].deliverables().items() if file.startswith(name)}
        assert own and own.items() <= together.deliverables().items()
        ours, theirs = (run.live.ledger(name, "train_00001") for run in (together, alone[name]))
        assert (ours.accounts, ours.stored_facts) == (theirs.accounts, theirs.stored_facts)


@pytest.mark.slow
def test_tokens_past_16_bits_are_copied_whole(tmp_path):
    tokenizer = {"load": str(numbered_vocabulary(tmp_path, 70_000))}
    run = Run(tmp_path, ["w69000"], {"megatron": {}, "nanotron": {}}, tokenizer=tokenizer).finish()
    donated = (run.results / "nanotron/train/train_00000.ds").read_bytes()
    assert donated == (run.results / "megatron/train_00000_text_document.bin").read_bytes() and len(donated) == 8


def test_a_damaged_donor_is_named(tmp_path):
    run = Run(tmp_path, TEXTS, {"megatron": {}, "llmc": {}})
    run.make(JobId("tokenize", ("train_00000",)))
    flip_a_bit(run.results / "megatron/train_00000_text_document.bin", Random(0))
    with pytest.raises(DamagedFile, match=r"train_00000_text_document\.bin"):
        run.make(JobId("llmc", ("train_00000",)))


def test_tokens_of_an_earlier_setting_are_not_taken(alone, tmp_path):
    shards = {"count": 2, "valid": 0.2}
    Run(tmp_path, TEXTS, {"megatron": {"append_eod": False}}, shards=shards).make(JobId("tokenize", ("train_00000",)))
    run = Run(tmp_path, TEXTS, {"megatron": {}, "llmc": {}}, shards=shards)
    run.make(JobId("llmc", ("train_00000",)))
    name = "llmc/corpus_train_000000.bin"
    assert run.deliverables()[name] == alone["llmc"].deliverables()[name]


@pytest.mark.slow
def test_turning_on_a_donor_leaves_a_finished_output_alone(tmp_path):
    folder = Workspace.tiny(tmp_path, outputs={"llmc": {}}, tokenizer={"train": "bpe", "vocab_size": 260})
    folder.build("report_html").config["outputs"]["megatron"] = {}
    folder.run()
    assert "tokenize/train_00000" in folder.ran and "llmc/train_00000" not in folder.ran
