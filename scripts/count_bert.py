"""Count the BERT examples that one shard gives, for `equal_shards`."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.bert import BertExamples
from corpusmill.outputs.vocabulary import Vocabulary
from corpusmill.outputs.windows import store_windows
from corpusmill.stages.outputs.examples import CountBertStage
from corpusmill.tokenizer.encoder import open_encoder


def main(job: Job) -> None:
    stage, encoder = CountBertStage(), open_encoder(job.paths)
    options, vocabulary = stage.options(job.project), Vocabulary(encoder)
    windows = store_windows(job, encoder, vocabulary, stage.lenders(job.project, *job.names))
    job.ledger.notes["examples"] = {
        str(length): BertExamples(job, options, vocabulary, windows, length).count()
        for length in options.max_seq_length
    }


if __name__ == "__main__":
    run(CountBertStage(), main)
