"""The stages that turn shards into deliverables."""

from corpusmill.stages.outputs import by_source, documents, examples, flat, joined, megatron, parquet, wikiextractor

STAGES = [
    *joined.STAGES,
    *megatron.STAGES,
    *by_source.STAGES,
    *documents.STAGES,
    *flat.STAGES,
    *parquet.STAGES,
    *examples.STAGES,
    *wikiextractor.STAGES,
]
