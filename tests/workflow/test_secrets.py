"""What must not reach a console, a log, a ledger or a report."""

import json
import logging
import random
from types import SimpleNamespace

import pytest

from corpusmill.base.addresses import identity, shown, stand_in
from corpusmill.base.hashes import fingerprint
from corpusmill.base.messages import CONTROL, printable
from corpusmill.config.loading import check_config
from corpusmill.config.public import public_settings
from corpusmill.engine.paths import JobId
from corpusmill.errors import UserError
from snakemake_logger_plugin_corpusmill import LogHandler
from support.cleaning import PROSE, Run
from support.cli import Workspace
from support.http import FileServer
from support.plain import plain_workspace
from support.project import write_jsonl

URL = "https://me:hunter2@localhost/a.jsonl"
URLS = [
    URL,
    "https:/me:hunter2@localhost/a",
    "https:me:hunter2@localhost/a",
    "https//me:hunter2@localhost/a",
    "HTTPS:\\\\me:hunter2@localhost\\a",
    "me:hunter2@localhost/a",
    "https://hunter2@localhost/a",
    "https://me@example.org:hunter2@localhost/a",
    "https://me.too:1hunter2@localhost/a",
    "https://me:hunter2/hunter2#hunter2?hunter2@localhost/a",
    "https://me:hunter2@hunter2 hunter2@localhost/a",
    "https://me:hunter2 hunter2'hunter2@[::1]/a",
    "s3://KEY:hunter2/hunter2@bucket/a",
    "zip://a.txt::https://me:hunter2@localhost/a.zip",
    "https://localhost/a?page=2&token=hunter2",
    "https://localhost/a?X-Amz-Signature=hunter2&X-Amz-Credential=hunter2",
    "https://localhost/a?hunter2hunter2",
    "https://localhost/a#access_token=hunter2",
    "localhost/a?sig=hunter2",
    "az://container/a?sig=hunter2",
]
ESCAPE = "\x1b[31m\x9b\u202e"


def reports(folder):
    return "".join((folder.results / f"report.{kind}").read_text() for kind in ("json", "html", "md"))


@pytest.mark.parametrize("url", URLS)
@pytest.mark.parametrize("sentence", ["{}", "Cannot use /home/{}: gone.", "{!r} matches no file", "(see `{}`).\nNext"])
def test_a_secret_is_masked_in_any_sentence(url, sentence):
    message = str(UserError(sentence.format(url)))
    assert "hunter2" not in message and "***" in message
    assert message.endswith(sentence.rpartition("}")[2])
    assert printable(message) == message


@pytest.mark.parametrize(
    "text",
    [
        "Did you mean `count`?\n\tWrite to me@example.org, or mailto:me@example.org.",
        "https://example.org/@ada/post?page=2 and http://127.0.0.1:8000/icon@2x.png",
        "http://localhost:8000 is down, ask me@example.org",
        "Cannot list s3://bucket: ask me@example.org",
        "hf://datasets/ada/mills@main/part-?????-of-00100.jsonl",
        "C:\\data\\me@work.txt, 水车, می\u200cخواهم",
    ],
)
def test_ordinary_text_stays(text):
    assert printable(text) == text


def test_control_characters_are_spelled_out():
    assert printable(f"a{ESCAPE}\r\x00\udcff\nb") == "a\\x1b[31m\\x9b\\u202e\\r\\x00\\udcff\nb"


def test_printing_twice_changes_nothing():
    rng, pieces = random.Random(0), ["https:", "/", "me", "token=", "x" * 11, "\x1b", "8", *":@?&#=.' \n"]
    for _ in range(20_000):
        once = printable("".join(rng.choices(pieces, k=rng.randrange(14))))
        assert printable(once) == once


@pytest.mark.parametrize("url", [url for url in URLS if url.startswith(("s3", "zip", "az"))])
def test_a_stores_address_is_recorded_without_its_secret(url):
    assert "hunter2" not in shown(url)


def places(url):
    for name in ("hub", "paths", "url_list", "format", "encoding", "language", "wiki", "date", "mirror", url):
        yield {name: url}, {}
    yield {"urls": [url], "min_success": url}, {}
    yield {"hub": {"dataset": "a/b", "revision": url}, "epochs": url}, {}
    yield {}, {"sources": {"s": url}}
    yield {}, {"sources": {url: {"format": "jsonl", "paths": ["in.jsonl"]}}}
    yield {}, {"clean": {"url_blocklist": url}}
    yield {}, {"clean": {"filters": url}}
    yield {}, {"dedup": {"decontaminate": url}}
    yield {}, {"tokenizer": {"load": url}}
    yield {}, {"tokenizer": {"train": "bpe", "sample_shares": {url: 1}}}


@pytest.mark.parametrize("url", [URL, "https:/me:hunter2@localhost/a", "me:hunter2@localhost/a?token=hunter2"])
def test_a_url_in_the_wrong_place_is_refused_without_its_secret(tmp_path, url):
    for source, settings in places(url):
        console = plain_workspace(tmp_path, source, **settings).command_line("estimate", exits=1)
        assert "Error: " in console and "hunter2" not in console


@pytest.mark.parametrize("url", ["https:/me:hunter2@localhost/a", "https://me:hunter2/hunter2@localhost/a"])
def test_a_malformed_url_is_refused_without_its_secret(tmp_path, url):
    (tmp_path / "list.txt").write_text(url)
    for source in ({"urls": [url]}, {"url_list": "list.txt"}):
        console = plain_workspace(tmp_path, source).command_line("estimate", exits=1)
        assert "URL" in console and "hunter2" not in console


@pytest.mark.parametrize(("source", "settings"), [({"text_field": URL}, {}), ({}, {"output_dir": URL})])
def test_a_secret_cannot_become_a_key_or_a_folders_name(tmp_path, source, settings):
    with pytest.raises(UserError, match=r"is 'https://\*\*\*@localhost/a.jsonl', but it takes no URL"):
        check_config(plain_workspace(tmp_path, source, **settings).config)


def test_snakemakes_params_hold_no_secret():
    source = {"format": "jsonl", "urls": [f"{URL}?sig=hunter2"], "exclude": "//me:hunter2@localhost"}
    source["storage_options"] = {"password": "hunter2"}
    public = public_settings(check_config({"sources": {"s": source}}))["sources"]["s"]
    assert public == {"format": "jsonl", "urls": ["https://localhost/a.jsonl?sig=***"], "exclude": ["//***@localhost"]}


@pytest.mark.parametrize("arguments", [[URL], [f"--{URL}"], ["verify", URL], ["status", "--configfile", URL]])
def test_a_wrong_argument_is_not_repeated_with_its_secret(tmp_path, arguments):
    assert "***@localhost" in plain_workspace(tmp_path).command_line(*arguments, exits=2)


def test_the_logger_masks_what_snakemake_says(capsys):
    settings = SimpleNamespace(dryrun=False, printshellcmds=False, verbose=False, nocolor=True, stdout=False)
    handler = LogHandler(common_settings=settings, settings=None)
    handler.emit(logging.makeLogRecord({"msg": f"{URL} {ESCAPE}", "levelno": logging.ERROR}))
    assert capsys.readouterr().err == printable(f"{URL} {ESCAPE}\n")


def test_blocked_documents_get_a_count_and_no_sample(tmp_path):
    (tmp_path / "blocked.txt").write_text("bad.test\n")
    blocked = {"text": "Secret.", "title": "Secret", "meta": '{"url": "http://bad.test/y"}'}
    documents = [PROSE, blocked, blocked | {"dropped": "redirect"}, {"text": "Plain.", "dropped": "redirect"}]
    clean = {"url_blocklist": str(tmp_path / "blocked.txt")}
    run = Run(tmp_path / "results", {"web": documents}, clean=clean)
    assert run.verdicts() == ["kept", "blocked_url", "redirect", "redirect"]
    samples = run.report("concatenate", "web")["sources"]["web"]["samples"]
    assert {reason: [it["text"] for it in found] for reason, found in samples.items()} == {"redirect": ["Plain."]}
    assert not [path for path in run.project.paths.ledgers.rglob("*.json") if "Secret" in path.read_text()]


def test_the_log_of_a_mass_removal_quotes_no_blocked_text(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("corpusmill.clean.judge.STOPS_FROM_BYTES", 0)
    (tmp_path / "blocked.txt").write_text("bad.test\n")
    documents = [{"text": "Secret.", "meta": '{"url": "bad.test"}'}, "Short."]
    with pytest.raises(UserError, match="blocked_url"):
        Run(tmp_path / "results", {"web": documents}, clean={"url_blocklist": str(tmp_path / "blocked.txt")})
    log = capsys.readouterr().out
    assert "Short." in log and "Secret" not in log


def test_reports_quote_nothing_that_was_blocked_or_masked(tmp_path):
    address, page = "ada@mill.org 8.8.4.4", "<page><title>{}</title><ns>0</ns><id>1</id>{}</page>"
    records = [{"text": f"{PROSE} Ask {address}.", "title": f"From {address}"}] * 2
    records += [{"text": f"Ask {address}.", "title": address}, {"text": "Secret.", "url": "http://bad.test/y"}]
    folder = plain_workspace(tmp_path, tokenizer={"train": "bpe", "vocab_size": 260})
    folder.config["clean"] = {"url_blocklist": "blocked.txt", "mask": ["email", "ip"]}
    folder.config["sources"]["wiki"] = {"format": "wikipedia", "paths": ["wiki.xml"]}
    redirect = f'<redirect title="A"/><revision><text>#REDIRECT {address}</text></revision>'
    (tmp_path / "wiki.xml").write_text(f"<mediawiki>\n{page.format(address, redirect)}\n</mediawiki>")
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    (tmp_path / "blocked.txt").write_text("bad.test\n")
    report = folder.build("report_html").report()
    assert report["sources"]["s"]["dropped"] == {"blocked_url": 1, "duplicate": 1, "too_short": 1}
    assert report["sources"]["wiki"]["samples"]["redirect"][0]["title"] == "email@example.com 192.0.2.1"
    assert not [text for text in ("Secret", *address.split()) if text in reports(folder)]


def test_a_files_name_gives_no_orders_in_an_error(tmp_path):
    (tmp_path / f"x{ESCAPE}.jsonl").write_text("{oops")
    console = plain_workspace(tmp_path, {"paths": ["x*.jsonl"]}).run(fails=True)
    assert f"x{printable(ESCAPE)}.jsonl" in console and not CONTROL.search(console)


def test_commands_spell_out_what_json_keeps_exact(tmp_path):
    text = f"The mill{ESCAPE} at https://mill.test/?article=123456789012."
    folder = plain_workspace(tmp_path, {"paths": ["x*.jsonl"]})
    write_jsonl(tmp_path / f"x{ESCAPE}.jsonl", [text])
    folder.build("report_html")
    for stranger in (f"{ESCAPE}.txt", "\udcff.txt"):
        (folder.results / "jsonl" / stranger).touch()
    (document,) = folder.ask("inspect", "shard", "train_00000")
    assert document["text"] == text
    assert folder.ask("verify")[0]["unlisted"] == [f"jsonl/{ESCAPE}.txt", "jsonl/\udcff.txt"]
    assert "?article=123456789012." in folder.command_line("inspect", "shard", "train_00000")
    for command in (["inspect", "shard", "train_00000"], ["inspect", "find", document["id"]], ["verify"]):
        assert printable(ESCAPE) in folder.command_line(*command)
        assert not CONTROL.search(folder.command_line(*command, "--json"))
    for page in ("report.html", "report.md"):
        assert not CONTROL.search((folder.results / page).read_text())


@pytest.mark.slow
def test_a_failing_filter_leaves_no_secret_in_its_log(tmp_path):
    (tmp_path / "own.py").write_text(f"def keep(document):\n    raise OSError({URL + ESCAPE!r})\n")
    folder = plain_workspace(tmp_path, clean={"filters": "own:keep"})
    said = folder.run(fails=True) + folder.command_line("status", exits=1)
    said += "".join(path.read_text() for path in (folder.results / "logs").rglob("*.log"))
    assert "***@localhost" in said and "hunter2" not in said and not CONTROL.search(said)


def test_a_jobs_warning_is_masked_in_its_log_and_its_ledger(tmp_path, capsys):
    run = Run(tmp_path, {"web": [PROSE]})
    ledger = run.run(JobId("concatenate", ("web",)), lambda job: job.warn(URL + ESCAPE))
    assert ledger.warnings == [printable(URL + ESCAPE)]
    assert "hunter2" not in capsys.readouterr().out


@pytest.mark.parametrize("url", [url for url in URLS if "://" in url and " " not in url and "#hunter2?" not in url])
def test_a_saved_config_has_no_secret_and_gives_the_same_keys(url):
    stored = stand_in(url)
    assert "hunter2" not in stored and stand_in(stored) == stored
    assert (shown(stored), identity(stored)) == (shown(url), identity(url))


def test_tidy_takes_the_secrets_out_of_the_configs_that_a_release_saved(tmp_path):
    with FileServer({"/a.txt": PROSE.encode()}) as server:
        source = {"format": "text", "urls": [server.url("/a.txt?token=hunter2").replace("//", "//me:hunter2@")]}
        folder = Workspace.tiny(
            tmp_path, sources={"s": source}, shards={"count": 1, "valid": 0, "test": 0, "split_by": "text"}
        )
        folder.build("report_html")
    (saved,) = folder.project.paths.configs.iterdir()
    as_written = json.dumps(folder.config)
    saved.rename(saved.with_stem(fingerprint(as_written))).write_text(as_written)
    folder.command_line("tidy")
    assert not [file for file in folder.results.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()]
    assert "differ" not in folder.command_line("status")
