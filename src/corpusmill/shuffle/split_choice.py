"""What `shards.split_by` is where a config does not say. A new folder goes by `text`, and any other as it was built."""

from contextlib import suppress

from corpusmill.config import Config
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.paths import JobId, Paths


def with_split_stated(config: Config, paths: Paths) -> Config:
    if "split_by" in config.shards.model_fields_set:
        return config
    shards = config.shards.model_copy(update={"split_by": "id" if _was_split_by_id(paths) else "text"})
    return config.model_copy(update={"shards": shards})


def _was_split_by_id(paths: Paths) -> bool:
    with suppress(OSError):
        if layout := Ledger.read_intact(paths.ledger(JobId("layout"))):
            return "split_by" not in layout.settings.values["shards"]
        # The card has the settings, and outlives `work/`.
        return paths.report.exists() and b"split_by: text" not in paths.card.read_bytes()
    return False


def split_question(paths: Paths) -> str:
    """What stops a change to a folder that was split by id, under a config that does not say so."""
    return (
        f"{paths.root} was split by id, and the config does not set `shards.split_by`, whose default is `text`. "
        "Choose one. `split_by: text` draws the splits anew, so that most held-out documents move into train once, "
        "and no edit moves them after that. `split_by: id` keeps the splits of the files that have not changed, but "
        "draws anew those of every document whose file is renamed or whose place in it shifts."
    )
