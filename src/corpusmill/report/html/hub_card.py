"""The `README.md` of a folder of Parquet. `datasets` and the Hub read its header."""

from typing import Any

import yaml

from corpusmill.base.hashes import fingerprint
from corpusmill.jobs.project import Project
from corpusmill.report.files import checksums
from corpusmill.report.html.card import card_header, card_template
from corpusmill.stages.outputs.parquet import CardStage, languages_of

_HUB_SPLITS = {"train": "train", "valid": "validation", "test": "test"}


def render_hub_card(project: Project, stage: CardStage[Any], **figures: object) -> str:
    """It names no path, since it is the same wherever the folder and the inputs are."""
    ledgers = stage.described(project)
    # `datasets` refuses a split without rows.
    rows = {split: count for split, count in stage.shards.rows_by_split(ledgers).items() if count}
    config = {
        "config_name": "default",
        # `datasets` caches a folder by its name and this header, and would else serve another corpus's rows.
        "description": f"Files with the fingerprint {fingerprint(checksums(ledgers))}",
        "data_files": [{"split": _HUB_SPLITS[split], "path": f"{split}_*.parquet"} for split in rows],
    }
    header = card_header(languages_of(project.config)) | {"task_categories": ["text-generation"], "configs": [config]}
    return card_template(f"{stage.output}.md.jinja").render(
        header=yaml.safe_dump(header, sort_keys=False),
        names=_HUB_SPLITS,
        rows=rows,
        layout=project.drawn(),
        **figures,
    )
