import pytest
import yaml

from corpusmill.config import Config
from corpusmill.config.files import check_file
from corpusmill.config.loading import check_config
from corpusmill.errors import UserError
from support.data import ROOT

SOURCE = "sources: {web: {format: jsonl, paths: [web/]}}\n"


def load(text):
    return check_config(yaml.safe_load(text), "my.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SOURCE + "shard: {count: 2}", "In my.yaml: `shard` is not a setting. Did you mean `shards`?"),
        (SOURCE + "shards: {Count: 2}", "`shards.Count` is not a setting. Did you mean `count`?"),
        (SOURCE + "shards: {zzz: 2}", "The settings here are: count, keep_held_out, shuffle, split_by, test, valid."),
        (SOURCE + "outputs: {megatron: {merged: true}}", "Did you mean `merge`?"),
        (
            "sources: {web: {fromat: jsonl, paths: [a]}}",
            "`sources.web.fromat` is not a setting. Did you mean `format`?",
        ),
        ("sources: {web: {paths: [a]}}", "`sources.web.format` is missing. Set it to one of: wikipedia,"),
        ("sources: {web: {format: xml, paths: [a]}}", "`sources.web.format` is 'xml', but it must be 'wikipedia',"),
        ("sources: {web: {format: jsonl}}", "`sources.web`: The source has no input."),
        ("sources: {a/b: {format: jsonl, paths: [a]}}", "'a/b' names files too."),
        ("sources: [a]", "`sources` is a list, but it must be a mapping"),
        ("seed: 1", "`sources` is missing."),
        (SOURCE + "shards: {count: many}", "`shards.count` is 'many', but it must be a whole number."),
        (SOURCE + "shards: {count: true}", "`shards.count` is true, but it must be a whole number."),
        (SOURCE + "shards: {count: 0}", "`shards.count` is 0, but it must be greater than or equal to 1."),
        (SOURCE + "shards: {valid: 0.5, test: 0.5}", "leave nothing to train on"),
        (SOURCE + "part_mb: .nan", "`part_mb` is nan"),
        (SOURCE + "part_mb: .inf", "`part_mb` is inf"),
        (SOURCE + "mix: {budget_mb: 5}", "needs a `weight` on every source. Add one to: web."),
        (SOURCE + "output_dir: 'a{b}'", "braces"),
    ],
)
def test_a_mistake_gets_one_message_with_the_fix(text, message):
    with pytest.raises(UserError) as raised:
        load(text)
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_source_named_twice_is_refused(tmp_path):
    (tmp_path / "my.yaml").write_text("sources:\n  web: {paths: [a]}\n  books: {paths: [b]}\n  web: {paths: [c]}\n")
    with pytest.raises(UserError, match="`web` stands on line 2 and again on line 4"):
        check_file(tmp_path / "my.yaml")


def test_values_with_one_reading_are_accepted():
    config = load(
        "sources: {2024: {format: JSONL, paths: web/}}\nshards: {count: '4', valid: 1e-3, shuffle: 'No'}\nclean:"
    )
    assert (config.sources["2024"].format, config.sources["2024"].paths) == ("jsonl", ["web/"])
    assert (config.shards.count, config.shards.valid, config.shards.shuffle) == (4, 0.001, False)
    assert config.clean.preset == "default"


@pytest.mark.parametrize("recipe", sorted((ROOT / "config").glob("*.yaml")), ids=lambda path: path.stem)
def test_recipes_are_valid_and_reach_the_jobs_unchanged(recipe):
    config = load(recipe.read_text())
    assert Config.model_validate(config.given()) == config
