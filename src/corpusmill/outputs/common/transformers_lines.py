"""The Python lines that train a new model with the `Trainer` of `transformers`, or with TRL's."""

from collections.abc import Sequence
from pathlib import Path

from corpusmill.engine.project import Project
from corpusmill.tokenizer.facts import TokenizerFacts
from corpusmill.tokenizer.files import builder, tokenizer_folder

#: Small enough to try on a laptop.
_SIZE = "hidden_size=256, intermediate_size=1024, num_hidden_layers=4, num_attention_heads=4"
_OWN_CLASS = "# BertTokenizer and ElectraTokenizer would rebuild the normalizer, and lose rules like Turkish casing."


def causal_lines(project: Project, folders: Sequence[Path], length: int) -> dict[str, list[str]]:
    """Those of each trainer."""
    shared = [_tokenizer(project), *_model(project, '"llama"', length, "bos eos", "CausalLM"), _data(project, folders)]
    return {
        "transformers": [*_imports("collate_packed"), *shared, *_training(project, "collate_packed")],
        "TRL": [
            "import datasets, transformers, trl",
            *shared,
            "# TRL takes rows without padding, and would cut them at 1,024 tokens.",
            'columns = {"input_ids", "labels"}.intersection(data.column_names)',
            'length_of = lambda row: sum(row.get("seq_lengths") or [len(row["input_ids"])])',
            "data = data.map(lambda row: {name: row[name][: length_of(row)] for name in columns})",
            f"arguments = trl.SFTConfig({_arguments(project)}, max_length=None, bf16=False)",
            "trl.SFTTrainer(model, arguments, train_dataset=data, processing_class=tokenizer).train()",
        ],
    }


def encoder_lines(project: Project, folders: Sequence[Path], length: int, *, is_masked: bool) -> list[str]:
    collator = "collate_masked" if is_masked else None
    return [
        *_imports(collator),
        _OWN_CLASS,
        _tokenizer(project),
        *_model(project, '"bert"  # Or "electra" or "modernbert".', length, "pad cls sep bos eos", "MaskedLM"),
        _data(project, folders),
        *_training(project, collator),
    ]


def _imports(collator: str | None) -> list[str]:
    return ["import datasets, transformers", *([f"from corpusmill.api import {collator}"] if collator else [])]


def _tokenizer(project: Project) -> str:
    return f"tokenizer = transformers.AutoTokenizer.from_pretrained({str(tokenizer_folder(project.paths).resolve())!r})"


def _model(project: Project, kind: str, length: int, roles: str, head: str) -> list[str]:
    ids = ", ".join(f"{role}_token_id=tokenizer.{role}_token_id" for role in roles.split())
    vocab_size = builder(project).facts(TokenizerFacts).vocab_size
    return [
        f"kind = {kind}",
        f"size = dict({_SIZE})",
        f"tokens = dict(vocab_size={vocab_size}, max_position_embeddings={length}, {ids})",
        "config = transformers.AutoConfig.for_model(kind, **size, **tokens)",
        f"model = transformers.AutoModelFor{head}.from_config(config)",
    ]


def _data(project: Project, folders: Sequence[Path]) -> str:
    splits = [step.split for step in project.config.plan]
    loads = [f"datasets.load_dataset({str(folder)!r}, split={split!r})" for folder in folders for split in splits]
    return f"data = {loads[0]}" if len(loads) == 1 else f"data = datasets.concatenate_datasets([{', '.join(loads)}])"


def _arguments(project: Project) -> str:
    """One pass, since the shards have the mix's repeats. Phases come one after the other, each shuffled already."""
    order = ', train_sampling_strategy="sequential"' if len(project.config.plan) > 1 else ""
    return f'"model", num_train_epochs=1, learning_rate=1e-3{order}'


def _training(project: Project, collator: str | None) -> list[str]:
    """With a collator of `corpusmill.api`, which needs columns that no model takes, or else with one that masks."""
    columns = ", remove_unused_columns=False" if collator else ""
    collator = collator or "transformers.DataCollatorForLanguageModeling(tokenizer)"
    return [
        f"arguments = transformers.TrainingArguments({_arguments(project)}{columns})",
        f"transformers.Trainer(model, arguments, {collator}, data, processing_class=tokenizer).train()",
    ]
