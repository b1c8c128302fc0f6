import json

import jsonschema
import pytest
import yaml

from corpusmill.cli.init import recipes
from corpusmill.cli.schema import config_schema, reference_text, schema_text
from corpusmill.config.loading import check_config
from corpusmill.errors import UserError
from support.data import ROOT

VALIDATOR = jsonschema.Draft202012Validator(config_schema())
WEB = "sources: {web: {format: jsonl, paths: data/}}\n"


def test_the_published_files_follow_the_model():
    assert (ROOT / "config/schema.json").read_text() == schema_text(), "corpusmill schema > config/schema.json"
    reference = (ROOT / "docs/reference/settings.md").read_text()
    assert reference == reference_text(), "corpusmill schema --markdown > docs/reference/settings.md"


def test_every_setting_is_explained_in_the_reference():
    schema, reference = config_schema(), reference_text()
    VALIDATOR.check_schema(schema)
    for section in [schema, *schema["$defs"].values()]:
        for key, setting in section["properties"].items():
            assert f"| `{key}` |" in reference
            assert setting.get("description") or "$ref" in setting, key


@pytest.mark.parametrize("recipe", recipes().values(), ids=recipes())
def test_the_recipes_fit_the_schema(recipe):
    VALIDATOR.validate(json.loads(json.dumps(yaml.safe_load(recipe.read_text()), default=str)))


@pytest.mark.parametrize(
    "text",
    [
        WEB + "clean:\noutputs:\n  jsonl:\n",
        WEB + "clean: {c4: true, mask: email}",
        WEB + "outputs: {bert: {max_seq_length: 128, max_predictions_per_seq: 20}}",
        "sources: {w: {format: wikipedia, wiki: enwiki, date: 20261101, language: [en, de]}}",
        "sources: {h: {format: parquet, hub: allenai/c4}, g: {format: gutenberg, gutenberg: {ids: 11}}}",
    ],
)
def test_schema_and_model_accept_the_same_shorthands(text):
    check_config(yaml.safe_load(text))
    VALIDATOR.validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    "text",
    [
        "seed: 1",
        WEB + "shard: {count: 2}",
        WEB + "shards: {count: 0}",
        WEB + "clean: {mask: phone}",
        WEB + "outputs: {bert: {max_seq_length: 2}}",
        "sources: {web: {format: yaml, paths: data/}}",
    ],
)
def test_schema_and_model_refuse_the_same_mistakes(text):
    with pytest.raises(UserError):
        check_config(yaml.safe_load(text))
    assert not VALIDATOR.is_valid(yaml.safe_load(text))
