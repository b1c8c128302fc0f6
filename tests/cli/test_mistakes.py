"""An ordinary mistake ends in a sentence. The commands run with exceptions uncaught, so a traceback fails a test."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import warm
from support.plain import plain_workspace

BROKEN = [
    (b"sources:\n\ts: 1\n", "line 2, column 1: there is a tab"),
    (b"sources: {s: {urls: [https://me:hunter2@localhost/a\n", "while parsing a flow sequence from line 1"),
    (b"sources:\n  s:\n    paths: *.jsonl\n", "line 3"),
    (b"sources: {s: {date: 2026-13-45}}", "month must be in 1..12"),
    (b"seed: 1\n\x1b", "line 2: it has a control character"),
    (b"sources: &a {s: *a}", "inside its own anchor"),
    (b'{"sources": {"s": {}, "s": {}}}', "`s` stands twice"),
    (b"- sources\n", "holds no settings"),
    (b"", "holds no settings"),
    ("seed: 1".encode("utf-16"), "Save it as UTF-8"),
    ("seed: 1".encode("utf-16-le"), "Save it as UTF-8"),
    ("# Mühle\nseed: 1".encode("cp1252"), "Save it as UTF-8"),
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    return plain_workspace(tmp_path)


@pytest.mark.parametrize("command", ["estimate", "status", "run"])
@pytest.mark.parametrize(("content", "message"), BROKEN)
def test_a_broken_config(folder, command, content, message):
    (folder.path / "my.yaml").write_bytes(content)
    console = folder.command_line(command, "--configfile", "my.yaml", exits=1)
    assert "my.yaml" in console and message in console and "hunter2" not in console


@pytest.mark.slow
def test_snakemake_with_a_broken_default_config(folder):
    (folder.path / "config" / "config.yaml").write_text("seed: 1", "utf-16")
    command = [warm.python(), "-m", "snakemake", "--snakefile", folder.snakefile, "--dry-run"]
    console = subprocess.run(command, cwd=folder.path, capture_output=True, text=True)
    assert "Save it as UTF-8" in console.stdout + console.stderr and "Traceback" not in console.stdout + console.stderr


def test_configs_as_windows_and_editors_save_them(folder):
    file = folder.build("report_html").path / "config" / "config.yaml"
    for text in ("\ufeff" + file.read_text().replace("\n", "\r\n"), json.dumps(folder.config, indent="\t")):
        file.write_bytes(text.encode())
        assert "finished" in folder.command_line("status", "--configfile", file)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"clean": {"url_blocklist": "config"}}, "config is not a file"),
        ({"clean": {"url_blocklist": "in.jsonl/list.txt"}}, "is not a file"),
        ({"clean": {"url_blocklist": "binary"}}, "binary is not UTF-8"),
        ({"clean": {"url_blocklist": "~no-such-user/list.txt"}}, "no such user's home folder"),
        ({"dedup": {"decontaminate": "binary"}}, "binary cannot be read"),
        ({"dedup": {"decontaminate": "empty"}}, "matches no file"),
        ({"tokenizer": {"load": "empty"}}, "holds no tokenizer"),
        ({"tokenizer": {"load": "binary"}}, "not UTF-8"),
        ({"clean": {"filters": "absent:keep"}}, "ModuleNotFoundError"),
        ({"clean": {"filters": "exits_at_once:keep"}}, "SystemExit"),
        ({"clean": {"filters": "exits_later:keep"}}, "raised SystemExit"),
        ({"clean": {"filters": [{"function": "a:b", "memory": 1}]}}, "Did you mean `memory_mb`?"),
        ({"clean": {"filters": [{"memory_mb": 1}]}}, "`clean.filters.0.function` is missing"),
        ({"clean": {"filters": {"function": "a:b", "memory_mb": "much"}}}, "must be a whole number"),
    ],
)
def test_a_setting_that_names_the_wrong_thing(folder, settings, message):
    (folder.path / "empty").mkdir()
    (folder.path / "binary").write_bytes(b"\x00\x81\x00\x00\xfe")
    (folder.path / "exits_at_once.py").write_text("raise SystemExit(2)")
    (folder.path / "exits_later.py").write_text("def keep(document):\n    raise SystemExit(0)")
    folder.config |= settings
    assert message in folder.save().command_line("estimate", exits=1)


@pytest.mark.parametrize(
    "settings",
    [{"clean": {"url_blocklist": "a.json"}}, {"dedup": {"decontaminate": "a.json"}}, {"tokenizer": {"load": "a.json"}}],
)
def test_a_file_without_permission_to_read(folder, monkeypatch, settings):
    def open_others(path, *arguments, **options):  # Modes do not stop root.
        if path.name == "a.json":
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real(path, *arguments, **options)

    real = Path.open
    (folder.path / "a.json").touch()
    monkeypatch.setattr(Path, "open", open_others)
    folder.config |= settings
    console = folder.save().command_line("estimate", exits=1)
    assert f"{next(iter(settings))}." in console and "a.json" in console and "Permission denied" in console


@pytest.mark.parametrize(
    ("arguments", "exits", "message"),
    [
        (["run", "--configfile", "config"], 1, "Is a directory"),
        (["run", "--config", "config.yaml"], 1, "Name a file with --configfile"),
        (["verify", "config/config.yaml"], 2, "is a file"),
        (["inspect", "find", "x", "--output-dir", "config/config.yaml"], 1, "No run has started"),
        (["inspect", "find", "M\udcfchle"], 1, "No document that results has read"),
        (["inspect", "shard", "train_00000", "-n", 10**30], 2, "not in the range"),
        (["inspect", "shard", "work/shard/train_00000.parquet"], 1, "holds no BERT or ELECTRA examples"),
        (["inspect", "shard", "empty.parquet"], 1, "holds no BERT or ELECTRA examples"),
        (["inspect", "shard", "empty.hdf5"], 1, "holds no BERT or ELECTRA examples"),
        (["inspect", "token", "empty.bin", 0], 1, "cannot be read as a token file"),
        (["inspect", "token", "empty.ds", 0], 1, "cannot be read as a token file"),
    ],
)
def test_a_wrong_argument(workspace, arguments, exits, message):
    for suffix in ("parquet", "hdf5", "bin", "ds"):
        (workspace.path / f"empty.{suffix}").touch()
    assert message in workspace.command_line(*arguments, exits=exits)


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [["inspect", "shard", "train_00000"], ["verify", "--json"], ["schema"]])
def test_a_closed_pipe(built, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    command = [warm.python(), "-m", "corpusmill", *arguments]
    done = subprocess.run(command, cwd=built.path, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize("command", ["estimate", "run"])
def test_a_folder_without_a_config(tmp_path, command):
    done = subprocess.run([warm.python(), "-m", "corpusmill", command], cwd=tmp_path, capture_output=True, text=True)
    console = done.stdout + done.stderr
    assert (
        done.returncode == 1
        and "There is no config here" in console
        and "`corpusmill init`" in console
        and "example/" not in console
    )


@pytest.mark.parametrize("name", ["runs/<name>", "runs/{name}", "runs\new", "a\0b"])
def test_an_output_dir_that_snakemake_cannot_take(folder, name):
    folder.config["output_dir"] = name
    assert "`output_dir`" in folder.save().command_line("estimate", exits=1)


@pytest.mark.slow
def test_a_job_that_refuses_its_input_is_tried_once(folder):
    folder.config["sources"]["s"]["text_field"] = "body"
    console = folder.run("--retries", "2", "--printshellcmds", fails=True)
    assert "no record has text in the field 'body'" in console and "Trying to restart" not in console
