"""Scores from a Hugging Face sequence classifier.

The last bits of a float follow the shape of the batch and the document's place in it. So its own tokens decide both,
and empty places are filled up. A score is then the same whatever else its part holds.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from xxhash import xxh3_64_intdigest

from corpusmill.clean.scores.scorers import no_such_label
from corpusmill.clean.scores.scoring import Documents
from corpusmill.clean.steps.scores import Score
from corpusmill.errors import UserError

_LENGTH_STEP, _MOST_TOKENS = 32, 8192
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 512, 16_384
#: A document is cut before it is encoded, at a length that no ordinary text's tokens reach.
_CHARS_PER_TOKEN = 32


class _Encoded(NamedTuple):
    row: int
    name: str
    inputs: dict[str, list[int]]


#: The documents of one length that wait, by their place in a batch.
_Queues = dict[int, list[_Encoded]]


def _next_batch(queues: _Queues) -> dict[int, _Encoded]:
    batch = {place: queue.pop() for place, queue in queues.items()}
    for place in batch:
        if not queues[place]:
            del queues[place]
    return batch


def accelerator() -> torch.device | None:
    return torch.accelerator.current_accelerator(check_available=True)


class Classifier:
    def __init__(self, folder: Path, settings: Score, setting: str, device: torch.device | None, threads: int) -> None:
        torch.set_num_threads(threads)
        self._setting, self._device = setting, device or torch.device("cpu")
        self._batch_tokens = _GPU_BATCH_TOKENS if device else _CPU_BATCH_TOKENS
        self._tokenizer, model = _load(folder, f"{setting}: {settings.model}")
        self._model = model.to(self._device).eval()
        self._column = self._column_of(settings.label)
        limit = min(
            self._tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", None) or math.inf
        )
        self._most_tokens = int(min(limit, settings.max_tokens or _MOST_TOKENS))
        # A decoder finds the last token by the id that it knows for padding.
        self._can_pad = self._tokenizer.pad_token_id is not None and model.config.pad_token_id is not None

    def _column_of(self, label: str | None) -> int:
        labels = [str(name) for _, name in sorted(self._model.config.id2label.items())]
        if label is None and len(labels) <= 2:
            return len(labels) - 1
        if label in labels:
            return labels.index(label)
        for column, name in enumerate(labels):
            if str(label).lower() in (name.lower(), str(column)):
                return column
        raise no_such_label(self._setting, label, labels)

    def __call__(self, batches: Iterable[Documents]) -> Iterator[tuple[int, float]]:
        waiting: defaultdict[int, _Queues] = defaultdict(dict)
        for documents in batches:
            for row, given in documents.items():
                inputs = self._encode(given.document.text)
                if not (ids := inputs["input_ids"]):
                    continue
                length = self._padded_length(len(ids))
                queues, size = waiting[length], self._batch_size(length)
                place = xxh3_64_intdigest(array("q", ids).tobytes()) % size
                queues.setdefault(place, []).append(_Encoded(row, given.name, inputs))
                if len(queues) == size:
                    yield from self._scores(_next_batch(queues), length)
        for length, queues in waiting.items():
            while queues:
                yield from self._scores(_next_batch(queues), length)

    def _encode(self, text: str) -> dict[str, list[int]]:
        chars = _CHARS_PER_TOKEN * self._most_tokens
        text = text[-chars:] if self._tokenizer.truncation_side == "left" else text[:chars]
        return dict(self._tokenizer(text, truncation=True, max_length=self._most_tokens))

    def _padded_length(self, tokens: int) -> int:
        return min(math.ceil(tokens / _LENGTH_STEP) * _LENGTH_STEP, self._most_tokens) if self._can_pad else tokens

    def _batch_size(self, length: int) -> int:
        return max(1, self._batch_tokens // length) if self._can_pad else 1

    def _scores(self, batch: dict[int, _Encoded], length: int) -> Iterator[tuple[int, float]]:
        filler = next(iter(batch.values()))
        filled = [batch.get(place, filler).inputs for place in range(self._batch_size(length))]
        padding = "max_length" if self._can_pad else False
        inputs = self._tokenizer.pad(filled, padding, length, padding_side="right", return_tensors="pt")
        with torch.inference_mode():
            logits = self._model(**inputs.to(self._device)).logits.cpu()
        for place, each in batch.items():
            if not math.isfinite(score := self._score(logits[place].double())):
                raise UserError(f"{self._setting}: the model gave {score} for {each.name}. Check its weights.")
            yield each.row, score

    def _score(self, logits: torch.Tensor) -> float:
        """A document's score, rounded to the model's own precision."""
        problem = self._model.config.problem_type
        if problem == "multi_label_classification":
            logits = logits.sigmoid()
        elif len(logits) > 1 and problem != "regression":
            logits = logits.softmax(0)
        return float(logits[self._column].float())


def _load(folder: Path, who: str) -> tuple[Any, Any]:
    """The model and its tokenizer. No code of the model's own is run."""
    transformers.logging.disable_progress_bar()
    options: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **options)
        model, found = transformers.AutoModelForSequenceClassification.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True, **options
        )
    except Exception as error:  # Each file of a model has a reader with errors of its own.
        reason = str(error).strip().partition("\n")[0]
        raise UserError(
            f"{who} cannot be loaded ({reason}). Name a sequence classifier that `transformers` knows, with its "
            "tokenizer. For any other, write a `function`."
        ) from error
    if missing := sorted(found["missing_keys"]):
        raise UserError(f"{who} has no weights for {missing[0]}, so its scores would be random. Name a classifier.")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise UserError(f"{who} lacks its tokenizer. Save that into the model's folder too.")
    return tokenizer, model
