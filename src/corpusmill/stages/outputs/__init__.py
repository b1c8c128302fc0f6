"""The stages that turn shards into deliverables."""

from corpusmill.jobs.stage import Stage
from corpusmill.stages.outputs.documents import JsonlStage
from corpusmill.stages.outputs.megatron import DataArgsStage, MergeStage, TokenizeStage

STAGES: list[Stage] = [TokenizeStage(), MergeStage(), DataArgsStage(), JsonlStage()]
