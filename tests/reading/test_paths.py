"""`meta.path` of `format: text`."""

import pytest

from support.packing import epub, tar
from support.reading import read_source


def test_the_path_is_the_name_within_the_source(read):
    result = read({"a.py": "a", "b.tar": tar({"/pkg/b.c": b"b"}), "c.epub": epub(["c"])}, "text")
    assert [meta["path"] for meta in result.metas] == ["a.py", "b.tar/pkg/b.c", "c.epub"]
    assert [row["title"] for row in result.rows] == ["a.py", "b.c", "The Mill"]


def test_files_of_one_name_keep_apart_and_no_path_is_absolute(tmp_path):
    first, second = tmp_path / "a", tmp_path / "mirror" / (tmp_path / "a").relative_to("/")
    for folder in (first, second):
        folder.mkdir(parents=True)
        (folder / "main.c").write_text("int main;")
    paths = {meta["path"] for meta in read_source(tmp_path / "out", [first, second], "text").metas}
    assert len(paths) == 2 and not any(path.startswith("/") for path in paths)


@pytest.mark.parametrize(("fields", "meta"), [(["path"], {"path": "a.epub"}), (["author"], {"author": "Anon"})])
def test_keep_fields_applies(read, fields, meta):
    assert read({"a.epub": epub(["a"])}, "text", keep_fields=fields).metas == [meta]


def test_gutenberg_has_none(read):
    assert not any("path" in meta for meta in read({"a.txt": "a", "b.epub": epub(["b"])}, "gutenberg").metas)


def test_ids_by_path_survive_a_change_of_rank_in_an_archive(tmp_path):
    def ids(name, members):
        (tmp_path / "code.tar").write_bytes(tar(members))
        result = read_source(tmp_path / name, tmp_path / "code.tar", "text", id_field="path", keep_fields=[])
        assert "ids" not in result.report["counts"]
        return {row["file"]: row["id"] for row in result.rows}

    assert ids("before", {"b.py": b"b"}).items() < ids("after", {"a.py": b"a", "b.py": b"edited"}).items()
