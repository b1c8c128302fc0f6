"""Megatron's builder of datasets, given the flags that a report prints."""

import argparse
import json
import shlex
from pathlib import Path
from unittest.mock import patch


def arguments_of(usage):
    """The flags as Megatron-LM's scripts read them. Those are no part of megatron-core."""
    from megatron.core.datasets.utils import get_blend_from_list

    parser = argparse.ArgumentParser()
    for flag in ("--per-split-data-args-path", "--data-cache-path", "--tokenizer-type", "--tokenizer-model"):
        parser.add_argument(flag)
    for flag in ("--train-data-path", "--valid-data-path", "--test-data-path", "--validation-set-names"):
        parser.add_argument(flag, nargs="+")
    for flag in ("--multiple-validation-sets", "--full-validation"):
        parser.add_argument(flag, action="store_true")
    parser.add_argument("--tokenizer-special-tokens", nargs="+", default=[])
    parser.add_argument("--eval-iters", type=int, default=100)
    arguments = parser.parse_args(shlex.split(" ".join(usage)))
    blends = [arguments.train_data_path, arguments.valid_data_path, arguments.test_data_path]
    if file := arguments.per_split_data_args_path:
        blends = [json.loads(Path(file).read_text())[split] for split in ("train", "valid", "test")]
    arguments.blend_per_split = list(map(get_blend_from_list, blends))
    return arguments


def tokenizer_of(arguments):
    from megatron.core.tokenizers import MegatronTokenizer

    assert arguments.tokenizer_type == "HuggingFaceTokenizer"
    tokenizer = MegatronTokenizer.from_pretrained(
        arguments.tokenizer_model,
        {"library": "huggingface"},
        additional_special_tokens=arguments.tokenizer_special_tokens,
        use_fast=True,
    )
    # megatron-core 0.16 copies this list from transformers, whose version 5 has given it another name.
    wrapper = tokenizer._tokenizer
    wrapper.additional_special_tokens = wrapper.tokenizer.extra_special_tokens
    return tokenizer


def built(arguments, dataset_class, config_class, sizes, **settings):
    from megatron.core.datasets.blended_megatron_dataset_builder import BlendedMegatronDatasetBuilder

    config = config_class(
        random_seed=1,
        blend_per_split=arguments.blend_per_split,
        multiple_validation_sets=arguments.multiple_validation_sets,
        full_validation=arguments.full_validation,
        path_to_cache=arguments.data_cache_path,
        tokenizer=tokenizer_of(arguments),
        **settings,
    )
    with patch("torch.distributed.get_rank", return_value=0):
        return BlendedMegatronDatasetBuilder(dataset_class, sizes, lambda: True, config).build()


def built_for_gpt(arguments, length, samples, held_out_samples=10):
    """The datasets of the three splits."""
    from megatron.core.datasets.gpt_dataset import GPTDataset, GPTDatasetConfig

    sizes = [samples, None if arguments.full_validation else held_out_samples, held_out_samples]
    masks = dict.fromkeys(
        ["reset_position_ids", "reset_attention_mask", "eod_mask_loss", "create_attention_mask"], False
    )
    return built(arguments, GPTDataset, GPTDatasetConfig, sizes, sequence_length=length, **masks)
