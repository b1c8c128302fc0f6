import pytest

from support.cli import Workspace


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The example with a mix, WordPiece and an output of every kind, to read only."""
    outputs = {name: {} for name in ("jsonl", "nanogpt", "llmc", "nanotron")}
    outputs |= {"megatron": {"merge": True}, "bert": {"max_seq_length": 32}, "electra": {"max_seq_length": 32}}
    tokenizer = {"train": "wordpiece", "vocab_size": 500}
    workspace = Workspace.example(tmp_path_factory.mktemp("built"), outputs=outputs, tokenizer=tokenizer)
    workspace.config["sources"]["wiki"]["epochs"] = 2
    workspace.config["sources"]["web"]["epochs"] = 0.6
    return workspace.build("report_html")


@pytest.fixture
def workspace(built, tmp_path):
    """A copy to change. Having moved, it lacks a fresh `data_args.json` and what follows that."""
    return built.copy_to(tmp_path / "a copy")


@pytest.fixture
def small(tmp_path):
    """Two sources and no tokenizer, not yet run."""
    workspace = Workspace.example(tmp_path, outputs={"jsonl": {}}, tokenizer={})
    del workspace.config["sources"]["books"]
    return workspace
