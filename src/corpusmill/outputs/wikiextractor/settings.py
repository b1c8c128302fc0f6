"""The settings of `outputs.wikiextractor`."""

from typing import Literal

from corpusmill.base.settings import Field
from corpusmill.outputs.settings import Output


class WikiextractorLayout(Output):
    """The documents in WikiExtractor's layout."""

    records: Literal["doc", "json"] = Field("doc", description="`<doc>` elements, or one JSON object on each line.")
    file_mb: float = Field(1, gt=0, description="The size of a file. A larger document gets a file of its own.")
    always_in_keys = "records file_mb"
