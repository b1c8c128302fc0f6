"""The `score` job with a small BERT beside a plain `transformers` loop, and with a function and a fastText model."""

import time
from pathlib import Path

from corpus import Corpus, read_jsonl
from measure import config_for, emptied, options, print_table, report_of, run_workflow

from corpusmill.engine.records import stored_ledgers
from corpusmill.pipeline import paths_in

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"


def job_row(name, file, score, folder):
    clean = {"preset": "none", "scores": {"s": score}}
    run_workflow(
        config_for(file, clean=clean, outputs={"jsonl": {}}, tokenizer={}, shards={"count": 1}), emptied(folder)
    )
    (usage,) = (it.usage for job, it in stored_ledgers(paths_in(folder / "results")).items() if job.stage == "score")
    documents = report_of(folder)["sources"]["corpus"]["read"]
    return [
        name,
        documents,
        usage.cpu_seconds,
        f"{documents / usage.cpu_seconds:.1f}",
        usage.peak_mb,
        usage.requested_mb,
    ]


def plain_row(file):
    started = time.process_time()
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    torch.set_num_threads(1)
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModelForSequenceClassification.from_pretrained(MODEL)
    texts = list(read_jsonl(file))
    with torch.inference_mode():
        for text in texts:
            model(**tokenizer(text, truncation=True, return_tensors="pt"))
    seconds = time.process_time() - started
    return ["A plain loop over that model", len(texts), f"{seconds:.1f}", f"{len(texts) / seconds:.1f}", "", ""]


def trained_fasttext(corpus):
    """With the dimensions and word pairs of DCLM's, on labels that mean nothing."""
    import fasttext

    def write(path):
        lines = (f"__label__{len(text) % 2} {' '.join(text.split())}\n" for text in read_jsonl(corpus.web(2)))
        (examples := Path(f"{path}.txt")).write_text("".join(lines))
        fasttext.train_supervised(str(examples), wordNgrams=2, epoch=1, verbose=0).save_model(str(path))

    return corpus.file("fasttext.bin", write)


def main():
    arguments = options(__doc__).parse_args()
    corpus, run = Corpus(arguments.data, arguments.folder / "inputs"), arguments.folder / "run"
    rows = [
        job_row("A trivial `function`", corpus.web(), {"function": "peers:lengths"}, run),
        job_row("`fasttext`", corpus.web(), {"fasttext": str(trained_fasttext(corpus)), "label": "1"}, run),
        job_row("`model`", corpus.web(1.5), {"model": MODEL}, run),
        plain_row(corpus.web(1.5)),
    ]
    print_table(["Score", "Documents", "CPU s", "Documents a second", "Peak MB", "Requested MB"], rows)


if __name__ == "__main__":
    main()
