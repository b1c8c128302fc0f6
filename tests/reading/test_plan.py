"""RemoteFiles files, naming them, and cutting them into parts that stay put."""

import hashlib
import os
import random
import shutil

import pytest

from corpusmill.errors import UserError
from corpusmill.reading import planning
from corpusmill.reading.inputs import local_files_of
from corpusmill.reading.plan_stages import PLAN
from support.packing import COMPRESSORS, jsonl, wiki_streams
from support.reading import extract, plan, project_for, read_source


def texts(seed, count=100):
    draw = random.Random(seed)
    return [draw.randbytes(40).hex() for _ in range(count)]


def names(tmp_path, paths, format="jsonl"):
    return [file.name for file in local_files_of(project_for(tmp_path / "data" / "out", paths, format), "s").files]


def test_files_folders_and_globs(tmp_path, data):
    odd = ["B.jsonl", "a {x} [1].jsonl", "d[e]/山.jsonl", "sub/deep/c.jsonl"]
    folder = data(dict.fromkeys([*odd, "cafe\u0301.jsonl", ".hidden", "README.md", "out/jsonl/train.jsonl"], ""))
    (folder / "sub" / "loop").symlink_to(folder)
    everything = sorted([*odd, "café.jsonl"])
    assert names(tmp_path, folder) == everything
    (folder / "sub" / "loop").unlink()
    assert names(tmp_path, folder / "**" / "*.jsonl") == everything
    assert names(tmp_path, [folder, folder / "sub", folder / "B.jsonl"]) == everything
    assert names(tmp_path, folder / "a {x} [1].jsonl") == ["a {x} [1].jsonl"]
    assert names(tmp_path, folder / "d[e]" / "*.jsonl") == ["山.jsonl"]
    assert names(tmp_path, folder / "README.md") == ["README.md"]


@pytest.mark.parametrize("entry", ["missing.jsonl", "*.csv", "missing/*.jsonl", "empty"])
def test_an_entry_that_matches_nothing(tmp_path, data, entry):
    folder = data({"a.jsonl": ""})
    (folder / "empty").mkdir()
    with pytest.raises(UserError, match=r"sources\.s\.paths: .* matches no file"):
        PLAN.preflight(project_for(tmp_path / "out", [folder / "a.jsonl", folder / entry], "jsonl"))


def test_a_broken_link_is_not_passed_over(tmp_path, data):
    (data({"a.jsonl": ""}) / "b.jsonl").symlink_to("gone")
    with pytest.raises(UserError, match=r"b\.jsonl cannot be read"):
        names(tmp_path, tmp_path / "data")


def test_files_of_one_name_stay_apart(tmp_path, data):
    folder = data({"2023/x/a.jsonl": jsonl("a"), "2024/x/a.jsonl": jsonl("a")})
    result = read_source(tmp_path / "out", [folder / "2024/x", folder / "2023/x/a.jsonl"], "jsonl")
    assert [row["file"] for row in result.rows] == ["2023/x/a.jsonl", "2024/x/a.jsonl"]


def test_nothing_depends_on_where_the_files_lie(tmp_path, data):
    folder = data({"a.jsonl": jsonl("ab")})
    moved = shutil.copytree(folder, tmp_path / "else where")
    here, there = (read_source(path.with_suffix(".out"), path, "jsonl") for path in (folder, moved))
    assert (here.rows, here.parts) == (there.rows, there.parts)
    assert here.project.ledger("plan", "s").key == there.project.ledger("plan", "s").key


def test_one_file_changes_one_part(tmp_path, data, monkeypatch):
    big = {"big.jsonl": jsonl(texts(0, 300)), "huge.gz": COMPRESSORS["gz"](jsonl(texts(1, 600)))}
    folder = data({f"f{n:02}.jsonl": jsonl(texts(n, 10)) for n in range(40)} | big)
    hashed = []
    monkeypatch.setattr(
        planning, "sha256_of", lambda path: hashed.append(path.name) or hashlib.sha256(path.read_bytes()).hexdigest()
    )
    seen = set()

    def new_parts():
        hashed.clear()
        parts = set(plan(project_for(tmp_path / "out", folder, "jsonl", part_mb=0.01)))
        new = parts - seen
        seen.update(parts)
        return len(new), hashed

    assert new_parts()[0] > 10
    assert new_parts() == (0, [])
    for name in ("f07.jsonl", "huge.gz"):
        os.utime(folder / name, ns=(1, 1))
        assert new_parts() == (0, [name])
    for name in ("f03.jsonl", "f21+.jsonl", "a.jsonl", "z.jsonl"):
        data({name: jsonl(texts(name, 12))})
        assert new_parts() == (1, [name])
    (folder / "f33.jsonl").unlink()
    assert new_parts() == (1, [])


def test_what_reruns_the_plan(tmp_path, data):
    def settings(**changes):
        return PLAN.key(project_for(tmp_path / "out", tmp_path / "data", "jsonl", **changes).job("plan", source="s"))

    data({"a.jsonl": jsonl("a")})
    before = settings()
    assert before == settings(max_bad_share=0.5)
    assert before not in (settings(part_mb=1), settings(text_field="body"))
    data({"a.jsonl": jsonl("ab")})
    assert before != settings()


def test_a_file_edited_after_planning_is_not_stored_under_the_old_name(tmp_path, data):
    project = project_for(tmp_path / "out", data({"a.jsonl": jsonl("a")}), "jsonl")
    (part,) = plan(project)
    data({"a.jsonl": jsonl("ab")})
    with pytest.raises(UserError, match=r"a\.jsonl changed"):
        extract(project, part)


def assert_even(parts, count):
    assert len(parts) == count
    assert max(parts.values()) < 1.25 * sum(parts.values()) / count


def test_many_tiny_files_make_a_few_even_parts(tmp_path, data):
    folder = data({f"{n}.txt": "word " * 20 for n in range(1000)})
    assert_even(plan(project_for(tmp_path / "out", folder, "text", part_mb=0.04)), 4)


@pytest.mark.parametrize("compress", [bytes, COMPRESSORS["gz"]])
def test_one_huge_file_makes_even_parts(read, compress):
    result = read(compress(jsonl(texts(0, 2000))), part_mb=0.06)
    assert result.was_split == (compress is not bytes)
    assert_even(result.parts, 4)


def test_many_large_compressed_files_are_not_queued_behind_split(read):
    result = read({f"{n}.gz": COMPRESSORS["gz"](jsonl(texts(n))) for n in range(8)}, part_mb=0.003)
    assert (result.was_split, len(result.parts), len(result.kept)) == (False, 8, 800)


@pytest.mark.parametrize("index", [{}, {"w-multistream-index1.txt-p1p9.bz2": COMPRESSORS["bz2"](b"1:1:P0\n")}])
def test_a_multistream_dump_is_cut_at_its_streams(read, index):
    dump = b"".join(wiki_streams(texts(0, 120), 3))
    result = read({"w-multistream1.xml-p1p9.bz2": dump} | index, "wikipedia", part_mb=0.006)
    assert (result.was_split, len(result.kept)) == (False, 120)
    assert_even(result.parts, 4)


def test_the_report_is_bounded(read):
    report = read(jsonl("a") + b"oops\n" * 500, part_mb=0.001).report
    assert [place["line"] for place in report["bad_records"]] == list(range(2, 27))
