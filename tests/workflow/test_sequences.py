"""Whatever happens between runs, the folder ends with the bytes of a fresh run, and the user's files stay."""

import os
import re
import time
from contextlib import suppress
from random import Random

import pytest

from support.cli import Workspace, built_afresh, corpusmill
from support.project import flip_a_bit, with_helper_jobs, write_jsonl

#: SEQUENCES=40 tries more.
SEEDS = range(int(os.environ.get("SEQUENCES", "2")))
ROUNDS = 4
WORDS = ["mill", "wheel", "weir", "grain", "flour", "river", "stone", "miller", "turns", "sleeps", "the", "under"]
OWN_FILES = ["notes.txt", "jsonl/notes.txt", "megatron/mine.bin", "tokenizer/README", "logs/a.log", "work/scratch/a"]
SETTINGS = [
    (["seed"], [0, 1]),
    (["part_mb"], [256, 0.002]),
    (["corpus_dir"], [None, "pool", "other pool"]),
    (["mix"], [{}, {"budget_tokens": 1000}, {"budget_tokens": 4000}]),
    (["shards", "count"], [1, 2, 3]),
    (["shards", "split_by"], ["id", "text"]),
    (["clean", "repair"], ["none", "safe"]),
    (["clean", "min_chars"], [0, 40]),
    (["clean", "min_words"], [0, 8]),
    (["shards", "shuffle"], [True, False]),
    (["dedup", "method"], ["none", "exact", "near"]),
    (["tokenizer", "vocab_size"], [270, 280]),
    (
        ["outputs"],
        [
            {"jsonl": {}},
            {"megatron": {}},
            {"jsonl": {}, "megatron": {"merge": True}, "llmc": {}},
            {"llmc": {}},
            {"megatron": {"by_source": True}, "packed": {"seq_length": 16}, "text": {"joined": True}},
        ],
    ),
]


def some_texts(random):
    return [" ".join(random.choices(WORDS, k=random.randint(5, 20))) for _ in range(random.randint(15, 30))]


def inputs_of(folder):
    return sorted((folder.path / "data").iterdir())


def edit(folder, random):
    path = random.choice(inputs_of(folder))
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(random.choice([lines[1:], lines[::-1], [*lines, lines[0]]])))


def add(folder, random):
    write_jsonl(folder.path / "data" / f"{random.randrange(1000)}.jsonl", some_texts(random))


def remove(folder, random):
    if len(paths := inputs_of(folder)) > 1:
        random.choice(paths).unlink()


def touch(folder, random):
    os.utime(random.choice(inputs_of(folder)))


def damage(folder, random):
    """A bit of a work file or a ledger flips, or any file of the run's is cut or lost."""
    own = {folder.results / name for name in OWN_FILES}
    files = sorted(path for path, (size, _) in folder.snapshot().items() if size and path not in own)
    if random.random() < 0.6:
        flip_a_bit(random.choice([path for path in files if path.is_relative_to(folder.results / "work")]), random)
    else:
        path = random.choice([path for path in files if not {"logs", "ledgers", "retired"} & set(path.parts)])
        random.choice([path.unlink, lambda: os.truncate(path, path.stat().st_size // 2)])()


def tidy(folder, random):
    # It refuses an unfinished folder, and damaged tables.
    corpusmill(folder.path, "tidy", "--output-dir", "results", exits=None)


def take_down(folder, random):
    """Another list of the documents that the last report quoted, or none."""
    with suppress(OSError, ValueError):
        quoted = [excerpt["id"] for excerpt in folder.report()["sources"]["s"]["samples"]["kept"]]
        listed = folder.path.with_name("takedown.txt")
        listed.write_text("\n".join(random.sample(quoted, random.randint(0, len(quoted)))))
        folder.config["remove"] = [str(listed)] * (random.random() < 0.8)


def change_a_setting(folder, random):
    (*sections, name), values = random.choice(SETTINGS)
    section = folder.config[sections[0]] if sections else folder.config
    section[name] = random.choice([value for value in values if value != section.get(name, values[0])])


def kill(folder, random):
    change_a_setting(folder, random)
    before, jobs, delay = folder.finished(), random.randrange(8), random.random() / 2
    with folder.started() as process:
        while process.poll() is None and len(folder.finished().items() - before.items()) < jobs:
            time.sleep(0.02)
        time.sleep(delay)
    folder.run("--unlock")


EVENTS = [edit, add, remove, touch, tidy, kill, *[damage] * 3, *[change_a_setting] * 3, *[take_down] * 2]


def run_until_finished(folder):
    """A run may stop only for damage, and never twice for the same."""
    named = set()
    while True:
        console = folder.run(fails=None)
        assert "Traceback" not in console, console
        if not folder.failed:
            return
        findings = set(re.findall(r"(\S+) is damaged", console))
        assert findings - named, console
        named |= findings


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_random_events(tmp_path, seed):
    random = Random(seed)
    folder = Workspace.tiny(tmp_path / "project", dedup={"method": "none", "band_jobs": 1})
    folder.config["sources"]["s"]["paths"] = ["data"]
    folder.config["shards"] |= {"valid": 0.2, "test": 0}
    folder.config["tokenizer"] = {"vocab_size": 270}
    folder.environment = with_helper_jobs(tmp_path) if seed % 2 else None
    folder.config["corpus_dir"] = "pool" if seed % 3 else None
    add(folder, random)
    add(folder, random)
    for name in OWN_FILES:
        (folder.results / name).parent.mkdir(parents=True, exist_ok=True)
        (folder.results / name).write_text(name)
    folder.run()
    for number in range(ROUNDS):
        for event in random.choices(EVENTS, k=4):
            print(number, event.__name__)
            event(folder, random)
        inputs = {path: path.read_bytes() for path in inputs_of(folder)}
        run_until_finished(folder)
        fresh = built_afresh(folder, tmp_path / f"fresh {number}", "data", "report")
        made = {name: digest for name, digest in folder.deliverables().items() if name not in OWN_FILES}
        assert made == fresh.deliverables()
        assert folder.counts() == fresh.counts()
        assert {path: path.read_bytes() for path in inputs_of(folder)} == inputs
        assert [(folder.results / name).read_text() for name in OWN_FILES] == OWN_FILES
