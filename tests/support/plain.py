"""The smallest project: two short texts, no cleaning and one shard of JSONL."""

from support.cli import Workspace
from support.project import write_jsonl


def plain_workspace(path, source=None, **settings):
    write_jsonl(path / "in.jsonl", ["The mill turns.", "A second one."])
    config = {"sources": {"s": {"format": "jsonl", "paths": ["in.jsonl"]} | (source or {})}}
    config |= {"clean": {"preset": "none"}, "shards": {"count": 1, "valid": 0, "test": 0}, "outputs": {"jsonl": {}}}
    return Workspace(path, config | settings).save()
