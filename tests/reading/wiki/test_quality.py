"""Real articles, against what MediaWiki rendered for them."""

import bz2
import json
import re
import runpy
from collections import Counter

import pytest

from support.data import SHARED, shared_data
from support.reading import read_source
from support.wiki import read


@pytest.mark.parametrize(("language", "target"), [("en", 0.985), ("de", 0.985), ("fr", 0.95)])
def test_sentences_are_whole(language, target):
    totals = Counter()
    for path in shared_data("wiki/rendered").glob(f"{language}wiki-*.xml"):
        score = runpy.run_path(str(SHARED / "tools" / "wiki_score.py"))["score"]
        (record,), _ = read(path.read_bytes())
        missing, rendered, wrong, extracted = score(path.with_suffix(".rendered.json"), record.text)
        totals.update(missing=len(missing), rendered=rendered, wrong=len(wrong), extracted=extracted)
    assert 1 - totals["missing"] / totals["rendered"] >= target
    assert 1 - totals["wrong"] / totals["extracted"] >= target


def test_a_whole_wiki_that_no_rule_was_written_for(tmp_path):
    folder = shared_data("wiki/whole")
    result = read_source(tmp_path, folder / "ltgwiki-2017.xml.gz", "wikipedia")
    texts = {int(json.loads(row["meta"])["id"]): row["text"] for row in result.kept}
    score = runpy.run_path(str(SHARED / "tools" / "wiki_score.py"))["score_wiki"]
    missing, rendered, wrong, extracted = score(folder / "ltgwiki-2017.rendered.jsonl.gz", texts)
    assert len(missing) <= 0.01 * rendered
    assert len(wrong) <= 0.01 * extracted


@pytest.mark.slow
def test_hardly_a_paragraph_holds_leftover_markup():
    records, _ = read(bz2.decompress(shared_data("wiki/dumps/enwiki-2022.xml.bz2").read_bytes()))
    without_tex = (re.sub(r"\$[^$\n]*\\[^$\n]*\$", "TeX", record.text) for record in records)
    paragraphs = [line for text in without_tex for line in text.split("\n") if line]
    leftover = re.compile(r"\{\{|\}\}|\[\[|\]\]|\{\||''|</?[a-z]+[^<>]*>|&#?\w+;|\([\s,;]*\)|\[\s*\]")
    assert len(paragraphs) > 10_000
    assert sum(map(bool, map(leftover.search, paragraphs))) < len(paragraphs) / 2000
