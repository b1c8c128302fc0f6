"""The settings of `outputs.llmc`."""

from corpusmill.base.settings import Field
from corpusmill.outputs.settings import DatasetName, Output


class Llmc(Output):
    """Token files for llm.c."""

    dataset: DatasetName = Field("corpus", description="The start of the file names.")
    always_in_keys = "dataset"
    holds_tokens = has_plain_tokens = True
