"""Train a tiny GPT or BERT on the CPU from corpusmill's files, and print the loss as it falls.

uv run snakemake --cores 2 --configfile example/train/config.yaml
uv run --group readers python example/train/train.py gpt results/train
uv run --group readers python example/train/train.py bert results/train
"""

import argparse
import json
from pathlib import Path

import numpy as np
import torch
import transformers

BATCH, CONTEXT = 16, 64
SIZE = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
#: The label that the loss skips.
IGNORED = -100


def gpt(results, tokenizer):
    """Random stretches of the Megatron shards, read with Megatron's own class."""
    from megatron.core.datasets.indexed_dataset import IndexedDataset

    listed = json.loads((results / "megatron" / "data_args.json").read_text())["train"]
    prefixes = [item for item in listed if isinstance(item, str)]  # The others are weights.
    # The sequences are views of memory maps, which close with their datasets.
    datasets = [IndexedDataset(prefix) for prefix in prefixes]
    tokens = np.concatenate([sequence for dataset in datasets for sequence in dataset[:]])
    stretches = torch.from_numpy(tokens.astype(np.int64)).unfold(0, CONTEXT, 1)

    def batch():
        ids = stretches[torch.randint(len(stretches), [BATCH])]
        return {"input_ids": ids, "labels": ids}

    config = transformers.GPT2Config(
        vocab_size=len(tokenizer), n_positions=CONTEXT, bos_token_id=None, eos_token_id=None, **SIZE
    )
    return transformers.GPT2LMHeadModel(config), batch


def bert(results, tokenizer):
    """The masked pairs, read with `datasets`."""
    from datasets import load_dataset

    folder = min((results / "bert").iterdir())
    files = [str(path) for path in sorted(folder.glob("*_training_*.parquet"))]
    examples = load_dataset("parquet", data_files=files, split="train").with_format("torch")

    def batch():
        rows = examples[torch.randint(len(examples), [BATCH]).tolist()]
        # Unused predictions point at position 0, which is never masked.
        targets = torch.where(rows["masked_lm_weights"] > 0, rows["masked_lm_ids"], IGNORED)
        return {
            "input_ids": rows["input_ids"],
            "attention_mask": rows["input_mask"],
            "token_type_ids": rows["segment_ids"],
            "labels": torch.full_like(rows["input_ids"], IGNORED).scatter(1, rows["masked_lm_positions"], targets),
            "next_sentence_label": rows["next_sentence_labels"],
        }

    config = transformers.BertConfig(vocab_size=len(tokenizer), intermediate_size=256, **SIZE)
    return transformers.BertForPreTraining(config), batch


def train(model, batch, steps):
    optimizer, losses = torch.optim.AdamW(model.parameters(), lr=2e-3), []
    for step in range(1, steps + 1):
        loss = model(**batch()).loss
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
        if step == 1 or step % 50 == 0:
            print(f"step {step}: loss {np.mean(losses[-50:]):.2f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", choices=["gpt", "bert"])
    parser.add_argument("results", type=Path, help="the output_dir of a finished run")
    parser.add_argument("--steps", type=int, default=300)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.results / "tokenizer")
    train(*{"gpt": gpt, "bert": bert}[arguments.model](arguments.results, tokenizer), arguments.steps)


if __name__ == "__main__":
    main()
