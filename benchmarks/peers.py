"""The tools that we compare with, in an environment of their own: peers.py FUNCTION INPUT TOKENIZER LANGUAGE."""

import json
import subprocess
import sys
from pathlib import Path

END = 50256


def texts_in(*paths):
    for path in paths:
        with Path(path).open(encoding="utf-8") as lines:
            yield from (json.loads(line)["text"] for line in lines)


def lengths(documents):
    """A score that costs nothing."""
    return [len(document.text) for document in documents]


def batches(texts, size=1000):
    batch = []
    for text in texts:
        batch.append(text)
        if len(batch) == size:
            yield batch
            batch = []
    yield batch


def encode(texts, tokenizer_file):
    import numpy as np
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(tokenizer_file)
    with Path("tokens.bin").open("wb") as tokens:
        for batch in batches(texts):
            for encoding in tokenizer.encode_batch_fast(batch, add_special_tokens=False):
                tokens.write(np.array([*encoding.ids, END], np.uint16).tobytes())


def cleaned(texts, language):
    import ftfy
    import langdetect

    langdetect.DetectorFactory.seed = 0
    for text in map(ftfy.fix_text, texts):
        try:
            if langdetect.detect(text).startswith(language):
                yield text
        except langdetect.LangDetectException:
            continue


def plain(path, tokenizer_file, language):
    encode(cleaned(texts_in(path), language), tokenizer_file)


def wikiextractor_alone(path, *_):
    program = [sys.executable, "-m", "wikiextractor.WikiExtractor", "--json", "--quiet", "--processes", "1"]
    subprocess.run([*program, "-o", "text", path], check=True)


def wikiextractor(path, tokenizer_file, language):
    wikiextractor_alone(path)
    encode(cleaned(texts_in(*sorted(Path("text").glob("*/wiki_*"))), language), tokenizer_file)


def language_filter(language):
    """Our identifier as a step of datatrove."""
    from datatrove.pipeline.filters.base_filter import BaseFilter

    from corpusmill.base.text.languages import LANGUAGES
    from corpusmill.clean.language import identify_all

    class Language(BaseFilter):
        """In batches, which is how the identifier is fastest."""

        def filter(self, document):
            return self.filter_batch([document])[0]

        def filter_batch(self, batch):
            return [LANGUAGES[code] == language for code in identify_all([document.text for document in batch])]

    return Language(batch_size=1000)


def datatrove(path, tokenizer_file, language):
    from datatrove.pipeline.formatters import FTFYFormatter
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.tokens import MegatronDocumentTokenizer

    steps = [
        JsonlReader(str(Path(path).parent), glob_pattern=Path(path).name, recursive=False),
        FTFYFormatter(),
        language_filter(language),
        MegatronDocumentTokenizer("tokens", tokenizer_name_or_path=tokenizer_file),
    ]
    run_stages([(steps, 1)])


def fineweb(folder, tokenizer_file, _language):
    """datatrove's FineWeb pipeline, without its URL filter and with `language_filter` in place of fastText."""
    from datatrove.pipeline import filters
    from datatrove.pipeline.extractors import Trafilatura
    from datatrove.pipeline.formatters import PIIFormatter
    from datatrove.pipeline.readers import JsonlReader, WarcReader
    from datatrove.pipeline.tokens import MegatronDocumentTokenizer
    from datatrove.pipeline.writers import JsonlWriter

    rules = [
        filters.GopherRepetitionFilter(),
        filters.GopherQualityFilter(),
        filters.C4QualityFilter(filter_no_terminal_punct=False),
        filters.FineWebQualityFilter(),
    ]
    # Its own `deduplicate` would take the benchmark's repeated templates for boilerplate, and spare the later steps.
    extractor = Trafilatura(favour_precision=True, deduplicate=False, timeout=30)
    tokens = MegatronDocumentTokenizer("tokens", tokenizer_name_or_path=tokenizer_file)
    filtering = [WarcReader(folder), extractor, language_filter("en"), *rules, JsonlWriter("filtered")]
    run_stages([(filtering, 1), *minhash_stages(lambda: JsonlReader("filtered"), PIIFormatter(), tokens)])


def minhash_stages(reader, *later_steps):
    """Each stage's steps, with its number of tasks."""
    from datatrove.pipeline import dedup

    return [
        ([reader(), dedup.MinhashDedupSignature("signatures")], 1),
        ([dedup.MinhashDedupBuckets("signatures", "buckets")], dedup.MinhashConfig().num_buckets),
        ([dedup.MinhashDedupCluster("buckets", "removed")], 1),
        ([reader(), dedup.MinhashDedupFilter("removed"), *later_steps], 1),
    ]


def run_stages(stages):
    from datatrove.executor import LocalPipelineExecutor

    for number, (steps, tasks) in enumerate(stages):
        LocalPipelineExecutor(steps, tasks=tasks, workers=1, logging_dir=f"logs/{number}").run()


def minhash(path, *_):
    """All four of datatrove's stages, with their defaults."""
    from datatrove.pipeline.readers import JsonlReader

    run_stages(minhash_stages(lambda: JsonlReader(str(Path(path).parent), glob_pattern=Path(path).name)))


def sentencepiece(path, model_file, _language):
    """To the same kind of file as ours, on one thread."""
    import numpy as np
    import orjson
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor(model_file, num_threads=1)
    with Path(path).open("rb") as lines, Path("tokens.bin").open("wb") as tokens:
        for batch in batches(orjson.loads(line)["text"] for line in lines):
            tokens.writelines(ids.astype(np.uint16).tobytes() for ids in processor.encode(batch, return_type="numpy"))


def bare_loop(path, tokenizer_file, _language):
    """orjson and gigatoken, and nothing else."""
    import gigatoken
    import numpy as np
    import orjson

    encode_text, end = gigatoken.Tokenizer(tokenizer_file).backend.encode, np.uint16(END).tobytes()
    with Path(path).open("rb") as lines, Path("tokens.bin").open("wb") as tokens:
        for line in lines:
            tokens.write(encode_text(orjson.loads(line)["text"]).astype(np.uint16).tobytes() + end)


def megatron_fast(path, tokenizer_file, _language):
    """The core of Megatron's `preprocess_data_fast.py`, which encodes a whole file in memory."""
    import awkward
    import gigatoken
    import numpy as np

    rows = gigatoken.Tokenizer(tokenizer_file).encode_files(gigatoken.JsonlFileSource([path], field="text"))
    ids, ends = awkward.to_numpy(awkward.flatten(rows)), np.cumsum(awkward.to_numpy(awkward.num(rows)))
    np.insert(ids.astype(np.uint16), ends, END).tofile("tokens.bin")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
