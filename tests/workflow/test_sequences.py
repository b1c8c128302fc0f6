"""Whatever happens between runs, nothing held out or removed is trained on, no tokenizer is lost, and the folders end
with the bytes of fresh runs.
"""

import copy
import json
import os
import re
import shutil
import time
from random import Random

import pytest

from corpusmill.errors import UserError
from support.cli import Workspace, corpusmill
from support.fates import assert_audit_agrees
from support.mixes import write_records
from support.project import flip_a_bit, with_helper_jobs

#: SEQUENCES=40 tries more.
SEEDS = range(int(os.environ.get("SEQUENCES", "2")))
WORDS = ["mill", "wheel", "weir", "grain", "flour", "river", "stone", "miller", "turns", "sleeps", "the", "under"]
OWN_FILES = ["notes.txt", "jsonl/notes.txt", "megatron/mine.bin", "tokenizer/README", "logs/a.log", "work/scratch/a"]
#: The settings that draw the splits anew.
SPLIT_SETTINGS = [(["seed"], [0, 1]), (["shards", "split_by"], ["text", "id"]), (["shards", "valid"], [0.2, 0.1])]
SETTINGS = [
    (["part_mb"], [256, 0.002]),
    (["mix"], [{}, {"budget_tokens": 1000}, {"budget_tokens": 4000}]),
    (["shards", "count"], [1, 2, 3]),
    (["clean", "repair"], ["none", "safe"]),
    (["clean", "min_chars"], [0, 50]),
    (["clean", "min_words"], [0, 8]),
    (["shards", "shuffle"], [True, False]),
    (["dedup", "method"], ["exact", "none", "near"]),
    (["tokenizer", "vocab_size"], [270, 280]),
    (
        ["outputs"],
        [
            {"jsonl": {}, "megatron": {}},
            {"jsonl": {}},
            {"jsonl": {}, "audit": {}, "parquet": {}},
            {"jsonl": {}, "megatron": {"merge": True}, "llmc": {}},
            {"jsonl": {}, "megatron": {"by_source": True}, "packed": {"seq_length": 16}, "text": {"joined": True}},
        ],
    ),
]


def wordings(folder, pattern="*"):
    return {" ".join(document["text"].split()) for document in folder.documents(pattern)}


class Story:
    """A user's two folders, of which `later` extends `base`, with what the user has seen and meant so far."""

    def __init__(self, path, seed, *, in_process):
        self.random, self.path, self._in_process = Random(seed), path, in_process
        config = {"sources": {"s": {"format": "jsonl", "paths": ["data"]}}, "corpus_dir": "pool" if seed % 2 else None}
        config |= {
            "clean": {"preset": "none"},
            "dedup": {"band_jobs": 1},
            "tokenizer": {"train": "bpe", "vocab_size": 270},
        }
        config |= {
            "shards": {"count": 1, "valid": 0.2, "test": 0},
            "outputs": {"jsonl": {}, "megatron": {}, "audit": {}},
        }
        self.base, self.is_extended = Workspace(path / "project", config), False
        #: The lines of the takedown list, by the text that they are meant to keep out.
        self.takedowns = {}
        self.held_out, self.tokenizers = set(), set()
        for name in ("data/a", "data/b", "more/a"):
            write_records(self.base.path / f"{name}.jsonl", self.new_records())

    @property
    def later(self):
        config = copy.deepcopy(self.base.config) | {"output_dir": "later", "extends": "results", "mix": {}}
        config.pop("subsets", None)
        config["sources"] = {"both": {"format": "jsonl", "paths": ["data", "more"]}}
        return Workspace(self.base.path, config)

    @property
    def folders(self):
        return [self.base, self.later][: 1 + self.is_extended]

    @property
    def has_phases(self):
        return "phases" in self.base.config

    def new_records(self):
        numbers = self.random.sample(range(10**9), 20)
        texts = (
            " ".join([f"n{number}", *self.random.choices(WORDS, k=self.random.randint(5, 20))]) for number in numbers
        )
        return [{"text": text, "url": f"https://site.example/{text.split()[0]}"} for text in texts]

    def inputs(self):
        return sorted((self.base.path / "data").iterdir())

    def write_list(self):
        (self.base.path / "list.txt").write_text(
            "".join(f"{it}\n" for lines in self.takedowns.values() for it in lines)
        )

    def _try(self, folder):
        """The message that the run stops with, if any."""
        if not self._in_process:
            console = folder.run(fails=None, env=self.base.environment)
            assert "Traceback" not in console, console
            return console if folder.failed else None
        try:
            folder.update()
        except UserError as error:
            return str(error)

    def finish(self, folder):
        """Run, and do what each stop says. A run never stops twice for the same."""
        seen = set()
        while message := self._try(folder):
            lines = re.findall("^text:[0-9a-f]{32}$", message, re.MULTILINE)
            causes = {*re.findall(r"(\S+) is damaged", message), *lines}
            causes.update(re.findall("would move into train|they would be back|Delete those lines [^.]*", message))
            assert causes - seen, message
            seen |= causes
            if "would move into train" in message:
                folder.config["shards"]["keep_held_out"] = False
                self.held_out.clear()
            if foreign := re.search(r"(\S+) is damaged.* only reads that file", message):
                (folder.path / foreign[1]).unlink()
                self.finish(self.base)
            if "they would be back" in message:
                folder.config["remove"] = self.base.config["remove"] = "list.txt"
            if lines:
                self.takedowns = {text: [it for it in its if it not in message] for text, its in self.takedowns.items()}
                self.takedowns[None] = [*self.takedowns.get(None, ()), *lines]
                self.write_list()
        folder.config["shards"].pop("keep_held_out", None)

    def check(self, name):
        before = {path: path.read_bytes() for path in self.inputs()}
        lists = None
        while lists != self.takedowns:  # What one folder's stop adds to the list is a change for the other.
            lists = copy.deepcopy(self.takedowns)
            for number in range(len(self.folders)):
                self.finish(self.folders[number])
        assert {path: path.read_bytes() for path in self.inputs()} == before

        trained = set().union(*(wordings(folder, "train*") for folder in self.folders))
        assert self.takedowns.keys().isdisjoint(set().union(*map(wordings, self.folders)))
        assert trained.isdisjoint(self.held_out)
        if self.base.config["shards"].get("split_by") != "id":
            self.held_out |= wordings(self.base, "valid*") - trained

        for folder in self.folders:
            self.tokenizers.add((folder.results / "tokenizer/tokenizer.json").read_bytes())
        assert self.tokenizers <= {file.read_bytes() for file in self.base.path.glob("[lr]*/**/tokenizer.json")}

        fresh = self.path / name
        shutil.copytree(self.base.path, fresh, ignore=shutil.ignore_patterns("results", "later", "*pool", ".snakemake"))
        for folder in self.folders:
            anew = Workspace(fresh, folder.config).build()
            made = {file: digest for file, digest in folder.deliverables().items() if file not in OWN_FILES}
            assert made == anew.deliverables() and folder.counts() == anew.counts()
            if "audit" in folder.config["outputs"]:
                assert_audit_agrees(folder)


def records_in(path):
    return list(map(json.loads, path.read_text().splitlines()))


def shift_lines(story):
    records = records_in(path := story.random.choice(story.inputs()))
    write_records(path, story.random.choice([records[1:], records[::-1], [records[-1], *records]]))


def add_a_file(story):
    write_records(story.base.path / f"data/{story.random.randrange(1000)}.jsonl", story.new_records())


def add_mirrors(story):
    """Of removed and held-out texts, at other addresses and with other white space."""
    texts = [*filter(None, story.takedowns), *sorted(story.held_out)[:2], "A page of its own."]
    records = [{"text": text.replace(" ", "\n", 1), "url": "https://mirror.example/"} for text in texts]
    folder = story.random.choice(["data", "more"])
    write_records(story.base.path / f"{folder}/{story.random.randrange(1000)}.jsonl", records)


def lose_a_file(story):
    if len(paths := [path for path in story.inputs() if len(records_in(path)) > 10]) > 2:
        story.random.choice(paths).unlink()


def touch(story):
    os.utime(story.random.choice(story.inputs()))


def tidy(story):
    corpusmill(story.base.path, "tidy", "--output-dir", story.random.choice(story.folders).results)


def extend(story):
    story.is_extended = True


def take_down(story):
    documents = [it for it in story.random.choice(story.folders).documents() if "mirror" not in it["meta"]["url"]]
    for document in story.random.sample(documents, 2):
        entry = story.random.choice([document["id"], document["meta"]["url"]])
        story.takedowns[" ".join(document["text"].split())] = [entry]
    story.write_list()
    story.base.config["remove"] = "list.txt"


def purge(story):
    for path in story.inputs():
        write_records(path, [record for record in records_in(path) if record["text"] not in story.takedowns])


def forget_the_list(story):
    story.base.config.pop("remove", None)


def put_all_back(story):
    story.takedowns, story.base.config["remove"] = {}, []


def change(story, settings):
    (*sections, name), values = story.random.choice(settings)
    section = story.base.config[sections[0]] if sections else story.base.config
    section[name] = copy.deepcopy(story.random.choice([it for it in values if it != section.get(name, values[0])]))


def change_a_setting(story):
    change(story, SETTINGS)
    if story.has_phases:
        story.base.config.pop("mix", None)
        story.base.config["outputs"].get("megatron", {}).pop("by_source", None)


def change_the_phases(story):
    """Add a phase, or change one, or take the last away."""
    config, random = story.base.config, story.random
    config["subsets"] = {"long": {"source": "s", "where": {"chars": {"top": 0.5}}}}
    phases = config.setdefault("phases", {})
    name = f"p{random.randint(min(1, len(phases)), len(phases))}"
    weights = random.choice([{"s": 1}, {"long": 1}, {"s": 2, "long": 1}])
    phases[name] = {"budget_tokens": random.choice([1500, 4000]), "weights": weights}
    if len(phases) > 2 and random.random() < 0.5:
        phases.popitem()


def change_the_pool(story):
    change(story, [(["corpus_dir"], [None, "pool", "other pool"])])


def change_the_splits(story):
    change(story, SPLIT_SETTINGS)
    story.held_out.clear()


def damage(story):
    """A bit of a work file or a ledger flips, or any file of the run's is cut or lost."""
    folder, random = story.base, story.random
    spared = {folder.results / name for name in OWN_FILES} | set(folder.results.glob("*tokenizer*/**/*"))
    files = sorted(path for path, (size, _) in folder.snapshot().items() if size and path not in spared)
    if random.random() < 0.6:
        flip_a_bit(random.choice([path for path in files if path.is_relative_to(folder.results / "work")]), random)
    else:
        path = random.choice([path for path in files if not {"logs", "ledgers", "retired"} & set(path.parts)])
        random.choice([path.unlink, lambda: os.truncate(path, path.stat().st_size // 2)])()


def kill(story):
    story.random.choice([change_a_setting, shift_lines])(story)
    folder, jobs, delay = story.base, story.random.randrange(12), story.random.random() / 2
    before = folder.finished()
    with folder.started(cold=False) as process:
        while process.poll() is None and len(folder.finished().items() - before.items()) < jobs:
            time.sleep(0.02)
        time.sleep(delay)


#: Every story has these, in any order.
CERTAIN = [shift_lines, take_down, extend, change_the_pool]
LIKELY = [*CERTAIN[:2] * 2, add_a_file, add_mirrors, add_mirrors, lose_a_file, touch, tidy, purge, purge]
LIKELY += [forget_the_list, put_all_back, change_the_splits, *[change_a_setting] * 3]


def tell(story, certain, others):
    for name in OWN_FILES:
        (story.base.results / name).parent.mkdir(parents=True, exist_ok=True)
        (story.base.results / name).write_text(name)
    story.check("fresh")
    events = [*certain, *story.random.choices(LIKELY, k=others)]
    for number, event in enumerate(story.random.sample(events, len(events))):
        print(number, event.__name__)
        event(story)
        story.check(f"fresh {number}")
    assert [(story.base.results / name).read_text() for name in OWN_FILES] == OWN_FILES


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(len(SEEDS) + 1))
def test_random_events(tmp_path, seed):
    tell(Story(tmp_path, seed, in_process=True), CERTAIN, others=10)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_random_events_with_kills_and_damage_under_snakemake(tmp_path, seed):
    story = Story(tmp_path, seed, in_process=False)
    story.base.environment = with_helper_jobs(tmp_path) if seed % 2 else None
    tell(story, [*CERTAIN, kill, damage, damage], others=1)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_random_events_in_a_plan_of_phases(tmp_path, seed):
    """Every other story is under Snakemake, which has to spare the shards that a change has left as they were."""
    story = Story(tmp_path, seed, in_process=seed % 2 == 0)
    change_the_phases(story)
    certain = [take_down, shift_lines, *[change_the_phases] * 3]
    tell(story, [*certain, kill, damage] if seed % 2 else certain, others=1 if seed % 2 else 8)
