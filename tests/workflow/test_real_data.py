"""Overlapping dumps, books, web text and a download, in one run."""

import numpy as np
import pytest
from tokenizers import Tokenizer

from support.cli import Workspace
from support.data import shared_data
from support.http import FileServer
from support.project import Folder


@pytest.mark.slow
def test_real_corpora_reach_the_shards_with_a_trained_and_a_hub_tokenizer(tmp_path):
    dumps = [str(shared_data("wiki/dumps/enwiki-2014.xml.bz2"))]
    books = list(map(str, sorted(shared_data("books/en").glob("*.txt"), key=lambda book: book.stat().st_size)[:20]))
    sources = {
        "wiki": {"format": "wikipedia", "paths": dumps, "language": "en"},
        "books": {"format": "gutenberg", "paths": books, "language": "en"},
        "web": {"format": "jsonl", "paths": [str(shared_data("web/jsonl/c4-train-head.jsonl"))], "language": "en"},
    }
    with FileServer() as server:
        server.files["/book.txt"] = shared_data("books/de/22367-8.txt").read_bytes()
        sources["fetched"] = {"format": "gutenberg", "urls": [server.url("/book.txt")], "language": "de"}
        config = {"sources": sources, "shards": {"count": 3}, "outputs": {"megatron": {}, "jsonl": {}}}
        folder = Folder(tmp_path / "first", config | {"tokenizer": {"train": "bpe", "vocab_size": 8000}})
        folder.run()
        assert_shards_hold_the_documents(folder)
        counts, _ = folder.counts()
        assert [counts[name][:2] for name in ("books", "fetched")] == [[20, 20], [1, 1]]
        assert counts["wiki"][2]["redirect"] > 0
        assert counts["web"][0] == 1000

        folder.config["tokenizer"] = {"load": "openai-community/gpt2"}
        folder.run()
        assert_shards_hold_the_documents(folder)

        other = Workspace(tmp_path / "second", folder.config | {"part_mb": 2}).build()
    assert other.report()["stages"]["extract"]["jobs"] > folder.report()["stages"]["extract"]["jobs"]
    assert other.deliverables() == folder.deliverables()


def assert_shards_hold_the_documents(folder):
    sources, splits = folder.counts()
    assert all(read == kept + sum(dropped.values()) for read, kept, dropped in sources.values())
    assert len(folder.documents()) == sum(kept for _, kept, _ in sources.values())
    assert splits["train"]["deviation"] < 0.01
    tokenizer = Tokenizer.from_file(str(folder.results / "tokenizer" / "tokenizer.json"))
    tokenizer.encode_special_tokens = True
    end = tokenizer.token_to_id("<|endoftext|>")
    stored = np.fromfile(folder.results / "megatron" / "train_00001_text_document.bin", np.uint16)
    texts = [document["text"] for document in folder.documents("train_00001")]
    encoded = np.split(stored, np.flatnonzero(stored == end) + 1)[:-1]
    assert len(encoded) == len(texts)
    for ids, text in list(zip(encoded, texts, strict=True))[:60]:
        assert ids.tolist() == [*tokenizer.encode(text, add_special_tokens=False).ids, end]
