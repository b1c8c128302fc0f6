"""From training to loading and back, by a later config file or by `--config`."""

import pytest
import yaml
from tokenizer.staged import made_up_texts, trained

from corpusmill.cli.workspace import configured
from corpusmill.config.layers import with_last_choice
from corpusmill.errors import UserError
from support.project import Folder

TRAINING = {"train": "bpe", "vocab_size": 600, "lowercase": True, "split_pattern": "gpt4", "pad_to_multiple": 8}
LOADING = {"load": "a/b", "revision": "main", "pad_to_multiple": 8}


@pytest.mark.parametrize(
    ("files", "overrides", "expected"),
    [
        ([TRAINING], {"load": "x"}, {"load": "x", "pad_to_multiple": 8}),
        ([TRAINING], {"train": "null", "load": "x", "pad_to_multiple": "~"}, {"load": "x"}),
        ([TRAINING, {"load": "x", "lowercase": False}], {}, {"load": "x", "lowercase": False, "pad_to_multiple": 8}),
        (
            [TRAINING, {"load": "x"}],
            {"split_pattern": "gpt2"},
            {"load": "x", "split_pattern": "gpt2", "pad_to_multiple": 8},
        ),
        ([TRAINING, {"load": "x"}], {"train": "bpe"}, TRAINING),
        ([LOADING | {"split_pattern": "gpt4"}], {"train": "unigram"}, {"train": "unigram", "pad_to_multiple": 8}),
        ([LOADING], {"train": "bpe", "load": ""}, {"train": "bpe", "pad_to_multiple": 8}),
        ([LOADING], {"load": "x"}, LOADING | {"load": "x"}),
        ([{"vocab_size": 600, "lowercase": True}], {"load": "x"}, {"load": "x", "lowercase": True}),
        ([{"load": "x", "vocab_size": 600}], {}, {"load": "x", "vocab_size": 600}),
    ],
)
def test_the_last_choice_wins(files, overrides, expected):
    merged = {name: value for layer in (*files, overrides) for name, value in layer.items()}
    layers = [{"tokenizer": file} for file in files]
    assert with_last_choice({"tokenizer": merged}, layers, {"tokenizer": overrides}) == {"tokenizer": expected}


def test_a_config_that_a_snakefile_replaced_is_left_alone():
    own = {"tokenizer": {"load": "x"}}
    assert with_last_choice(own, [{"tokenizer": TRAINING}], {}) == own


def test_the_commands_layer_files_alike_and_refuse_one_that_sets_both(tmp_path):
    base = {"sources": {"s": {"format": "text", "paths": "in"}}}
    for name, tokenizer in {"train": TRAINING, "load": LOADING, "both": TRAINING | LOADING}.items():
        (tmp_path / name).write_text(yaml.safe_dump(base | {"tokenizer": tokenizer}))
    assert configured([tmp_path / "train", tmp_path / "load"]).config.tokenizer.given() == LOADING
    assert configured([tmp_path / "load", tmp_path / "train"]).config.tokenizer.given() == TRAINING
    with pytest.raises(UserError, match="`train` and `load` both say"):
        configured([tmp_path / "train", tmp_path / "both"])


@pytest.mark.slow
def test_snakemakes_config_option_switches_to_loading(tmp_path):
    theirs = trained(tmp_path / "theirs", "bpe")[0].file.parent
    folder = Folder.tiny(tmp_path / "mine", made_up_texts(5), tokenizer=TRAINING)
    console = folder.run("tokenizer", "--config", f"tokenizer={{load: '{theirs}'}}")
    assert folder.ran == {"load_tokenizer"}
    assert "no effect" not in console and not folder.project.ledger("load_tokenizer").warnings
