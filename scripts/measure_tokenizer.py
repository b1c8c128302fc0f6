"""Try the tokenizer on each source's held-out text, and stop the run if it does not know the text."""

from typing import Any

from corpusmill.base.errors import UserError
from corpusmill.corpus.draws import TEST, TRAIN, VALID
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.tokenizer import MeasureTokenizerStage
from corpusmill.tokenizer.encoder import Encoder, open_encoder
from corpusmill.tokenizer.measure import example, explain_size, is_lossless, measure
from corpusmill.tokenizer.sample import Pool

BYTES_PER_SOURCE = 500_000
NOTABLE_UNKNOWN_RATE = 0.01


def measure_source(job: Job, encoder: Encoder, source: str) -> dict[str, Any] | None:
    held_out = Pool(job.project, source, [VALID, TEST])
    pool = held_out if held_out.bytes else Pool(job.project, source, [TRAIN])
    if not pool.bytes:
        return None
    figures = measure(encoder, pool.draw(BYTES_PER_SOURCE, job.scratch / "text").passages(BYTES_PER_SOURCE))
    return figures.as_json(encoder) | {"held_out": pool is held_out, "example": example(encoder, figures.first_text)}


def judge(job: Job, source: str, figures: dict[str, Any]) -> None:
    rate, changed = figures["unknown_rate"], figures["round_trip_failures"]
    problem = f"{rate:.1%} of the tokens of {source} are the unknown token, so that much of its text is lost."
    if rate > job.config.tokenizer.max_unknown_rate:
        raise UserError(
            f"{problem} Load a tokenizer for its language, or train one with enough of it in "
            f"`tokenizer.sample_shares`. To accept it, set `tokenizer.max_unknown_rate: {min(1, rate + 0.01):.2f}`."
        )
    if rate > NOTABLE_UNKNOWN_RATE:
        job.warn(problem)
    elif changed and not rate:
        job.warn(
            f"The tokenizer loses or changes characters in {changed} of {figures['passages']} passages of {source}."
        )


def main(job: Job) -> None:
    encoder, accounts = open_encoder(job.paths), job.project.ledger("dedup").accounts
    sources = {name: figures for name in job.config.sources if (figures := measure_source(job, encoder, name))}
    for name, figures in sources.items():
        print(f"{name}: {figures['bytes_per_token']} bytes per token, {figures['unknown_rate']:.2%} unknown")
        judge(job, name, figures)

    text_bytes = sum(accounts[name].kept.bytes for name in sources)
    tokens = sum(accounts[name].kept.bytes * each["tokens"] // each["bytes"] for name, each in sources.items())
    files = [file for name in job.config.sources for file in job.project.ledger("plan", name).notes["files"]]
    size = {"input_bytes": sum(file["size"] for file in files), "text_bytes": text_bytes, "tokens": tokens}
    size["id_bytes"] = 2 if encoder.vocab_size < 65_500 else 4
    job.ledger.notes = {
        "family": encoder.family,
        "vocab_size": encoder.vocab_size,
        "eod_id": encoder.eod_id,
        "lossless": is_lossless(encoder),
        "bytes_per_token": round(text_bytes / max(1, tokens), 3),
        "sources": sources,
        "size": {**size, "explanation": explain_size(**size)},
    }
    print(explain_size(**size))


if __name__ == "__main__":
    run(MeasureTokenizerStage(), main)
