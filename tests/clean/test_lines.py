import json
import random
from collections import Counter

import pytest

from support.cleaning import Run


def run_on(folder, texts, limit=2, clean=None, **settings):
    clean = {"preset": "none", "max_line_documents": limit} | (clean or {})
    return Run(folder, texts if isinstance(texts, dict) else {"web": texts}, clean=clean, **settings)


def summary(run):
    return run.report("concatenate", "web")["sources"]["web"]["common_lines"]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Menu\nbody\nFooter", "body"),
        ("  Menu \r\n\r\nbody\r\n\r\nFooter\r\n", "body"),
        ("one\n\nMenu\n\nFooter\n\ntwo\n", "one\n\ntwo\n"),
        ("one\nMenu\n\ntwo", "one\n\ntwo"),
        ("one\nMenu\ntwo", "one\ntwo"),
        ("\n  one\n\n\nthe Menu\nmenu\n\n", "\n  one\n\n\nthe Menu\nmenu\n\n"),
        ("Menu\n\nFooter\n", ""),
    ],
)
def test_what_is_left_of_a_text(tmp_path, text, left):
    others = [f"Menu\n\npage {number}\n\nFooter" for number in range(3)]
    run = run_on(tmp_path, [text, *others])
    assert run.column("text") == [left, "page 0", "page 1", "page 2"]
    assert run.verdicts()[0] == ("kept" if left else "empty")
    assert summary(run)["bytes"] == sum(map(len, [text, *others])) - sum(map(len, run.column("text")))


def test_documents_count_and_neither_repeats_nor_copies_nor_other_sources(tmp_path):
    web = ["chorus\n" * 9, "chorus\nverse", *["a copy\nof one text"] * 5, {"text": "chorus\nx", "dropped": "redirect"}]
    run = run_on(tmp_path, {"web": web, "books": ["chorus\ny"]}, part_rows=2)
    assert run.kept() == ["chorus\n" * 9, "chorus\nverse", "a copy\nof one text"]


def test_filters_and_dedup_see_the_shorter_text(tmp_path):
    texts = ["A long menu\nthe same body", "the same body\nA long menu", "A long menu\nshort"]
    assert run_on(tmp_path, texts, clean={"min_chars": 10}).verdicts() == ["kept", "duplicate", "too_short"]


@pytest.mark.slow
def test_parts_and_memory_change_nothing(tmp_path):
    rng = random.Random(0)
    texts = ["\n".join(f"line {int(rng.paretovariate(0.3))}" for _ in range(rng.randint(1, 6))) for _ in range(600)]
    counts = Counter(line for text in set(texts) for line in set(text.split("\n")))
    expected = ["\n".join(line for line in text.split("\n") if counts[line] <= 3) for text in texts]
    whole, cut = run_on(tmp_path / "a", texts, 3), run_on(tmp_path / "b", texts, 3, part_rows=70, buffer_bytes=4000)
    assert whole.column("text") == cut.column("text") == expected
    assert summary(whole) == summary(cut)
    assert summary(cut)["distinct"] == sum(count > 3 for count in counts.values())
    assert [(line["first"]["text"], line["documents"]) for line in summary(cut)["commonest"][:3]] == counts.most_common(
        3
    )


def test_a_blocked_sites_lines_are_not_quoted(tmp_path):
    (tmp_path / "list.txt").write_text("bad.example")
    sites = ["bad"] * 3 + ["good"] * 3
    texts = [
        {"text": f"{site} menu\n{at}", "meta": json.dumps({"url": f"{site}.example"})} for at, site in enumerate(sites)
    ]
    run = run_on(tmp_path / "out", texts, clean={"url_blocklist": str(tmp_path / "list.txt")})
    assert [line["first"]["text"] for line in summary(run)["commonest"]] == ["good menu"]


def test_a_large_loss_names_the_setting(tmp_path):
    run = run_on(tmp_path, [f"A very long menu\n{number}" for number in range(3)])
    assert "`clean.max_line_documents`" in run.project.ledger("concatenate", "web").warnings[0]
