"""The stages that turn shards into deliverables."""

from corpusmill.stages.outputs import (
    bert,
    by_source,
    documents,
    electra,
    joined,
    llmc,
    megatron,
    nanogpt,
    nanotron,
    parquet,
    wikiextractor,
)

STAGES = [
    *joined.STAGES,
    *megatron.STAGES,
    *by_source.STAGES,
    *documents.STAGES,
    *nanogpt.STAGES,
    *llmc.STAGES,
    *nanotron.STAGES,
    *parquet.STAGES,
    *bert.STAGES,
    *electra.STAGES,
    *wikiextractor.STAGES,
]
