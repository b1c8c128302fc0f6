"""The speed of single stages. A job's CPU time is its ledger's, which leaves out the imports that it is forked with."""

import shutil
from functools import partial

import numpy as np
import pypdfium2
from corpus import MB, read_jsonl, up_to
from measure import BERT, GPT2, ONE_SHARD, ROOT, UNCLEANED, config_for, emptied, print_table, ratio, timed, with_source
from quality import BOOKS, bare_text, debian_manuals
from tokenizers import Tokenizer

from corpusmill.base.text.arrays import BATCH_BYTES
from corpusmill.clean.cleaner import clean_batch
from corpusmill.clean.cleaning import Cleaning
from corpusmill.clean.language import identify
from corpusmill.clean.settings import Clean, SourceCleanSettings
from corpusmill.clean.steps.batches import Measured
from corpusmill.pipeline import paths_in
from support.cleaning import RULE_SETS, datatrove_keeps, extracted

#: Llama 3's vocabulary and split pattern, in a repository that is not gated.
LLAMA3 = "HuggingFaceTB/SmolLM3-3B"
T5, XLMR = "google-t5/t5-small", "FacebookAI/xlm-roberta-base"
_CHAT_MODEL, _CLASSIFIER = "HuggingFaceTB/SmolLM2-135M-Instruct", "cross-encoder/ms-marco-MiniLM-L6-v2"
_SEARCHES = {
    "A sentence": ["It was the best of times"],
    "The same in any case": ["--ignore-case", "it was the best of times"],
    "A regular expression": ["--regex", r"\b\d{3}-\d{3}-\d{4}\b"],
}


def one_shard(path, **settings):
    return config_for(path, language=None) | UNCLEANED | ONE_SHARD | settings


def encoding(path, name):
    """T5 knows no Chinese, but its rate still counts."""
    return one_shard(path, tokenizer={"load": name, "max_unknown_rate": 1})


def _rate(bench, config, *stages):
    (run,) = bench.best(config)
    return ratio(run.text_mb, run.seconds(*stages))


def _megabytes(texts):
    return sum(len(text.encode()) for text in texts) / MB


def wikitext(bench):
    """From bzip2 to text, in MB of XML."""
    small, large = bench.corpus.wikipedia(2), bench.corpus.wikipedia(20)
    config = config_for(bench.corpus.wikipedia(), format="wikipedia")
    seconds = min(
        bench.run(config, "extracted").seconds("split", "find_templates", "extract") for _ in range(bench.repeats)
    )
    ours = ratio(bench.corpus.megabytes(bench.corpus.wikipedia()), seconds)
    print_table(["MB per CPU s", "WikiExtractor"], [[ours, bench.peer_rate("wikiextractor_alone", small, large)]])


def _cleaned(texts, settings):
    """Which texts pass, and the CPU seconds for measuring and judging them once the tables are loaded."""
    cleaning = Cleaning("web", Clean.model_validate(settings), SourceCleanSettings(), paths_in(ROOT).file("fetch_gpt2"))
    rows = int(len(texts) * BATCH_BYTES / MB / _megabytes(texts))
    batches = [extracted("web", texts[start : start + rows]) for start in range(0, len(texts), rows)]

    def passing(batch):
        measured = Measured(clean_batch(cleaning, batch)[1])
        return ~np.logical_or.reduce([it.rows for step in cleaning.steps for it in step.rejections(measured)])

    passing(batches[0][:100])
    return timed(lambda: np.concatenate([passing(batch) for batch in batches]))


def cleaning(bench):
    """The default preset and the rule sets, without reading and writing."""
    long = list(read_jsonl(bench.corpus.web()))
    inputs = {"4 kB": long, "100 characters": [text[:100] for text in long] * 10}
    print_table(
        ["Documents", "MB per CPU s"], [[size, _megabytes(it) / _cleaned(it, {})[1]] for size, it in inputs.items()]
    )

    pages = up_to(bench.corpus.web_pages(), 100 * bench.scale)
    texts, rows = [text for text in pages if identify(text) == "en"], []
    for rule_set in RULE_SETS:
        datatrove_keeps(rule_set, texts[:5])
        expected, their_seconds = timed(datatrove_keeps, rule_set, texts)
        kept, seconds = _cleaned(texts, {"preset": "none", rule_set: True})
        rows.append(
            [rule_set, *(_megabytes(texts) / it for it in (seconds, their_seconds)), f"{np.mean(kept == expected):.1%}"]
        )
    print_table([f"Rules, on {len(texts):,} documents", "MB per CPU s", "datatrove", "Agreement"], rows)


def near_dedup(bench):
    """Near dedup, beside datatrove's MinHash."""
    corpus = bench.corpus
    ours = _rate(bench, one_shard(corpus.web(), dedup={"method": "near"}), "minhash", "bands", "dedup")
    print_table(["MB per CPU s", "datatrove"], [[ours, bench.peer_rate("minhash", corpus.web(1), corpus.web(5))]])


def encoders(bench):
    """The job `tokenize` on one shard of distinct text, beside the `tokenizers` library."""
    rows = []
    for name in bench.some([GPT2, LLAMA3, BERT, T5, XLMR]):
        row = [name]
        for path in bench.some([bench.corpus.web(), bench.corpus.chinese()]):
            row.append(_rate(bench, encoding(path, name), "tokenize"))
            library, texts = Tokenizer.from_pretrained(name), list(up_to(read_jsonl(path), 2))
            row.append(_megabytes(texts) / timed(partial(_encode_each, library, texts))[1])
        rows.append(row)
    print_table(["Tokenizer", "English, MB per CPU s", "`tokenizers`", "Chinese", "`tokenizers`"], rows)


def _encode_each(library, texts):
    for text in texts:
        library.encode(text, add_special_tokens=False)


def unigram(bench):
    """The job `tokenize` with a trained Unigram, in turns with `sentencepiece` on the same model."""
    corpus, rows = bench.corpus, []
    trained = {"train": "unigram", "vocab_size": 1000 if bench.is_tiny else 32000, "sample_mb": 15}
    config = one_shard(corpus.web(), tokenizer=trained)
    model = bench.run(config, "measure_tokenizer").folder / "results" / "tokenizer" / "tokenizer.model"
    for _ in range(bench.repeats):
        run = bench.run(config, "--forcerun", "tokenize", again=True)
        theirs = bench.peer_rate("sentencepiece", corpus.web(1), corpus.web(), model)
        rows.append([ratio(run.text_mb, run.seconds("tokenize")), theirs])
    print_table(["MB per CPU s", "`sentencepiece`"], [list(map(max, zip(*rows, strict=True)))])


def conversations(bench):
    """The job `tokenize` with SmolLM2's template, beside the same words as plain text."""
    rows = []
    for size in bench.some([4000, 1000]):
        plain = with_source(encoding(bench.corpus.conversations(size), _CHAT_MODEL), keep_fields=[])
        chat = with_source(plain, text_field="messages", chat_template=True)
        rows.append([size, *(_rate(bench, config, "tokenize") for config in (chat, plain))])
    print_table(["Characters", "MB per CPU s", "Plain text"], rows)


def examples(bench):
    """BERT's and ELECTRA's examples of length 128."""
    (run,) = bench.best(one_shard(bench.corpus.web(50), tokenizer={"load": BERT}, outputs={"bert": {}, "electra": {}}))
    print_table(["Output", "MB per CPU s"], [[it, ratio(run.text_mb, run.seconds(it))] for it in ("bert", "electra")])


def pdfs(bench):
    """`extract` on ten copies of five books, beside pypdfium2 alone."""
    share, folder = debian_manuals(bench), emptied(bench.folder / "pdfs")
    copies = [(book, folder / f"{name}-{n}.pdf") for name, (book, _) in BOOKS.items() for n in range(10)]
    files = [shutil.copy(share / book, copy) for book, copy in bench.some(copies)]
    pages = sum(len(pypdfium2.PdfDocument(file)) for file in files)
    ours = bench.run(config_for(folder, format="pdf"), "extracted").seconds("extract")
    print_table(["Pages per CPU s", "pypdfium2"], [[ratio(pages, ours), pages / timed(list, map(bare_text, files))[1]]])


def inspecting(bench):
    """`inspect grep` on 1 GB without its start, and the audit of 10 million short documents."""
    inputs, found = [bench.corpus.large(40), bench.corpus.large(1000)], []
    for path in inputs:
        bench.run(config_for(path))
        found.append({name: _search(bench, words) for name, words in bench.some(_SEARCHES)})
    rows = [[name, bench.rate(*inputs, seconds - found[0][name])] for name, seconds in found[1].items()]
    print_table(["Search", "MB per CPU s"], rows)
    config = config_for(bench.corpus.crawled(10), language=None, clean={"preset": "none"}, memory_mb=500)
    run = bench.run(config | {"outputs": {"megatron": {}, "audit": {}}})
    rows = [
        [it, run.seconds(it), f"{ratio(run.seconds(it), run.cpu):.1%}", run.peaks[it]]
        for it in ("survey", "audit_clusters", "audit")
    ]
    print_table(["Stage", "CPU s", "Of the run", "Peak MB"], rows)


def _search(bench, words):
    return min(
        bench.command("inspect", "grep", "-o", "results", *words, passing=(0, 1)).cpu for _ in range(bench.repeats)
    )


def scores(bench):
    """The job `score` on one thread."""
    corpus, rows = bench.corpus, []
    cases = {"fastText": (corpus.web(), {"fasttext": str(corpus.fasttext_model()), "label": "1"})}
    cases["A BERT of 90 MB"] = corpus.web(1.5), {"model": _CLASSIFIER}
    for name, (path, score) in bench.some(cases):
        run = bench.run(config_for(path, clean={"preset": "none", "scores": {"s": score}}), "dedup")
        rows.append([name, ratio(len(list(read_jsonl(path))), run.seconds("score"))])
    print_table(["Model", "Documents per CPU s"], rows)


PARTS = [wikitext, cleaning, near_dedup, encoders, unigram, conversations, examples, pdfs, inspecting, scores]
