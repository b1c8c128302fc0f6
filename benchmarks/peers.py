"""The tools that we compare with. Some run in an environment of their own: peers.py NAME INPUT [ARGUMENT]."""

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


def wikiextractor(path, tokenizer_file, language):
    program = [sys.executable, "-m", "wikiextractor.WikiExtractor", "--json", "--quiet", "--processes", "1"]
    subprocess.run([*program, "-o", "text", path], check=True)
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
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.formatters import FTFYFormatter
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.tokens import MegatronDocumentTokenizer

    steps = [
        JsonlReader(str(Path(path).parent), glob_pattern=Path(path).name, recursive=False),
        FTFYFormatter(),
        language_filter(language),
        MegatronDocumentTokenizer("tokens", tokenizer_name_or_path=tokenizer_file),
    ]
    LocalPipelineExecutor(steps, logging_dir="logs").run()


def fineweb(folder, tokenizer_file, _language):
    """datatrove's FineWeb pipeline, without its URL filter and with `language_filter` in place of fastText."""
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline import dedup, filters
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
    stages = [
        ([WarcReader(folder), extractor, language_filter("en"), *rules, JsonlWriter("filtered")], 1),
        ([JsonlReader("filtered"), dedup.MinhashDedupSignature("signatures")], 1),
        ([dedup.MinhashDedupBuckets("signatures", "buckets")], dedup.MinhashConfig().num_buckets),
        ([dedup.MinhashDedupCluster("buckets", "removed")], 1),
        ([JsonlReader("filtered"), dedup.MinhashDedupFilter("removed"), PIIFormatter(), tokens], 1),
    ]
    for number, (steps, tasks) in enumerate(stages):
        LocalPipelineExecutor(steps, tasks=tasks, workers=1, logging_dir=f"logs/{number}").run()


def resiliparse(folder, *_):
    """FastWARC and resiliparse, and nothing else. Writes the CPU seconds of the extraction alone."""
    import time

    from fastwarc.warc import ArchiveIterator, WarcRecordType
    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.encoding import bytes_to_str

    seconds = 0
    for path in sorted(Path(folder).iterdir()):
        with path.open("rb") as file:
            for record in ArchiveIterator(file, record_types=WarcRecordType.response):
                page, started = bytes_to_str(record.reader.read(), record.http_charset), time.process_time()
                extract_plain_text(page, main_content=True, alt_texts=False, list_bullets=False, comments=False)
                seconds += time.process_time() - started
    Path("seconds.txt").write_text(str(seconds))


def tokenizers(path, tokenizer_file, _language):
    encode(texts_in(path), tokenizer_file)


def gigatoken(path, tokenizer_file, _language):
    """Prints the CPU seconds of the encoding alone, with the texts already in memory."""
    import time

    import gigatoken

    tokenizer = gigatoken.Tokenizer(tokenizer_file)
    loaded = list(batches(texts_in(path)))
    started = time.process_time()
    for batch in loaded:
        tokenizer.encode_batch(batch, parallel=False)
    Path("seconds.txt").write_text(str(time.process_time() - started))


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
    peers = (plain, wikiextractor, datatrove, fineweb, resiliparse, tokenizers, gigatoken, bare_loop, megatron_fast)
    {peer.__name__: peer for peer in peers}[sys.argv[1]](*sys.argv[2:])
