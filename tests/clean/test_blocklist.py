import json

import pytest

from corpusmill.errors import UserError
from support.cleaning import Run


def blocked(folder, lines, urls):
    (folder / "list.txt").write_text("\r\n".join(lines), encoding="utf-8-sig")
    documents = [{"text": f"text {url}", "meta": json.dumps({"url": url})} for url in urls]
    run = Run(folder / "out", {"web": documents}, clean={"preset": "none", "url_blocklist": str(folder / "list.txt")})
    return run, [url for url, verdict in zip(urls, run.verdicts(), strict=True) if verdict == "blocked_url"]


@pytest.mark.parametrize(
    ("line", "goes", "stays"),
    [
        ("||ads.example.org^", ["https://ads.example.org/", "http://a.ads.example.org/b"], ["https://example.org/"]),
        ("||example.org^$document,important", ["https://example.org/"], []),
        ("||example.org/ads/*", ["https://example.org/ads/1"], ["https://example.org/news"]),
        ("|https://example.org/page|", ["https://example.org/page"], ["https://example.org/"]),
        (
            "0.0.0.0 a.example.org b.example.org # two",
            ["http://a.example.org", "http://b.example.org"],
            ["http://0.0.0.0"],
        ),
        ("xn--bcher-kva.example.org", ["https://bücher.example.org/", "https://BÜCHER.example.org/"], []),
        ("bücher.example.org", ["https://xn--bcher-kva.example.org/"], ["https://bucher.example.org/"]),
        ("उदाहरण.example", ["https://उदाहरण.example/"], []),
        ("example.org is spam", ["https://example.org/"], ["https://a.spam/"]),
        ("https://example.org/page#top", ["https://example.org/page"], []),
    ],
)
def test_a_rule_blocks_what_it_names(tmp_path, line, goes, stays):
    run, found = blocked(tmp_path, ["[Adblock Plus 2.0]", "", line], goes + stays)
    assert found == goes and run.report("concatenate", "web")["sources"]["web"]["blocklist"]["skipped"] == 0


def test_other_rules_block_nothing_and_are_counted(tmp_path):
    comments = ["! Mirror at example.net", "# example.net", "## See example.net", "#####", "#example.net"]
    others = [
        "example.com##.banner",
        "example.com##div > .org",
        "example.com,example.net#@#.ad",
        "example.com#$#abort-on-property-read example.net",
        "##.org",
        ".org.",
        "@@||example.com^",
        "||example.com^$third-party",
        "||example.com^$domain=example.net",
        "||example.*^",
        "||example.",
        "/banner/*/img^",
        "127.0.0.1 localhost",
    ]
    urls = [f"https://example.{ending}/" for ending in ("com", "net", "org")]
    run, found = blocked(tmp_path, [*comments, *others, "||ads.example^"], urls)
    assert not found
    assert run.report("concatenate", "web")["sources"]["web"]["blocklist"] == {"entries": 1, "skipped": len(others)}
    assert "line 6: 'example.com##.banner'" in run.project.ledger("concatenate", "web").warnings[0]


def test_a_list_in_another_syntax_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"list\.txt names no domain or URL \(line 2"):
        blocked(tmp_path, ["# dnsmasq", "address=/example.org/0.0.0.0"], ["https://example.org/"])
