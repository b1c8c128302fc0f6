import json
import sys
from collections import Counter

import pyarrow as pa
import pytest
from pydantic import ValidationError

from corpusmill.base.text.lengths import count_words
from corpusmill.clean.steps.measures.addresses import mask
from corpusmill.errors import UserError
from corpusmill.reading.planned import parts_of
from support.cleaning import PROSE, Run

FRENCH = "Le moulin se dressait au coude de la rivière, et les paysans de la vallée y portaient leur grain. " * 3
CHINESE = "河边有一座老磨坊，每到秋天，农民就把粮食送到这里来。" * 16


def test_each_drop_has_its_reason_and_a_sample(tmp_path):
    documents = [PROSE, " \u3000\n", "Too short.", FRENCH, "12345 67890 " * 20, {"text": "Ã§", "dropped": "redirect"}]
    run = Run(tmp_path, {"web": documents}, source={"language": "en"}, part_rows=4)
    assert run.verdicts() == ["kept", "empty", "too_short", "other_language", "no_language", "redirect"]
    report = run.report("concatenate", "web")["sources"]["web"]
    samples = report["samples"] | run.report("dedup")["sources"]["web"]["samples"]
    assert {reason: it["position"] for reason, (it,) in samples.items()} == {
        reason: position for position, reason in enumerate(run.verdicts())
    }
    assert samples["redirect"][0]["text"] == "Ã§"
    assert report["languages"] == {"en": 2, "und": 2, "fr": 1}
    assert report["lengths"] == [{"from": 256, "to": 511, "documents": 1}]
    clean = [run.project.ledger("clean", "web", part).accounts["web"] for part in parts_of(run.project, "web")]
    account = run.project.ledger("concatenate", "web").accounts["web"]
    assert account.read == clean[0].kept + clean[1].kept
    assert "redirect" not in account.dropped


def test_samples_are_bounded_and_do_not_follow_the_part_size(tmp_path):
    documents = {"web": [f"{PROSE * 3} {number}" for number in range(40)]}
    small, large = (Run(tmp_path / str(rows), documents, part_rows=rows).report("dedup") for rows in (7, 40))
    assert small == large
    assert [len(sample["text"]) for sample in small["sources"]["web"]["samples"]["kept"]] == [600] * 5


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({}, ["kept", "kept", "kept"]),
        ({"language": ["fra", "zh-Hant"]}, ["other_language", "kept", "kept"]),
        ({"language": "EN"}, ["kept", "other_language", "other_language"]),
        ({"language": False}, ["other_language"] * 3),
        ({"language": "eu", "language_filter": False}, ["kept", "kept", "kept"]),
    ],
)
def test_language_filter(tmp_path, source, expected):
    assert Run(tmp_path, {"web": [PROSE, FRENCH, CHINESE]}, source=source).verdicts() == expected


def test_a_language_that_cannot_be_identified_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"sources.web.language.*'ee'.*`language_filter: false`"):
        Run(tmp_path, {"web": [PROSE]}, source={"language": ["en", "ee"]})


def test_the_preset_none_changes_nothing_and_drops_only_empty_documents(tmp_path):
    texts = ["Ã§ay\r\n", "", FRENCH]
    run = Run(tmp_path, {"web": texts}, source={"language": "en"}, clean={"preset": "none"})
    assert (run.column("text"), run.verdicts()) == (texts, ["kept", "empty", "kept"])


def test_words_are_counted_in_scripts_without_spaces(tmp_path):
    texts = ["a b", "c", "", " d\ne ", "天亮了。船 x", "カメラです", "สวัสดีครับผม", "word " * 300_000]
    assert count_words(pa.array(texts)).tolist() == [2, 1, 0, 2, 5, 5, 3, 300_000]
    run = Run(tmp_path, {"web": [CHINESE[:400], "long-winded " * 49]}, clean={"min_words": 50})
    assert run.verdicts() == ["kept", "too_few_words"]


def test_a_source_overrides_any_setting(tmp_path):
    sources = {"raw": {"clean": {"preset": "none", "c4": False}}, "strict": {"clean": {"max_chars": 100}}}
    documents = {name: [f"Ã§ay. {PROSE}\nMenu"] for name in ("web", "raw", "strict")}
    run = Run(tmp_path, documents, sources=sources, clean={"c4": True, "min_chars": 5})
    assert [run.verdicts(name) for name in documents] == [["kept"], ["kept"], ["too_long"]]
    assert (run.column("text"), run.column("text", "raw")) == ([f"çay. {PROSE}"], documents["raw"])


def test_thresholds_are_not_among_the_settings_that_rerun_clean(tmp_path):
    def keys(name, language=None, **clean):
        project = Run(tmp_path / name, {"web": [PROSE]}, source={"language": language}, clean=clean).project
        return project.ledger("clean", "web", "p0").key, project.ledger("concatenate", "web").key

    first = keys("first", gopher_quality=True, c4=True)
    stricter = keys("strict", "de", gopher_quality={"min_words": 9}, c4={"min_sentences": 2}, min_chars=1)
    assert first[0] == stricter[0]
    assert first[1] != stricter[1]
    assert first[0] != keys("masked", gopher_quality=True, c4=True, mask="ip")[0]


def test_a_small_source_that_loses_most_of_its_text_draws_a_warning(tmp_path):
    run = Run(tmp_path, {"web": [PROSE, FRENCH, FRENCH]}, source={"language": "en"})
    (warning,) = run.project.ledger("concatenate", "web").warnings
    assert "other_language 69% (`language`). The commonest language is 'fr'." in warning


def test_a_large_source_that_loses_most_of_its_text_stops_the_run(tmp_path):
    documents = {"web": [PROSE * 170, FRENCH * 170, FRENCH * 170] * 70}
    with pytest.raises(UserError, match=r"69% of the text of the source 'web': other_language.*max_filtered: 1"):
        Run(tmp_path, documents, source={"language": "en"})
    run = Run(tmp_path, documents, source={"language": "en", "clean": {"max_filtered": 0.7}})
    assert run.verdicts().count("other_language") == 140


def test_redirects_and_duplicates_are_no_mass_removal_but_removed_lines_are(tmp_path):
    documents = {"wiki": [PROSE] * 5 + [{"text": PROSE * 20, "dropped": "redirect"}], "web": [PROSE + "\nMenu" * 99]}
    project = Run(tmp_path, documents, clean={"c4": True}).project
    assert not project.ledger("concatenate", "wiki").warnings
    assert "c4_lines" in project.ledger("concatenate", "web").warnings[0]


def test_block_list(tmp_path):
    listed = "\ufeffSpam.example\r\n\r\n# comment\r\nhttps://www.host.example/bad/ # why\r\n0.0.0.0 ads.example\r\n"
    (tmp_path / "list.txt").write_text(listed)
    blocked = ["http://spam.example", "https://me@a.b.SPAM.example:8080/x", "host.example/bad?a=1", "//ads.example./"]
    passed = ["https://nospam.example/spam.example", "https://host.example/badge", "https://host.example", "://[", 7]
    documents = [{"text": f"{PROSE} {url}", "meta": json.dumps({"warc": {"uri": url}})} for url in blocked + passed]
    clean = {"url_blocklist": str(tmp_path / "list.txt"), "url_field": "warc.uri"}
    run = Run(tmp_path, {"web": documents, "books": [PROSE]}, clean=clean)
    assert run.verdicts() == ["blocked_url"] * 4 + ["kept"] * 5
    assert run.verdicts("books") == ["kept"] and not run.project.ledger("concatenate", "books").warnings
    with pytest.raises(UserError, match=r"missing\.txt is not a file"):
        Run(tmp_path, {"web": documents}, clean={"url_blocklist": "missing.txt"})


def test_masking_comes_before_dedup(tmp_path):
    spared = "Use 127.0.0.1, 192.168.1.4, 1.2.3.4.5, 999.1.1.1, icon@2x.png, std::vector and 2024:10:11."
    texts = ["写信给ada.b+x@mill.co.uk吧。", "写信给bo@mill.org吧。", "From 8.8.8.8.\nAnd [2606:4700::1111]:53", spared]
    run = Run(tmp_path, {"web": texts}, clean={"min_chars": 0, "mask": ["email", "ip"]})
    assert run.column("text")[1:] == ["写信给email@example.com吧。", "From 192.0.2.1.\nAnd [2001:db8::1]:53", spared]
    assert run.verdicts() == ["kept", "duplicate", "kept", "kept"]
    assert run.report("concatenate", "web")["sources"]["web"]["repairs"] == {"masked_email": 2, "masked_ip": 1}


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("version 4.2.1.7, Section 3.1.2.4, версия: 4.2.1.7, 版本4.2.1.7", None),
        ("from 4.2.1.7, inversion 4.2.1.7", "from 192.0.2.1, inversion 192.0.2.1"),
        ("addr:2a0f:1b2::7 source:2a0f:1b2::7", "addr:2001:db8::1 source:2001:db8::1"),
        ("key ab:2a0f:1b2::7", None),
        ("logo@2x.avif icon@2x.pdf a@1.5x.heic react@18.2.0.tgz", None),
        ("büro@example.org a@example.xn--p1ai b@163.com", "email@example.com email@example.com email@example.com"),
        ("info@bücher.example.org, почта@пример.рф.", "email@example.com, email@example.com."),
        ("请写信给почта@example.org吧 a@example.org로", "请写信给email@example.com吧 email@example.com로"),
    ],
)
def test_masking_takes_whole_addresses_and_nothing_else(text, masked):
    assert mask(pa.array([text]), ["email", "ip"], Counter()).to_pylist() == [masked or text]


@pytest.fixture
def own_filter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(body, path="own_rules:keep"):
        (tmp_path / "own_rules.py").write_text(f"def keep(document):\n    {body}\n")
        documents = [PROSE, FRENCH, {"text": f"{PROSE}!", "meta": '{"stars": 1}'}]
        try:
            return Run(tmp_path / "results", {"web": documents}, clean={"filters": path})
        finally:
            sys.modules.pop("own_rules", None)

    return run


def test_a_users_filter_gives_reasons_and_reruns_when_edited(own_filter):
    run = own_filter("return 'unloved' if document.meta.get('stars') == 1 else document.language == 'en'")
    assert run.verdicts() == ["kept", "filter_keep", "filter_unloved"]
    key = run.project.ledger("clean", "web", "p0").key
    assert own_filter("return True", "own_rules:keep").project.ledger("clean", "web", "p0").key != key


@pytest.mark.parametrize(
    ("body", "path", "message"),
    [
        ("return document.meta['stars']", "own_rules:keep", "raised KeyError: 'stars' on the document at 0 in input"),
        ("pass", "own_rules.keep", "returned None"),
        ("pass", "own_rules:hold", "has no function 'hold'"),
        ("(", "own_rules:keep", "failed with SyntaxError"),
        ("pass", "absent_rules:keep", "working directory"),
    ],
)
def test_a_faulty_filter_is_explained(own_filter, body, path, message):
    with pytest.raises(UserError, match=message):
        own_filter(body, path)


def test_a_file_name_is_not_an_import_path(own_filter):
    with pytest.raises(ValidationError, match="rules:keep"):
        own_filter("pass", "filters/own_rules.py")
