import subprocess
import sys

import pytest

from corpusmill.cli import main
from corpusmill.cli.init import recipes
from support.cli import corpusmill
from support.data import ROOT


def test_it_writes_the_example_with_both_profiles(tmp_path):
    corpusmill(tmp_path, "init")
    for name in ("config/config.yaml", "config/schema.json", "profiles/slurm/config.yaml", "example/web/pages.jsonl"):
        assert (tmp_path / name).read_bytes() == (ROOT / name).read_bytes()
    assert "include: corpusmill.snakefile()" in (tmp_path / "Snakefile").read_text()


def test_a_second_init_keeps_edits_and_restores_what_is_missing(tmp_path):
    corpusmill(tmp_path, "init")
    edited = [tmp_path / name for name in ("Snakefile", "config/config.yaml", "profiles/slurm/config.yaml")]
    for file in edited:
        file.write_text(file.read_text() + "# mine\n")
    (tmp_path / "profiles/default/config.yaml").unlink()
    (tmp_path / "config/schema.json").write_text("of an older version")

    output = corpusmill(tmp_path, "init").output
    assert all(file.read_text().endswith("# mine\n") for file in edited)
    assert "kept your profiles/slurm/config.yaml" in output
    assert "wrote profiles/default/config.yaml" in output
    assert (tmp_path / "config/schema.json").read_bytes() == (ROOT / "config/schema.json").read_bytes()


def test_a_recipe_becomes_the_config_unless_there_is_one(tmp_path):
    corpusmill(tmp_path, "init", "SimpleWiki")
    assert (tmp_path / "config/config.yaml").read_bytes() == (ROOT / "config/simplewiki.yaml").read_bytes()
    assert not (tmp_path / "example").exists()

    assert "--configfile config/openwebtext.yaml" in corpusmill(tmp_path, "init", "openwebtext").output
    assert "simplewiki" in (tmp_path / "config/config.yaml").read_text()


def test_a_foreign_snakefile_stays_and_the_user_is_told_what_to_add(tmp_path):
    (tmp_path / "Snakefile").write_text("rule mine:\n")
    assert "include: corpusmill.snakefile()" in corpusmill(tmp_path, "init").output
    assert (tmp_path / "Snakefile").read_text() == "rule mine:\n"


def test_listing_and_an_unknown_recipe_name_all_recipes_and_write_nothing(tmp_path):
    listed, refused = corpusmill(tmp_path, "init", "--list"), corpusmill(tmp_path, "init", "wikki", exits=1)
    assert all(name in listed.output and name in refused.output for name in recipes())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "command", [*main.commands, "inspect shard", "inspect token", "inspect find", "inspect contaminated"]
)
def test_every_command_has_help_and_a_section_in_the_manual(tmp_path, command):
    assert "Usage:" in corpusmill(tmp_path, *command.split(), "--help").output
    assert f"corpusmill {command}" in (ROOT / "docs/reference/commands.md").read_text()


def test_the_package_and_its_help_import_nothing_heavy():
    code = "import sys, corpusmill.cli; print({'numpy', 'pyarrow', 'pydantic', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
