"""The built-in rules, the holes that other templates leave, and users' own rules."""

from collections import Counter

import pytest

from corpusmill.config import Source
from corpusmill.errors import UserError
from corpusmill.reading.wiki import settings_key
from corpusmill.reading.wiki.calls import DATA, read_data
from corpusmill.reading.wiki.dialect import check_rules
from corpusmill.reading.wiki.functions.units import find_unit
from support.wiki import render

CONVERSIONS = {
    "12|km|mi": "12 kilometres (7.5 mi)",
    "1|mi": "1 mile (1.6 km)",
    "100|m|ft": "100 metres (330 ft)",
    "1234|m|ft|sp=us": "1,234 meters (4,049 ft)",
    "2381741|km2|sqmi|0": "2,381,741 square kilometres (919,595 sq mi)",
    "363|ft|adj=on": "363-foot (111 m)",
    "1216|km|mi|adj=mid|-long": "1,216-kilometre-long (756 mi)",
    "-40|C": "−40 °C (−40 °F)",
    "6|C-change": "6 °C (11 °F)",
    "10|to|20|kg|abbr=on": "10 to 20 kg (22 to 44 lb)",
    "100–300|mm|in|1": "100–300 millimetres (3.9–11.8 in)",
    "6|ft|4|in|cm|0": "6 feet 4 inches (193 cm)",
    "1.85|m|ftin|0|abbr=on": "1.85 m (6 ft 1 in)",
    "1+1/2|in|mm": "1 1/2 inches (38 mm)",
    "20|kn": "20 knots (37 km/h; 23 mph)",
    "5|ha": "5 hectares (12 acres)",
    "87|e6acre|e6ha|abbr=off": "87 million acres (35 million hectares)",
    "2|mi|km|order=flip": "3.2 kilometres (2 mi)",
    "165|km|disp=or": "165 kilometres or 103 miles",
    "100|ft|m|sigfig=1": "100 feet (30 m)",
    "5|mi|km|spell=In": "Five miles (8.0 km)",
    "12|km|mi|disp=output only": "7.5 mi",
    "1200|smoot|m": "1,200 smoot",
    "12|km|kg": "12 kilometres",
}

TEMPLATES = [
    ("en", "The canal is {{convert|12|km|mi}} long.", "The canal is 12 kilometres (7.5 mi) long."),
    ("en", "It has {{formatnum:4200}} boats.", "It has 4,200 boats."),
    ("tr", "It has {{formatnum:4200}} boats.", "It has 4.200 boats."),
    ("en", "'''Mill''' ({{lang|tr|Değirmen}}) is old.", "Mill (Değirmen) is old."),
    ("en", "She wrote:\n{{quote|The tide waits.}}\nThen she left.", "She wrote:\n\nThe tide waits.\n\nThen she left."),
    ("en", "{{Blockquote\n|text=Wait.\n|author=Ann|title=Tides}}", "Wait.\n\n— Ann, Tides"),
    ("en", "{{cvt|3|m}}, {{ Template:No_wrap |1=a = b}}", "3 m (9.8 ft), a = b"),
    ("en", "{{nowrap|[[Mill|mills]] {{!}} {{small|a{{=}}b}}}}", "mills | a=b"),
    ("en", "{{lang-ru|Москва|Moskva}}; {{langx|grc|μύλη}}", "Russian: Москва, romanized: Moskva; Ancient Greek: μύλη"),
    ("en", "{{nihongo|Mill|水車|suisha}}, {{transl|ar|ALA|ṭāḥūna}}", "Mill (水車, suisha), ṭāḥūna"),
    ("en", "{{IPAc-en|US|'|m|ɪ|l}} {{respell|MIL|ər}}", "US: /ˈmɪl/ MIL-ər"),
    ("en", "{{IPA|de|ˈmyːlə|lang}}, {{IPA|/a/}}", "German: [ˈmyːlə], /a/"),
    ("en", "{{frac|3|4}}, {{frac|2|1|2}}, 5{{frac|2}}", "3/4, 2 1/2, 5 1/2"),
    ("en", "{{val|1.5|0.2|e=-3|u=m2}}, {{val|12345}}", "(1.5±0.2)×10⁻³ m², 12,345"),
    ("en", "{{chem|SO|4|2-}}, {{chem2|2H2 + O2 -> 2H2O}}", "SO₄²⁻, 2H₂ + O₂ → 2H₂O"),
    ("en", "{{As of|2010|5}}, {{as of|2010|5|3|df=US|lc=y}}", "As of May 2010, as of May 3, 2010"),
    ("en", "{{birth date|1900|2|03|df=y}}, {{circa|700}}, {{BCE|330}}", "3 February 1900, c. 700, 330 BCE"),
    ("en", "{{age|2000|6|16}} in {{CURRENTYEAR}} at {{PAGENAME}}", "19 in 2020 at Mill"),
    ("en", "{{coord|48|50|N|2|19|E|type:city}}{{coord|1|2|display=title}}", "48°50′N 2°19′E"),
    ("en", "''Mill''{{'s}} {{USS|Wasp|CV-7}}, {{US$|5000}}", "Mill's USS Wasp (CV-7), US$5,000"),
    ("en", "{{harvtxt|Lee|Park|1990|p=4}} in {{flag|NOR}}", "Lee & Park (1990, p. 4) in Norway"),
    ("en", "{{#expr: (1 + 2) / 9 round 2}} {{#if: |a|b}} {{#ifeq:x|x|c}} {{#switch:b|a=d|b=e}}", "0.33 b c e"),
    ("en", "{{percentage|1|3|1}} of {{round|1234.56|-1}}", "33.3% of 1,230"),
    ("en", "{{columns-list|colwidth=9em|\n* a\n* b}}{{ubl|c|d}}", "a\nb\nc\nd"),
    ("fr", "{{unité|12345.6|km|2}}, {{nombre|10|à=20|m}}, {{unité|1 200,5 m3}}", "12 345,6 km², 10 à 20 m, 1 200,5 m³"),
    ("fr", "{{date|1|7|1789|en France}}, {{date-|1789-07-14}}", "1er juillet 1789, 14 juillet 1789"),
    ("fr", "{{date|14 juillet 1789}}, {{date||mars|-44}}", "14 juillet 1789, mars 44 av. J.-C."),
    ("fr", "{{s-|XIX|e}}, {{-s|I}}, {{XVe siècle}}", "XIXe siècle, Ier siècle av. J.-C., XVe siècle"),
    ("fr", "{{s2|XVI|XVII}}, du {{sp|XII|e|au|XV|e}}", "XVIe et XVIIe siècles, du XIIe au XVe siècle"),
    ("fr", "{{citation|Oui}}, dit {{souverain2|Louis XIV de France}} le {{1er}}", "« Oui », dit Louis XIV le 1er"),
    ("fr", "{{Lien|trad=Mill|fr=Moulin}} ({{lang-en|mill}}) {{refnec|usé}}", "Moulin (en anglais : mill) usé"),
    ("de", '{{"|Ja}} ({{enS|mill}}), {{Höhe|1150|DE-NHN}}', "„Ja“ (englisch mill), 1.150 m ü. NHN"),
    ("de", "{{Zitat|Text=Warte.|Autor=Ann}}\n{{FormatDate|2020-03-01}}", "„Warte.“\n\n– Ann\n\n1. März 2020"),
    ("tr", "{{dönüştürme|12|km|mi}}, {{doğum tarihi|1900|2|3}}", "12 km (7,5 mi), 3 Şubat 1900"),
    ("tr", "Değirmen ({{dil-de|Mühle}})", "Değirmen (Almanca: Mühle)"),
    (
        "zh",
        "{{le|水车|Water wheel}}（{{lang-en|mill}}）长{{convert|12|km|mi}}",
        "水车（英语：mill）长12公里（7.5英里）",
    ),
    ("ja", "{{仮リンク|水車|en|Mill}}と{{読み仮名|川|かわ}}", "水車と川（かわ）"),
    # Wikis without a file of their own.
    ("es", "{{formatnum:12345.5}} {{lang-fr|moulin}} {{nowrap|a}}", "12.345,5 francés: moulin a"),
    ("lv", "Dzirnavas ({{val-en|mill}})", "Dzirnavas (angļu: mill)"),
    ("xyz", "{{convert|12|km}}", "12 km (7.5 mi)"),
]


@pytest.mark.parametrize(("arguments", "text"), CONVERSIONS.items())
def test_convert(arguments, text):
    assert render("{{convert|" + arguments + "}}") == text


@pytest.mark.parametrize(("language", "wikitext", "text"), TEMPLATES)
def test_template(language, wikitext, text):
    unrendered = Counter()
    assert render(wikitext, language, unrendered) == text
    assert not unrendered


@pytest.mark.parametrize(
    ("wikitext", "text", "names"),
    [
        ("'''Mill''' ({{unknown|x}}; {{other}}) is old.", "Mill is old.", {"Unknown": 1, "Other": 1}),
        ("Mill ({{x}}; born 1900, {{x}}) is old.", "Mill (born 1900) is old.", {"X": 2}),
        ("Mill (Greek: {{x}}; built 1900).", "Mill (built 1900).", {"X": 1}),
        ('A mill, {{x}}, or "{{x}}" {{x}} ({{x}}).', "A mill, or.", {"X": 4}),
        ("It cost $5 (${{inflation|US|5|1900}} today).", "It cost $5.", {"Inflation": 1}),
        ("水车（{{x}}；{{x}}）很旧。", "水车很旧。", {"X": 2}),
        ("She called it {{styled|the finest mill of all}}.", "She called it the finest mill of all.", {"Styled": 1}),
        ("It is old.{{remark|A note on the mill}} It turns.", "It is old. It turns.", {"Remark": 1}),
        # A box leaves no hole, but it is counted. Footnotes and whatever is dropped anyway are not.
        ("{{Box}}\nOld.{{sfn|Lee}}<ref>{{x}}</ref>\n[[File:a.png|{{x}}]]\n{|\n|{{x}} a\n|}", "Old.", {"Box": 1}),
    ],
)
def test_holes_are_mended_and_counted(wikitext, text, names):
    unrendered = Counter()
    assert render(wikitext, unrendered=unrendered) == text
    assert unrendered == names


@pytest.mark.parametrize("name", sorted({path.stem for path in DATA.iterdir()} - {"units"}))
def test_built_in_files_pass_the_checks_for_users_files(name):
    check_rules(read_data(name))


def test_every_unit_converts_to_its_default():
    for rows in read_data("units").values():
        for codes in rows:
            unit = find_unit(codes.split(", ")[0])
            assert {find_unit(code).quantity for code in unit.default.split()} == {unit.quantity}, codes


RULES = """\ufefftemplates:
  boat, vessel: "the {name|1}<< of {2:number} tons>>"
  lang: "[{2}]"
  year-*: ["{1=short:hidden}'{0}", "20{0}"]
  measure: {function: convert}
silent: [x]
link_sections: [Trivia]
"""


def test_users_rules_extend_and_replace_the_built_in_ones(tmp_path):
    (tmp_path / "rules.yaml").write_text(RULES.replace("\n", "\r\n"))
    wikitext = "{{Vessel|Wasp|1200}}, {{boat|name=Bee}} {{lang|de|a}} {{year-09}} {{year-09|short}} {{measure|1|mi}}"
    unrendered = Counter()
    text = render(
        wikitext + "{{x}}\n== Trivia ==\nNo.", "en", unrendered, template_files=[str(tmp_path / "rules.yaml")]
    )
    assert text == "the Wasp of 1,200 tons, the Bee [a] 2009 '09 1 mile (1.6 km)"
    assert not unrendered


def key_for(path):
    return settings_key(Source(format="wikipedia", paths=["x"], template_files=[str(path)]))


def test_the_key_follows_a_rule_files_content_and_not_its_place(tmp_path):
    for name, rules in {"a": RULES, "b": RULES, "c": RULES.replace("tons", "tonnes")}.items():
        (tmp_path / name).write_text(rules)
    assert key_for(tmp_path / "a") == key_for(tmp_path / "b") != key_for(tmp_path / "c")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read"),
        ("templates: [", "not valid YAML"),
        ("- a", "must be a mapping"),
        ("template: {a: b}", "`template` is not a known key"),
        ("silent: a", "must be a list"),
        ("templates:\n  a: {1}", "rule for `a`, put a pattern in quotes"),
        ("templates: {a: '{1:shout}'}", "no filter `shout`"),
        ("templates: {a: '{1'}", "brace has no partner"),
        ("templates: {'/(/': x}", "not a regular expression"),
    ],
)
def test_a_bad_rule_file_is_refused_by_name(tmp_path, content, message):
    if content:
        (tmp_path / "rules.yaml").write_text(content)
    with pytest.raises(UserError, match=message) as error:
        key_for(tmp_path / "rules.yaml")
    assert "rules.yaml" in str(error.value)
