"""Templates reach every article of their wiki, wherever they lie in a source and however it is cut."""

import bz2

import pytest

from support.cli import corpusmill
from support.project import Folder
from support.reading import read_source
from support.wiki import dump, page, revision

NAMESPACES = {10: "Taiss"}
FILLER = "Upe tak. " * 40


def template(name, text, **details):
    return page(f"Taiss:{name}", text, **{"ns": 10} | details)


def articles(count, first=0):
    return [page(f"A{n}", f"{FILLER}{{{{Taiss:boats|{n}}}}}", number=n) for n in range(first, first + count)]


def endings(texts):
    return sorted(text.removeprefix(FILLER) for text in texts)


def wiki(*pages, language="ltg"):
    return dump(*pages, language=language, namespaces=NAMESPACES)


def multistream(xml):
    head, *pages = xml.split(b"<page>")
    return b"".join(map(bz2.compress, [head, *(b"<page>" + it for it in pages)]))


@pytest.mark.parametrize("part_mb", [256, 0.002])
@pytest.mark.parametrize("pack", [bytes, bz2.compress, multistream])
def test_a_template_after_its_callers_or_in_another_file(tmp_path, pack, part_mb):
    redirect = template("Boats", "#PĀRADRESĀCIJA [[Taiss:Laivys]]", extra="<redirect />")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/1.xml").write_bytes(pack(wiki(*articles(20), redirect)))
    (tmp_path / "in/2.xml").write_bytes(pack(wiki(*articles(2, 20), template("Laivys", "{{{1}}} laivys", ns=None))))
    result = read_source(tmp_path / "out", tmp_path / "in", "wikipedia", part_mb=part_mb)
    assert (len(result.parts) > 2) == (part_mb < 1)
    assert endings(result.texts) == sorted(f"{n} laivys" for n in range(22))
    assert result.report["counts"] == {"other_namespaces": {"Taiss": 2}}


@pytest.mark.parametrize("part_mb", [256, 0.0005])
def test_each_wiki_has_its_own_templates_in_their_newest_revision(tmp_path, part_mb):
    (tmp_path / "in").mkdir()
    newer = template("Boats", "", revisions=revision("new", timestamp="2021-01-01T00:00:00Z"))
    (tmp_path / "in/1.xml").write_bytes(wiki(*articles(1), newer))
    (tmp_path / "in/2.xml").write_bytes(wiki(*articles(1), template("Boats", "old")))
    (tmp_path / "in/3.xml").write_bytes(wiki(*articles(1), template("Boats", "other"), language="lv"))
    result = read_source(tmp_path / "out", tmp_path / "in", "wikipedia", part_mb=part_mb)
    assert endings(result.texts) == ["new", "new", "other"]


@pytest.mark.parametrize("part_mb", [256, 0.002])
def test_damage_in_a_file_that_is_unpacked_once_is_still_reported(tmp_path, part_mb):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/1.xml").write_bytes(wiki(*articles(8), template("Boats", "laivys")))
    (tmp_path / "in/2.xml.bz2").write_bytes(bz2.compress(wiki(*articles(2))[:-20]))
    result = read_source(tmp_path / "out", tmp_path / "in", "wikipedia", part_mb=part_mb, keep_damaged=True)
    assert endings(result.texts) == ["laivys"] * 9
    assert list(result.report["damaged_files"]) == ["2.xml.bz2"]


@pytest.mark.slow
def test_only_a_changed_template_makes_the_other_parts_run_again(tmp_path):
    def write(name, *pages):
        (tmp_path / f"{name}.xml.bz2").write_bytes(bz2.compress(wiki(*pages)))

    def extracted(*arguments):
        folder.run(*arguments)
        assert len(folder.ran & folder.jobs("clean")) == len(folder.ran & folder.jobs("extract"))
        return len(folder.ran & folder.jobs("extract")), set(endings(it["text"] for it in folder.documents()))

    write("a", *articles(2))
    write("b", *articles(2, 2), template("Boats", "laivys"))
    sources = {"wiki": {"format": "wikipedia", "paths": ["*.bz2"]}}
    folder = Folder.tiny(tmp_path, sources=sources, part_mb=0.0014, dedup={"method": "none"})
    assert extracted() == (2, {"laivys"})
    assert "Nothing to be done" in folder.run()
    write("b", *articles(2, 4), template("Boats", "laivys<noinclude>A new manual</noinclude>"))
    assert extracted() == (1, {"laivys"})
    write("b", *articles(2, 4), template("Boats", "kugi"))
    assert extracted() == (2, {"kugi"})
    corpusmill(tmp_path, "tidy", "--output-dir", "results")
    assert not list(folder.results.glob("work/find_templates/*/*.zst"))
    assert "Nothing to be done" in folder.run()
    folder.config["sources"]["wiki"]["keep_lists"] = False
    assert extracted() == (2, {"kugi"})
