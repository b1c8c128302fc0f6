"""Seeded random markup: rendering never raises, and its time grows no faster than its input."""

import gc
import random
import re
import time

import pytest

from corpusmill.reading.wiki.calls import read_data
from support.wiki import render

OPENERS = [
    *("{{", "{{a|", "{{nowrap|", "{{{", "{{#if:", "a {{x|b c d e ", "[[", "[[a|", "[[File:a|", "[[a:", "[http://a "),
    *("\n{|", "\n{|\n|a", "<ref>", "<ref ", "<ref/a>", "<!--", "<nowiki>", "<math>", "<poem>", "<table>", "<sup>", "<"),
    *("-{", "'''", "''a'''", "(", "({{x}};", "{{x}} ", "\n=", "=", "\n== Notes ==", "__A", "&", "*", " ", "\n", "<br>"),
]
CLOSERS = ["}}", "}}}", "]]", "]", "\n|}", "</ref>", "-->", "</nowiki>", "</math>", "</table>", "</sup>", "}-", ")"]
VALUES = [
    *("", "0", "1", "12", "-3.5", "1e99", "1e-99", "1/0", "1+1/2", "9" * 30, "²", "٣", "1-2", "to", "x", "XIX", "s"),
    *("km", "ft", "in", "ftin", "C", "e6acre", "N", "de", "2020-13-45", "9^9^9", "1/3 round 99", "{{x}}", "[[a|b]]"),
    *("<math>a2</math>", "abbr=off", "adj=mid", "disp=x", "disp=out", "order=out", "sigfig=0", "round=0", "spell=in"),
]


@pytest.mark.parametrize("seed", range(4))
def test_random_markup_never_raises_or_leaks_marks(seed):
    rng = random.Random(seed)
    for _ in range(500):
        wikitext = "".join(rng.choices([*OPENERS, *CLOSERS, *CLOSERS, *VALUES, "|"], k=rng.randrange(60)))
        assert not re.search("[\x00-\x08]", render(wikitext)), wikitext


@pytest.mark.parametrize("language", ["en", "fr", "de", "tr", "zh", "ja"])
def test_no_rule_raises_on_random_arguments(language):
    rng = random.Random(language)
    rules = read_data("common")["templates"] | read_data(language)["templates"]
    names = ["s", "-sp", "harvtxt", "ipa-de"]
    for key, rule in rules.items():
        names += [key.split(", ")[0].replace("*", "de")] * (25 if isinstance(rule, dict) else 2)
    for name in names + ["convert|12|ft", "convert|1|to|0|C", "convert|1e99|km"] * 50:
        wikitext = "a {{" + name + "|" * (name[-1] != ":") + "|".join(rng.choices(VALUES, k=rng.randrange(6))) + "}}"
        assert not re.search("[\x00-\x08]", render(wikitext, language)), wikitext


@pytest.mark.slow
def test_later_paragraphs_survive_100_000_nested_openers():
    for opener, closer in [("{{", "}}"), ("[[", "]]"), ("{{nowrap|", "}}")]:
        for tail in ("", closer * 100_000):
            assert render(f"First.\n\n{opener * 100_000}{tail}\n\nLast.").endswith("\n\nLast.")


def cpu_seconds(wikitext):
    """Without collections, whose cost follows what the other tests have loaded."""
    gc.disable()
    try:
        started = time.thread_time()
        render(wikitext)
        return time.thread_time() - started
    finally:
        gc.enable()


def assert_linear(make, small):
    """Sixteen times the input would take 256 times as long if time were quadratic. Noise gets three chances."""
    ratios = (cpu_seconds(make(16 * small)) / max(cpu_seconds(make(small)), 1e-4) for _ in range(3))
    assert any(ratio < 64 for ratio in ratios), make(2)


@pytest.mark.parametrize("opener", OPENERS)
def test_unclosed_markup_takes_linear_time(opener):
    assert_linear(lambda times: f"a{opener * times}b", 1000)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100))
def test_random_unbalanced_markup_takes_linear_time(seed):
    rng = random.Random(seed)
    first, second = ("".join(rng.choices(pool, k=rng.randint(1, 3))) for pool in (OPENERS, OPENERS + 4 * CLOSERS))
    assert_linear(lambda times: first * times + second * times, 500)
