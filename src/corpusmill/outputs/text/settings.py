"""The settings of `outputs.text`."""

from typing import Literal

from corpusmill.base.settings import Field
from corpusmill.outputs.settings import DatasetName, Output


class Text(Output):
    """A sentence per line, a blank line between documents."""

    names: Literal["default", "nvidia"] = Field(
        "default", description="`nvidia` names the shards `<dataset>_training_0.txt` in place of `train_00000.txt`."
    )
    dataset: DatasetName = Field("corpus", description="The start of the file names under `names: nvidia`.")
    joined: bool = Field(False, description="Also write a document per line, for each source and for the corpus.")
    always_in_keys = "names dataset joined"

    @property
    def prefix(self) -> str:
        """What comes before a shard's name."""
        return f"{self.dataset}_" if self.names == "nvidia" else ""
