"""Megatron's cleanup as a plain loop over the reference libraries."""

from collections import Counter

import ftfy
import langdetect
from tokenizers import Tokenizer


def plain_cleanup(texts, tokenizer_file):
    """The texts that stay, and the counters."""
    langdetect.DetectorFactory.seed = 0
    tokenizer = Tokenizer.from_file(str(tokenizer_file))
    kept, counters = [], Counter(documents=len(texts))
    for raw in texts:
        text = ftfy.fix_text(raw)
        counters["fixed"] += text != raw
        try:
            language = langdetect.detect(text)
        except langdetect.LangDetectException:
            continue
        if language != "en":
            counters.update(foreign=1, foreign_chars=len(text))
        elif len(text) < 1024 and len(tokenizer.encode(text)) + 1 < 128:
            counters.update(short=1, short_chars=len(text))
        else:
            kept.append(text)
    return kept, counters + Counter(written=len(kept))
