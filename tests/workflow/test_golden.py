"""A stage whose output changes needs a new `revision`, or users' finished jobs would pass as fresh.

After raising it, record the new output with `RECORD_GOLDEN=1 pytest -m "" tests/workflow/test_golden.py`. After a
change to the example or the lock file, delete the files in `golden/` first.
"""

import hashlib
import json
import os
from pathlib import Path

import pytest

from corpusmill.engine.records import ancestry, by_stage
from corpusmill.pipeline import STAGES
from support.project import Folder

#: They hold absolute paths or times.
UNREPEATABLE = {"plan", "data_args"}
OUTPUTS = {
    "megatron": {"split_sentences": True, "merge": True},
    "text": {"joined": True},
    "bert": {"equal_shards": True},
    "electra": {},
    "nanogpt": {},
    "llmc": {},
    "nanotron": {},
    "wikiextractor": {},
}


def outputs_by_stage(folder):
    """For each stage: its revision summed with those of the stages that feed it, and a digest of its files."""
    ledgers = ancestry(folder.project, folder.project.ledger("verify").needs)
    stages = by_stage(folder.project, ledgers)
    revisions = {name: max(job.ledger.settings.revision for job in jobs) for name, jobs in stages.items()}
    found = {}
    for name in STAGES:
        mine = [ledger for job, ledger in ledgers.items() if job.stage == name]
        digests = sorted(
            hashlib.sha256((folder.results / file).read_bytes()).digest() for it in mine for file in it.files
        )
        if mine:
            before = {job.stage for job in ancestry(folder.project, [it.job for it in mine])}
            # Parts are named by their content, so no ledger links `extract` to the stages before it.
            before |= {"plan"} if "extract" in before else set()
            found[name] = {
                "revisions": sum(revisions.get(earlier, 1) for earlier in before),
                "output": "" if name in UNREPEATABLE else hashlib.sha256(b"".join(digests)).hexdigest()[:16],
            }
    return found


def assert_golden(folder, name):
    path = Path(__file__).with_name("golden") / f"{name}.json"
    found = outputs_by_stage(folder)
    recorded = json.loads(path.read_text()) if path.exists() else {}
    for stage in found.keys() & recorded.keys():
        if found[stage]["revisions"] == recorded[stage]["revisions"]:
            assert found[stage] == recorded[stage], (
                f"{stage} changed its output. Raise the revision of the first that did."
            )
    if os.environ.get("RECORD_GOLDEN"):
        path.write_text(json.dumps(found, indent=2) + "\n")
    assert found == json.loads(path.read_text())


def test_the_example(finished_example):
    assert_golden(finished_example, "example")


@pytest.mark.slow
def test_the_other_stages(tmp_path):
    folder = Folder.example(tmp_path, outputs=OUTPUTS, tokenizer={"train": "wordpiece", "vocab_size": 500})
    folder.config["dedup"] = {"method": "near", "band_jobs": 1, "decontaminate": ["example/books/ferry.txt"]}
    folder.config["shards"] = {"count": 2, "valid": 0, "test": 0}
    folder.run()
    assert_golden(folder, "others")
