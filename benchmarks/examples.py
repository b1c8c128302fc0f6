"""The speed and memory of the output jobs, each on one shard, beside `tokenizers` alone on the same text.

Rates are MB of text per CPU second of the whole job, with start-up, reading and writing. The marginal rate is taken
between a tenth of the text and all of it.
"""

import time
from statistics import median

import orjson
from corpus import Corpus, read_jsonl
from measure import MB, emptied, measure, options, print_table, run_workflow

from corpusmill.workflow.script import launch_command

SHARD = "train_00000"
JOBS = {
    "bert, TFRecord": ("bert", {"bert": {}}),
    "bert, whole words, HDF5": ("bert", {"bert": {"container": "hdf5", "do_whole_word_mask": True}}),
    "bert, Parquet": ("bert", {"bert": {"container": "parquet"}}),
    "electra": ("electra", {"electra": {}}),
    "tokenize": ("tokenize", {"megatron": {}}),
    "text": ("text", {"text": {}}),
    "jsonl": ("jsonl", {"jsonl": {}}),
}


class Shard:
    """A folder in which the workflow has made one shard of `source`, and the tokenizer."""

    def __init__(self, folder, source, tokenizer):
        self.folder = emptied(folder)
        self.config = {
            "memory_mb": 500,
            "sources": {"corpus": {"format": "jsonl", "paths": [str(source)]}},
            "clean": {"preset": "none"},
            "shards": {"count": 1, "valid": 0.0, "test": 0.0},
            "tokenizer": {"load": tokenizer},
        }
        run_workflow(self.config, self.folder)
        self.megabytes = self.ledger("shard")["accounts"][SHARD]["kept"]["bytes"] / MB

    def ledger(self, stage):
        return orjson.loads((self.folder / "results" / "work" / "ledgers" / stage / f"{SHARD}.json").read_bytes())

    def run(self, stage, outputs):
        """CPU seconds and peak MB of one job."""
        (self.folder / "job.json").write_bytes(orjson.dumps(self.config | {"outputs": outputs}))
        one_thread = dict.fromkeys(["RAYON_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
        cost = measure([*launch_command("job.json"), f"--job={stage}/{SHARD}"], self.folder, **one_thread)
        return cost.cpu, self.ledger(stage)["usage"]["peak_mb"]


def rate_of(encode, texts):
    started = time.process_time()
    encode(texts)
    return sum(len(text.encode()) for text in texts) / MB / (time.process_time() - started)


def tokenizers_rate(shard, texts):
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(shard.folder / "results" / "tokenizer" / "tokenizer.json"))
    return rate_of(lambda batch: tokenizer.encode_batch_fast(batch, add_special_tokens=False), texts)


def compare(small, large, jobs, texts, repeats):
    reference = median(tokenizers_rate(large, texts) for _ in range(repeats))
    rows = [["`tokenizers`, encoding alone", f"{reference:.2f}", "", "1", ""]]
    for name in jobs:
        (start, _), (cpu, peak) = (
            map(median, zip(*(shard.run(*JOBS[name]) for _ in range(repeats)), strict=True)) for shard in (small, large)
        )
        rate, marginal = large.megabytes / cpu, (large.megabytes - small.megabytes) / (cpu - start)
        rows.append([name, f"{rate:.1f}", f"{marginal:.1f}", f"{rate / reference:.1f}", f"{peak:.0f}"])
    print_table([f"{large.megabytes:.0f} MB", "MB/s", "Marginal MB/s", "Times `tokenizers`", "Peak MB"], rows)


def main():
    parser = options(__doc__)
    parser.add_argument("--megabytes", type=int, default=50)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    arguments = parser.parse_args()
    corpus, work = Corpus(arguments.data, arguments.folder / "inputs"), arguments.folder.resolve() / "examples"
    sources = [corpus.web(arguments.megabytes // 10), corpus.web(arguments.megabytes)]
    wordpiece = str(arguments.data.resolve() / "reference" / "bert-tfrecord" / "vocab.txt")
    shards = [Shard(work / source.stem, source, wordpiece) for source in sources]
    compare(*shards, arguments.jobs, list(read_jsonl(sources[0])), arguments.repeats)


if __name__ == "__main__":
    main()
