"""The paths under `output_dir`. Each output's stage names the files within its own folder."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple


class JobId(NamedTuple):
    """A stage and the values of its wildcards, such as `JobId("clean", ("wiki", "3fa2"))`."""

    stage: str
    names: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "/".join((self.stage, *self.names))

    @classmethod
    def parse(cls, text: str) -> "JobId":
        stage, *names = text.split("/")
        return cls(stage, tuple(names))


#: The stages that make the corpus. Their files depend on no setting of a mix or an output.
CORPUS_STAGES = (
    "download",
    "split",
    "scan",
    "plan",
    "find_templates",
    "templates",
    "extract",
    "hash_lines",
    "common_lines",
    "fetch_gpt2",
    "clean",
    "fetch_model",
    "score",
    "concatenate",
)


@dataclass(frozen=True)
class Paths:
    root: Path

    @cached_property
    def work_dir(self) -> Path:
        return self.root / "work"

    @cached_property
    def corpus_dir(self) -> Path:
        """Holds the files of `CORPUS_STAGES`, or with the setting of this name the links to them."""
        return self.work_dir

    def work(self, stage: str, *names: str, suffix: str = "") -> Path:
        """An intermediate file or folder of a stage: `<stage>/<names><suffix>`."""
        folder = self.corpus_dir if stage in CORPUS_STAGES else self.work_dir
        return folder / ("/".join((stage, *names)) + suffix)

    def name_of(self, path: Path) -> str:
        """How ledgers and the manifest spell a path."""
        return path.relative_to(self.root).as_posix()

    # The corpus

    def downloads(self, source: str) -> Path:
        return self.work("download", source)

    def receipt(self, source: str) -> Path:
        return self.work("download", source, "receipt.jsonl")

    def dead_links(self, source: str) -> Path:
        return self.work("download", source, "dead_links.tsv")

    @property
    def hosts(self) -> Path:
        return self.work("download", ".hosts")

    def chunk(self, source: str, chunk: str) -> Path:
        return self.work("split", source, chunk, suffix=".zst")

    def chunk_listing(self, source: str) -> Path:
        return self.work("split", source, "chunks.txt")

    def pieces(self, source: str, part: str) -> Path:
        return self.work("plan", source, part, suffix=".jsonl")

    def planned_files(self, source: str) -> Path:
        return self.work("plan", source, "files.jsonl")

    def part_listing(self, source: str) -> Path:
        return self.work("plan", source, "parts.txt")

    def scanned(self, source: str, share: str) -> Path:
        return self.work("scan", source, share, suffix=".memo")

    def plan_memo(self, source: str) -> Path:
        return self.work("plan", source, suffix=".memo")

    def found_templates(self, source: str, part: str) -> Path:
        return self.work("find_templates", source, part, suffix=".jsonl.zst")

    def unpacked(self, source: str, part: str, piece: int) -> Path:
        """The XML of a piece in bzip2, as a chunk."""
        return self.work("find_templates", source, part, suffix=f".{piece}.zst")

    def templates(self, source: str) -> Path:
        return self.work("templates", source, suffix=".sqlite")

    def part(self, stage: str, source: str, part: str) -> Path:
        """A part as `extract`, `hash_lines` or `clean` wrote it."""
        return self.work(stage, source, part, suffix=".parquet")

    def bad_records(self, source: str, part: str) -> Path:
        return self.work("extract", source, part, suffix=".bad.jsonl")

    @property
    def gpt2(self) -> Path:
        return self.work("fetch_gpt2", "tokenizer.json")

    def common_lines(self, source: str) -> Path:
        return self.work("common_lines", source, suffix=".hashes")

    def model(self, model: str) -> Path:
        """The folder of a model's files."""
        return self.work("fetch_model", model)

    def scores(self, source: str, part: str, score: str) -> Path:
        return self.work("score", source, part, score, suffix=".scores")

    def listing(self, job: JobId) -> Path:
        return self.work(job.stage, *job.names, suffix=".txt")

    def index(self, source: str) -> Path:
        return self.work("concatenate", source, suffix=".index")

    # A mix

    def ngrams(self, column: str) -> Path:
        return self.work("eval_ngrams", column, suffix=".npy")

    @property
    def evaluation_items(self) -> Path:
        return self.work("eval_ngrams", "items.parquet")

    def matched(self, source: str, part: str) -> Path:
        return self.work("overlap", source, part, suffix=".matched.jsonl")

    def overlap(self, source: str, part: str) -> Path:
        return self.work("overlap", source, part, suffix=".hits")

    def signatures(self, source: str, part: str) -> Path:
        return self.work("minhash", source, part, suffix=".signatures")

    def earlier_signatures(self, folder: str, piece: str) -> Path:
        return self.work("minhash_earlier", folder, piece, suffix=".signatures")

    def matches(self, group: str) -> Path:
        return self.work("bands", group, suffix=".pairs")

    def verdicts(self, source: str) -> Path:
        return self.work("dedup", source, suffix=".verdicts")

    def duplicates(self, source: str) -> Path:
        return self.work("dedup", source, suffix=".duplicates")

    @property
    def sample(self) -> Path:
        return self.work("sample", suffix=".parquet")

    @property
    def encoder_choice(self) -> Path:
        return self.work("tokenizer", "encoder.json")

    @property
    def prepared_tokenizer(self) -> Path:
        """The copy of the tokenizer that gigatoken loads."""
        return self.work("tokenizer", "gigatoken.json")

    @property
    def compact_tokenizer(self) -> Path:
        """The copy that the reference loads beside gigatoken."""
        return self.work("tokenizer", "reference.json")

    def token_counts(self, source: str) -> Path:
        return self.work("count_tokens", source, suffix=".counts")

    def listed(self, source: str, part: str) -> Path:
        return self.work("lookup", source, part, suffix=".listed")

    def listed_signatures(self, source: str, part: str) -> Path:
        return self.work("lookup", source, part, suffix=".signatures")

    @property
    def removed(self) -> Path:
        return self.work("remove", "documents.ids")

    @property
    def removed_signatures(self) -> Path:
        """By these, a folder that extends this one knows near copies of the removed documents."""
        return self.work("remove", "documents.signatures")

    @property
    def removed_marks(self) -> Path:
        """One for each of `removed_signatures`."""
        return self.work("remove", "documents.marks")

    @property
    def takedowns(self) -> Path:
        """Which entries have taken which texts, in any run."""
        return self.work("takedowns", suffix=".json")

    @property
    def lists(self) -> Path:
        """The lists under `remove`, as they were when the run started."""
        return self.work("lists", suffix=".json")

    @property
    def layout(self) -> Path:
        return self.work("layout", suffix=".npz")

    @property
    def held_out(self) -> Path:
        """The marks of all text that the folder has held out, which no later layout may train on by accident."""
        return self.work("held_out", suffix=".hashes")

    def slices(self, job: JobId) -> Path:
        """What a `scatter` or `regroup` job wrote."""
        return self.work(job.stage, *job.names, suffix=".slices")

    @property
    def slice_listing(self) -> Path:
        return self.work("gather", suffix=".txt")

    def shard(self, shard: str) -> Path:
        return self.work("shard", shard, suffix=".parquet")

    def figures(self, job: JobId) -> Path:
        """The result of a job that only counts or measures."""
        return self.work(job.stage, *job.names, suffix=".json")

    @property
    def catalog(self) -> Path:
        """What `tidy` keeps of the tables that it frees."""
        return self.work("catalog")

    # Deliverables

    def deliverable(self, *names: str) -> Path:
        """A file or folder that users take away."""
        return self.root.joinpath(*names)

    @property
    def tokenizer(self) -> Path:
        return self.deliverable("tokenizer")

    @property
    def previous_tokenizers(self) -> Path:
        """No job owns these, so no run removes one."""
        return self.root / "previous_tokenizers"

    @property
    def manifest(self) -> Path:
        return self.deliverable("SHA256SUMS")

    @property
    def report(self) -> Path:
        return self.deliverable("report.json")

    @property
    def page(self) -> Path:
        return self.deliverable("report.html")

    @property
    def card(self) -> Path:
        return self.deliverable("report.md")

    # The records of runs

    @cached_property
    def ledgers(self) -> Path:
        return self.work("ledgers")

    def ledger(self, job: JobId) -> Path:
        return self.ledgers / f"{job}.json"

    @property
    def retired(self) -> Path:
        """Ledgers that no longer count. They name the files that `verify` may have to remove."""
        return self.work("retired")

    @property
    def states(self) -> Path:
        return self.work("states")

    def state(self, job: JobId) -> Path:
        """Exists while a job runs, and after it failed."""
        return self.states / f"{job}.json"

    @property
    def scratches(self) -> Path:
        return self.work("scratch")

    def scratch(self, job: JobId) -> Path:
        return self.scratches / f"{job}.tmp"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def last_run(self) -> Path:
        """Names the config files of the latest run. It outlives `work/`, and shows that `logs/` is the run's."""
        return self.logs / "last_run.json"

    @property
    def set_aside(self) -> Path:
        """Deliverables that were cut or edited, and then made anew."""
        return self.work("set_aside")

    @property
    def configs(self) -> Path:
        """The checked configs that runs started with."""
        return self.work("configs")

    @property
    def lock(self) -> Path:
        return self.work("lock")

    @property
    def marker(self) -> Path:
        """Written anew by each run, so that it is newer than every output."""
        return self.work("out_of_date")

    @property
    def submitted(self) -> Path:
        """Exists if the latest run sent its jobs to SLURM."""
        return self.work("submitted")

    @property
    def megatron_cache(self) -> Path:
        """The trainer writes its indices here."""
        return self.work_dir / "megatron_cache"

    @property
    def submissions(self) -> Path:
        """Holds a list of jobs for each SLURM job that is under way."""
        return self.work("submissions")


def is_work_file(name: str) -> bool:
    """For a path as `Paths.name_of` spells it. Any other file is a deliverable."""
    return name.startswith("work/")
