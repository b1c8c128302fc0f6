"""The same news in 119 languages, and how the language filter does on it."""

import gzip
import json
from collections import defaultdict
from pathlib import Path

import numpy as np

from corpusmill.base.text.languages import IDENTIFIED, LANGUAGES
from corpusmill.clean.cleaning import Cleaning
from corpusmill.clean.language import identify_all
from corpusmill.clean.settings import Clean, SourceCleanSettings
from corpusmill.clean.steps.language import Language
from support.data import shared_data

DOCUMENT_CHARS = 500


def ntrex(path=None):
    """The sentences by language and variety."""
    found = defaultdict(list)
    for line in gzip.decompress((path or shared_data("languages/sentences-ntrex.jsonl.gz")).read_bytes()).splitlines():
        record = json.loads(line)
        found[record["language"], record["variety"]].append(record["text"])
    return found


def joined(sentences):
    document = ""
    for sentence in sentences:
        document = f"{document} {sentence}".lstrip()
        if len(document) >= DOCUMENT_CHARS:
            yield document
            document = ""


def filter_shares(varieties):
    """For each language that the filter knows: the share that it keeps of its own documents, and of the others."""
    documents = [(language, text) for (language, _), lines in varieties.items() for text in joined(lines)]
    labels = np.array([language for language, _ in documents])
    found = np.array(LANGUAGES)[identify_all([text for _, text in documents])]
    step = Cleaning("", Clean(), SourceCleanSettings(), Path()).step(Language)
    shares = {}
    for language in dict.fromkeys(labels.tolist()):
        if known := step.passing_as(language) & IDENTIFIED:
            passes = np.isin(found, list(known))
            shares[language] = passes[labels == language].mean(), passes[labels != language].mean()
    return shares
