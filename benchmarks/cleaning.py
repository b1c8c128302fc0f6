"""Cleaning against its references: accuracy, agreement, speed and memory. Needs the `readers` dependency group."""

import io
import sys
import time
from collections import Counter
from contextlib import redirect_stdout

import numpy as np
import orjson
from corpus import Corpus, read_jsonl, up_to
from measure import MB, ROOT, config_for, emptied, options, print_table, run_workflow

from corpusmill.base.facts import as_json
from corpusmill.base.text.arrays import BATCH_BYTES
from corpusmill.base.text.languages import IN_LANGDETECT, LANGUAGES, TWINS
from corpusmill.clean.cleaner import clean_batch
from corpusmill.clean.cleaning import Cleaning
from corpusmill.clean.facts import ConcatenateFacts
from corpusmill.clean.language import identify, identify_all
from corpusmill.clean.settings import Clean, SourceCleanSettings
from corpusmill.clean.steps.batches import Measured
from corpusmill.clean.steps.measures.megatron import detect_languages
from corpusmill.engine.ledger import Ledger
from corpusmill.pipeline import paths_in

sys.path.append(str(ROOT / "tests"))
from support.cleaning import RULE_SETS, Run, datatrove_keeps, extracted
from support.languages import filter_shares, joined, ntrex
from support.megatron_cleanup import plain_cleanup


def timed(function, *arguments):
    """The result, and the CPU seconds."""
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def megabytes(texts):
    return sum(len(text.encode()) for text in texts) / MB


def web_documents(corpus):
    return [text for path in sorted((corpus.data / "web" / "jsonl").iterdir()) for text in read_jsonl(path)]


def cleaned(texts, settings):
    """Which texts pass, and the CPU seconds for measuring and judging them once the tables are loaded."""
    cleaning = Cleaning("web", Clean.model_validate(settings), SourceCleanSettings(), paths_in(ROOT).gpt2)
    rows = int(len(texts) * BATCH_BYTES / MB / megabytes(texts))
    batches = [extracted("web", texts[start : start + rows]) for start in range(0, len(texts), rows)]

    def passing(batch):
        measured = Measured(clean_batch(cleaning, batch)[1])
        return ~np.logical_or.reduce([it.rows for step in cleaning.steps for it in step.rejections(measured)])

    passing(batches[0][:100])
    return timed(lambda: np.concatenate([passing(batch) for batch in batches]))


def language(corpus):
    records = map(orjson.loads, (corpus.data / "languages" / "paragraphs-udhr.jsonl").read_bytes().splitlines())
    known = [record for record in records if record["lang"] in IN_LANGDETECT]
    texts, labels = extracted("udhr", [it["text"] for it in known])["text"], [it["lang"] for it in known]
    ours, theirs = (np.mean(np.array(LANGUAGES)[find(texts)] == labels) for find in (identify_all, detect_languages))
    rows = [[f"UDHR, {len(set(labels))} languages", len(labels), f"{ours:.1%}", f"{theirs:.1%}"]]
    sets = [
        (f"News, {code}", code, read_jsonl(corpus.data / "languages" / code / "ntrex-news.jsonl"))
        for code in ("tr", "gu", "zh")
    ]
    passed = ours >= theirs
    for name, code, documents in [*sets, ("Books, zh", "zh", corpus.books("zh"))]:
        texts = extracted(code, list(documents))["text"]
        ours, theirs = (np.mean(find(texts) == LANGUAGES.index(code)) for find in (identify_all, detect_languages))
        rows.append([name, len(texts), f"{ours:.1%}", f"{theirs:.1%}"])
        passed &= ours >= 0.99
    print_table(["Text", "Documents", "corpusmill", "langdetect"], rows)
    return passed and language_filter(corpus)


def language_filter(corpus):
    varieties = ntrex(corpus.data / "languages" / "sentences-ntrex.jsonl.gz")
    shares = filter_shares(varieties)
    own = {code: share for code, (share, _) in shares.items() if code not in TWINS}
    others = {code: share for code, (_, share) in shares.items()}
    worst_own, worst_others = min(own, key=own.get), max(others, key=others.get)
    unknown = [text for (code, _), lines in varieties.items() if code not in shares for text in joined(lines)]
    rows = [
        ["Languages supported, of 119", len(shares)],
        ["The least that one keeps of its own", f"{own[worst_own]:.1%} ({worst_own})"],
        ["The same for near-identical ones", f"{min(shares[code][0] for code in TWINS.keys() & shares.keys()):.1%}"],
        ["The most that one passes of the others", f"{others[worst_others]:.1%} ({worst_others})"],
        ["Other languages answered as `mis`", f"{np.mean([identify(text) == 'mis' for text in unknown]):.0%}"],
    ]
    print_table(["NTREX, in documents of 500 characters", ""], rows)
    return len(shares) >= 100 and own[worst_own] >= 0.95 and others[worst_others] <= 0.03


def megatron(corpus):
    texts, folder = web_documents(corpus), emptied(corpus.folder / "cleaning")
    with redirect_stdout(io.StringIO()):
        run = Run(folder, {"web": texts}, clean={"preset": "megatron"}, dedup={"method": "none"})
    expected, counters = plain_cleanup(texts, run.project.paths.file("fetch_gpt2"))
    ours = run.project.ledger("concatenate", "web").facts(ConcatenateFacts).megatron
    same = run.kept() == expected and Counter(as_json(ours)) == counters
    print(f"The megatron preset {'equals' if same else 'DIFFERS FROM'} the plain loop: {dict(counters)}\n")
    return same


def rules(corpus):
    texts, rows, passed = [text for text in web_documents(corpus) if identify(text) == "en"], [], True
    for rule_set in RULE_SETS:
        datatrove_keeps(rule_set, texts[:5])
        expected, their_seconds = timed(datatrove_keeps, rule_set, texts)
        kept, seconds = cleaned(texts, {"preset": "none", rule_set: True})
        agreement, rates = np.mean(kept == expected), [megabytes(texts) / it for it in (seconds, their_seconds)]
        rows.append([rule_set, f"{agreement:.1%}", *(f"{rate:.2f}" for rate in rates), f"{rates[0] / rates[1]:.0f}"])
        passed &= agreement >= 0.98 and rates[0] >= 10 * rates[1]
    print_table([f"Rules, on {len(texts):,} documents", "Agreement", "MB/s", "datatrove", "Ratio"], rows)
    return passed


def speed(corpus):
    inputs = {
        "English, 4 KB a document": list(read_jsonl(corpus.web())),
        "Chinese, 4 KB a document": list(read_jsonl(corpus.chinese())),
        "English, 100 characters a document": list(up_to((text[:100] for text in corpus.recombined()), 20)),
    }
    rows = [[name, f"{megabytes(texts) / cleaned(texts, {})[1]:.0f}"] for name, texts in inputs.items()]
    print_table(["Default preset, without reading and writing", "MB/s"], rows)
    return True


def job_costs(corpus, path, stages, **settings):
    """Runs the workflow at `memory_mb: 500`. Gives each stage's ledgers, and whether all kept to their requests."""
    folder = emptied(corpus.folder / "jobs")
    run_workflow(config_for(path, memory_mb=500, **settings), folder, "dedup")
    files = sorted(paths_in(folder / "results").ledgers.rglob("*.json"))
    ledgers = {stage: [it for it in map(Ledger.read, files) if it.job.partition("/")[0] == stage] for stage in stages}
    usages = [ledger.usage for some in ledgers.values() for ledger in some]
    return ledgers, all(usage.peak_mb <= usage.requested_mb for usage in usages)


def cost_rows(name, ledgers):
    return [
        [name, stage, f"{sum(it.usage.cpu_seconds for it in jobs):.1f}"]
        + [max(getattr(it.usage, column) for it in jobs) for column in ("peak_mb", "requested_mb")]
        for stage, jobs in ledgers.items()
    ]


COST_COLUMNS = ["Input", "Stage", "CPU s", "Peak MB", "Requested MB"]


def memory(corpus):
    everything = dict.fromkeys(RULE_SETS, True) | {"mask": ["email", "ip"], "max_filtered": 1}
    rows, passed = [], True
    for name, path, clean in [
        ("One 50 MB document", corpus.one_document(50), {}),
        ("The same, all rules", corpus.one_document(50), everything),
        ("1 million short documents", corpus.short(1), {"min_chars": 0}),
    ]:
        ledgers, within = job_costs(corpus, path, ["clean", "concatenate", "dedup"], clean=clean)
        rows += cost_rows(name, ledgers)
        passed &= within
    print_table(COST_COLUMNS, rows)
    return passed


def run_sections(description, *sections):
    parser, by_name = options(description), {section.__name__: section for section in sections}
    parser.add_argument("--only", nargs="+", choices=by_name, default=list(by_name))
    arguments = parser.parse_args()
    corpus = Corpus(arguments.data, arguments.folder)
    if missed := [name for name in arguments.only if not by_name[name](corpus)]:
        sys.exit(f"Targets missed: {', '.join(missed)}")


if __name__ == "__main__":
    run_sections(__doc__, language, megatron, rules, speed, memory)
