"""Markup other than templates."""

import pytest

from support.wiki import render

MARKUP = {
    "list": ("Crops include:\n* barley\n* flax\nAll are sold.", "Crops include:\n\nbarley\nflax\n\nAll are sold."),
    "html list": ("Crops:<ul><li>barley</li><li>flax</li></ul>", "Crops:\n\nbarley\nflax"),
    "soft line break": ("The wheel\nturns.\n\nIt stops.", "The wheel turns.\n\nIt stops."),
    "soft line break in Chinese": ("水车在\n转动。", "水车在转动。"),
    "comment on its own line": ("The wheel\n<!-- check -->\nturns.", "The wheel turns."),
    "indented quotation": ("He said:\n:The tide waits.", "He said:\n\nThe tide waits."),
    "block quotation": ("He said:<blockquote>The tide waits.</blockquote>", "He said:\n\nThe tide waits."),
    "poem": ("<poem>\nThe tide\n:waits<ref>x</ref>\n</poem>", "The tide\nwaits"),
    "line break": ("one<br />two", "one\ntwo"),
    "power": ("10<sup>6</sup> m<sup>−2</sup>, H<sub>2</sub>O, x<sup>''n''+1</sup>", "10⁶ m⁻², H₂O, x^(n+1)"),
    "ordinal": ("the 19<sup>th</sup> mill", "the 19th mill"),
    "entities": ("R&amp;D, 5&nbsp;m, &#955;, &amp;lt;, a&copy=1", "R&D, 5 m, λ, &lt;, a&copy=1"),
    "math": ("So <math>x^2</math> and <math>\\frac{a}{b^{2}} < c''</math>.", "So $x^2$ and $\\frac{a}{b^{2}} < c''$."),
    "displayed math": ("Thus\n:<math>x^2</math>\nholds.", "Thus\n\n$x^2$\n\nholds."),
    "nowiki": ("Type <nowiki>[[a]] {{b}} <ref></nowiki> here.", "Type [[a]] {{b}} <ref> here."),
    "code": ("<syntaxhighlight lang=c>\nif (a[[0]])\n    f();\n</syntaxhighlight>", "if (a[[0]])\n    f();"),
    "not a tag": ("If a<b and c>d, use vector<int> or f().", "If a<b and c>d, use vector<int> or f()."),
    "emphasis": ("'''''Mill''''' and ''Eagle'''s wing", "Mill and Eagle's wing"),
    "elision": ("l'''Iliade'' et '''Homère'''", "l'Iliade et Homère"),
    "links": ("[[Mill]]s, [[Tide mill|tidal ones]], [[Tides: A Story]]", "Mills, tidal ones, Tides: A Story"),
    "links with prefixes": ("[[:fr:Moulin|moulin]], [[wikt:mill|mill]], [[CSI: Miami]]", "moulin, mill, CSI: Miami"),
    "brackets in a label": ("[[Ion|[Na]+ ion]]", "[Na]+ ion"),
    "external links": ("See [http://a.example/x the [[mill]] site] [https://b.example].", "See the mill site."),
    "file": ("[[File:a.jpg|thumb|An [[old]] mill [http://a.example x]\nin [1900]]]Text.", "Text."),
    "file under an unknown alias": ("[[Ffeil:a.JPG|bawd|Melin]]\nText.", "Text."),
    "categories and languages": ("Text.\n[[Category:Mills|M]]\n[[de:Mühle]]\n[[zh-min-nan:Bō]]", "Text."),
    "references": ('A.<ref name="a/b">{{cite|x}}</ref> B<REF name=c />, C <ref>y</ref>.', "A. B, C."),
    "gallery": ("A.\n<gallery>\na.jpg|Mill\n</gallery>\nB.", "A.\n\nB."),
    "nested tables": ("A.\n{|\n|x\n{|\n|y\n|}\nz\n|}\nB.", "A.\n\nB."),
    "template in a table": ("A.\n{|\n|{{box\n|a=1\n|}}\ncell\n|}\nB.", "A.\n\nB."),
    "html table": ("A.<table><tr><td>x</td></tr></table>B.", "A.\n\nB."),
    "table that a template opens": ("A.\n{{s-start}}\n|-\n| x\n|}\nB.", "A.\n\nB."),
    "markup after an address": ("See [http://example.org/''Archive''] now.", "See Archive now."),
    "a brace too few": ("{{Infobox mill\n|a = {{b|c}\n|d = e\n}}\nThe mill turns.", "The mill turns."),
    "infobox": ("{{Infobox mill\n| name = {{lang|de|Mühle}}\n| a = [[b|c]]\n}}'''Mill''' is old.", "Mill is old."),
    "switches": ("__NOTOC__\nCall __init__ first.__INHALTSVERZEICHNIS_ERZWINGEN__", "Call __init__ first."),
    "empty brackets": ("Mill (<ref>a</ref>) and tide (<!-- x -->) meet.", "Mill and tide meet."),
}


@pytest.mark.parametrize(("wikitext", "text"), MARKUP.values(), ids=MARKUP)
def test_markup(wikitext, text):
    assert render(wikitext) == text


@pytest.mark.parametrize("language", ["tr", "en"])
def test_localized_namespaces(language):
    wikitext = "[[Dosya:a.jpg|küçükresim|Eski [[köprü]]]]\nKöy küçüktür.\n[[Kategori:Köyler]]"
    assert render(wikitext, language) == "Köy küçüktür."


@pytest.mark.parametrize(
    ("wikitext", "simplified", "traditional"),
    [
        ("他买了-{zh-hans:软件;zh-hant:軟體}-和-{茶}-。", "他买了软件和茶。", "他买了軟體和茶。"),
        ("-{zh-tw:[[資訊]]; zh-cn:[[信息|消息]];}-", "消息", "資訊"),
        ("-{H|zh-cn:甲;zh-tw:乙}-茶-{A|zh-hk:丙}-", "茶丙", "茶丙"),
        ("-{R|zh-cn:甲}-和-{a: b}-", "zh-cn:甲和a: b", "zh-cn:甲和a: b"),
    ],
)
def test_chinese_variants(wikitext, simplified, traditional):
    assert render(wikitext, "zh") == simplified
    assert render(wikitext, "zh", chinese_variant="traditional") == traditional


ARTICLE = """Lead.
== History ==
=== Early ===
Old.
* one
=== Late ===
{{expand section}}
== Tables ==
{|
| x
|}
== See also ==
* [[Tide]]
== Works ==
* {{cite book|title=T}} With a remark.
* Mills
== References ==
This article has text from elsewhere.
=== Books ===
* A book
==External links==
* [http://a.example Site]
"""


def test_empty_sections_and_link_sections_go():
    assert render(ARTICLE) == "Lead.\n\nHistory\n\nEarly\n\nOld.\n\none\n\nWorks\n\nMills"


def test_headings_and_lists_can_be_switched_off():
    assert render(ARTICLE, keep_headings=False) == "Lead.\n\nOld.\n\none\n\nMills"
    assert render(ARTICLE, keep_lists=False) == "Lead.\n\nHistory\n\nEarly\n\nOld."


def test_a_section_of_prose_stays_whatever_its_name():
    prose = "The river rises in the hills. " * 10
    assert (
        render(f"== Sources ==\n{prose}\n== Mouth ==\nThe sea.") == f"Sources\n\n{prose.strip()}\n\nMouth\n\nThe sea."
    )


@pytest.mark.parametrize(
    "opener",
    ["{{", "{{cite web|url=x", "[[", "[[File:a.jpg|thumb|x", "\n{| class=x\n| cell", "<ref>", "<!--", "<math>"],
)
def test_an_unclosed_opener_takes_no_later_paragraph(opener):
    text = render(f"First. {opener}\n\nSecond, with a [[link]].<ref>note</ref>{{{{cn}}}}\n\n{{|\n|x\n|}}\nThird.")
    assert text.startswith("First.")
    assert text.endswith("\n\nSecond, with a link.\n\nThird.")
    assert not set(text) & set("{[<")
