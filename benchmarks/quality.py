"""The quality of the text. The scores are those of the folder `tools` beside the data."""

import subprocess
from collections import Counter
from contextlib import redirect_stdout

import lxml.html
import numpy as np
import orjson
import pypdfium2
from measure import ONE_SHARD, UNCLEANED, config_for, emptied, print_table, with_source

from corpusmill.base.text.languages import IN_LANGDETECT, LANGUAGES, TWINS
from corpusmill.clean.language import identify_all
from corpusmill.clean.steps.measures.megatron import detect_languages
from support.cleaning import Run, extracted, planted_pair
from support.data import load_module
from support.languages import filter_shares, ntrex

#: Each package's book as PDF, with its HTML edition. The rules were written with the two references in view.
BOOKS = {
    "debian-faq": ("doc/debian/FAQ/debian-faq.en.pdf", "doc/debian/FAQ/*.en.html"),
    "developers-reference": ("developers-reference/developers-reference.pdf", "developers-reference/*.html"),
    "maint-guide-ru": ("doc/maint-guide-ru/maint-guide.ru.pdf", "doc/maint-guide-ru/html/*.html"),
    "debian-reference-en": ("debian-reference/debian-reference.en.pdf", "debian-reference/*.en.html"),
    "debian-reference-de": ("debian-reference/debian-reference.de.pdf", "debian-reference/*.de.html"),
}
_FORMULAS = '//*[@role="main"]//img[@class="math" or ancestor::div[@class="math"]]'
#: Each package's pages, and the elements that must be kept of them.
_MANUALS = {
    "python3.11-doc": ("doc/python3.11/html", '//*[@role="main"]//pre'),
    "python-sympy-doc": ("doc/python-sympy-doc/html", _FORMULAS),
}
_EXTRACTORS = ("resiliparse", "trafilatura")


def debian_manuals(bench):
    """The folder `usr/share` of the unpacked packages, which `apt-get` fetches."""
    if not (folder := bench.folder / f"debian-{bench.scale}").exists():
        packages = [name for name, _ in bench.some(BOOKS) + bench.some(_MANUALS)]
        subprocess.run(["apt-get", "download", "-qq", *packages], cwd=emptied(folder), check=True)
        for package in folder.glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, folder], check=True)
        subprocess.run(["gunzip", "--force", *folder.rglob("*.pdf.gz")], check=False)
    return folder / "usr" / "share"


def _tool(bench, name):
    return load_module(bench.data.parent / "tools" / f"{name}.py")


def _documents(bench, paths, format, **source):
    """What a run without cleaning makes of the files."""
    config = config_for(*paths, format=format, language=None, tokenizer={}, outputs={"jsonl": {}})
    (shard,) = (bench.run(with_source(config, **source) | UNCLEANED | ONE_SHARD).folder / "results/jsonl").glob(
        "train_*"
    )
    return list(map(orjson.loads, shard.read_bytes().splitlines()))


def _texts(bench, paths, format, **source):
    return {it["meta"]["path"]: it["text"] for it in _documents(bench, paths, format, **source)}


def _records(path):
    return list(map(orjson.loads, path.read_bytes().splitlines()))


def wikis(bench):
    """Sentences of the rendered pages that the text holds whole, and of the text that are on the page."""
    tool, rows = _tool(bench, "wiki_score"), []
    whole = bench.data / "wiki" / "whole"
    pages = _documents(bench, [whole / "ltgwiki-2017.xml.gz"], "wikipedia")
    texts = {int(page["meta"]["id"]): page["text"] for page in pages}
    rows.append(["ltg", "builtin", *_recall([tool.score_wiki(whole / "ltgwiki-2017.rendered.jsonl.gz", texts)])])
    for language, extractor in bench.some(
        [(it, by) for it in ("de", "en", "fr") for by in ("wikiextractor", "builtin")]
    ):
        found = []
        for dump in sorted((bench.data / "wiki" / "rendered").glob(f"{language}wiki-*.xml")):
            text = "\n".join(page["text"] for page in _documents(bench, [dump], "wikipedia", extractor=extractor))
            found.append(tool.score(dump.with_suffix(".rendered.json"), text))
        rows.append([language, extractor, *_recall(found)])
    print_table(["Wiki", "Extractor", "Sentences", "Recall", "Precision"], rows)


def _recall(scores):
    totals = Counter()
    for missing, rendered, wrong, got in scores:
        totals.update(missing=len(missing), rendered=rendered, wrong=len(wrong), got=got)
    return totals["rendered"], 1 - totals["missing"] / totals["rendered"], 1 - totals["wrong"] / totals["got"]


def pages(bench):
    """F1 on trafilatura's annotated pages, on the half of them that no rule was fitted to, and on articles."""
    annotated, articles, rows = bench.data / "web/annotated", bench.data / "web/html", []
    for extractor in bench.some(_EXTRACTORS):
        documents, truths = (
            _documents(bench, [annotated / "pages"], "html", extractor=extractor),
            _records(annotated / "truth.jsonl"),
        )
        whole, unseen = (_tool(bench, "page_score").score(some, documents)[0] for some in (truths, truths[1::2]))
        texts = _texts(bench, [articles / "pages"], "html", extractor=extractor)
        found = [texts.get(page.name, "") for page in sorted((articles / "pages").iterdir())]
        f1, *_ = _tool(bench, "html_score").score([it["text"] for it in _records(articles / "truth.jsonl")], found)
        rows.append([extractor, whole, unseen, f1])
    print_table(["Extractor", "Annotated pages", "Every second one", "Articles"], rows)


def _is_kept(element, text):
    """Whether the text has a block of code as it is, or a formula but for its spaces."""
    if element.tag == "pre":
        return element.text_content().strip() in text
    formula, words = ("".join(it.replace("\\|", "|").split()) for it in (element.get("alt"), text))
    return formula in words


def manuals(bench):
    """The blocks of code in Python's manual and the formulas in SymPy's that are kept."""
    rows = []
    for package, (folder, elements) in bench.some(_MANUALS):
        folder = debian_manuals(bench) / folder / ("tutorial" if bench.is_tiny else "")
        for extractor in bench.some(_EXTRACTORS):
            texts = _texts(bench, [folder / "**" / "*.html"], "html", extractor=extractor)
            files = {file: texts.get(str(file.relative_to(folder)), "") for file in folder.rglob("*.html")}
            kept = [_is_kept(it, text) for file, text in files.items() for it in lxml.html.parse(file).xpath(elements)]
            rows.append([package, extractor, len(kept), f"{np.mean(kept):.2%}"])
    print_table(["Manual", "Extractor", "Elements", "Kept"], rows)


def bare_text(book):
    with pypdfium2.PdfDocument(book) as document:
        return "\n".join(page.get_textpage().get_text_range() for page in document)


def books(bench):
    """The sentences of a book's HTML edition that are whole in the text of its PDF."""
    share, tool, rows = debian_manuals(bench), _tool(bench, "pdf_score"), []
    texts = _texts(bench, [share / book for _, (book, _) in bench.some(BOOKS)], "pdf")
    for package, (book, html) in bench.some(BOOKS):
        wanted, joined = tool.sentences(list(share.glob(html))), " ".join(bare_text(share / book).split())
        candidates = texts[(share / book).name], joined.replace("\ufffe", "")
        rows.append([package, *(1 - len(tool.missing(wanted, text)) / len(wanted) for text in candidates)])
    print_table(["Book", "Whole sentences", "With all of pypdfium2's lines joined"], rows)


def languages(bench):
    """The identifier on the Universal Declaration of Human Rights, and the filter on NTREX in 500 characters."""
    folder, step = bench.data / "languages", 50 if bench.is_tiny else 1
    known = [it for it in _records(folder / "paragraphs-udhr.jsonl") if it["lang"] in IN_LANGDETECT][::step]
    texts, labels = extracted("udhr", [it["text"] for it in known])["text"], [it["lang"] for it in known]
    ours, theirs = (np.mean(np.array(LANGUAGES)[find(texts)] == labels) for find in (identify_all, detect_languages))
    print_table(["Paragraphs", "Right", "langdetect"], [[len(labels), f"{ours:.1%}", f"{theirs:.1%}"]])
    shares = filter_shares(ntrex(folder / "sentences-ntrex.jsonl.gz"))
    own, others = min(it for code, (it, _) in shares.items() if code not in TWINS), max(it for _, it in shares.values())
    print_table(
        ["Languages", "The least kept of its own", "The most of the others"],
        [[len(shares), f"{own:.1%}", f"{others:.1%}"]],
    )


def planted(bench):
    """The planted pairs that near dedup finds."""
    rng, pairs, found = np.random.default_rng(0), bench.corpus.count(0.01), {}
    for similarity in (0.9, 0.8, 0.7, 0.6, 0.5):
        texts = [text for _ in range(pairs) for text in planted_pair(rng, similarity)]
        with redirect_stdout(None):
            run = Run(emptied(bench.folder / "run"), {"web": texts}, clean={"preset": "none"}, dedup={"method": "near"})
        found[similarity] = f"{run.verdicts().count('near_duplicate') / pairs:.1%}"
    print_table(["Similarity", *found], [[f"Found, of {pairs:,}", *found.values()]])


PARTS = [wikis, pages, manuals, books, languages, planted]
