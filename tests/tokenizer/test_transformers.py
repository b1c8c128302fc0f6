"""`transformers` opens the folder and gives the ids that the encoder writes."""

import pytest
from tokenizer.staged import REAL, TRAINERS, loaded, real_texts, reference_ids, rows, trained

from corpusmill.base.text.texts import Texts
from corpusmill.tokenizer.choice import awkward_texts
from corpusmill.tokenizer.files import tokenizer_folder
from corpusmill.tokenizer.locate import locate

pytestmark = pytest.mark.readers

HUB = {
    "openai-community/gpt2": ("gigatoken", "<|endoftext|>"),
    "FacebookAI/roberta-base": ("gigatoken", "</s>"),
    "google-bert/bert-base-cased": ("BERT word cache", "[SEP]"),
    "google-bert/bert-base-uncased": ("BERT word cache", "[SEP]"),
    "google-bert/bert-base-multilingual-cased": ("BERT word cache", "[SEP]"),
    "FacebookAI/xlm-roberta-base": ("Unigram word cache", "</s>"),
    "google-t5/t5-small": ("Unigram word cache", "</s>"),
}


def opened(folder):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder)


def their_ids(tokenizer, texts):
    return tokenizer(texts, add_special_tokens=False, split_special_tokens=True)["input_ids"]


@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize("language", REAL)
def test_trained(tmp_path, language, trainer):
    texts = real_texts(language)
    uncased = {"lowercase": True} if (trainer, language) == ("wordpiece", "tr") else {}
    size = 2500 if (trainer, language) == ("wordpiece", "zh") else 3000
    staged, encoder = trained(tmp_path, trainer, texts[:90], language=language, vocab_size=size, **uncased)
    texts = texts + awkward_texts(300, seed=5, extra=["<|endoftext|>", "</s>", "[SEP]"])
    theirs, ours = opened(tokenizer_folder(staged.paths)), rows(encoder._fast.encode(Texts.of(texts)))
    assert ours == their_ids(theirs, texts)
    assert (len(theirs), theirs.eos_token_id) == (size, encoder.eod_id)
    if trainer != "wordpiece":
        assert [theirs.decode(ids) for ids in ours] == texts


@pytest.mark.parametrize("name", HUB)
def test_from_the_hub(tmp_path, name):
    staged, encoder = loaded(tmp_path, name)
    texts = [text for language in REAL for text in real_texts(language, 25)]
    texts += awkward_texts(3000, seed=6, extra=["<|endoftext|>", "</s>", "[SEP]", "<mask>", "<extra_id_1>"])
    ours = rows(encoder.encode(texts))
    assert (encoder.name, encoder.reference.tokenizer.id_to_token(encoder.eod_id)) == HUB[name]
    assert ours == reference_ids(locate(name).file, texts)
    assert ours == their_ids(opened(tokenizer_folder(staged.paths)), texts)
