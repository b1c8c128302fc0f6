"""The `README.md` of a folder of shards. `datasets` and the Hub read its header."""

from collections.abc import Mapping
from typing import Any

import yaml

from corpusmill.base.hashes import fingerprint
from corpusmill.jobs.project import Project
from corpusmill.report.files import checksums
from corpusmill.report.html.card import card_header, card_template
from corpusmill.stages.outputs.cards import CardStage, languages_of

_HUB_SPLITS = {"train": "train", "valid": "validation", "test": "test"}


def render_hub_card(
    project: Project, stage: CardStage[Any], rows: Mapping[str, int], task: str = "text-generation", **figures: object
) -> str:
    """A card for these `rows` by split. It names no path, so it is the same wherever the folder is."""
    # `datasets` refuses a split without rows.
    rows = {split: count for split, count in rows.items() if count}
    config = {
        "config_name": "default",
        # `datasets` caches a folder by its name and this header, and would else serve another corpus's rows.
        "description": f"Files with the fingerprint {fingerprint(checksums(stage.described(project)))}",
        "data_files": [{"split": _HUB_SPLITS[split], "path": stage.pattern(project, split)} for split in rows],
    }
    header = card_header(languages_of(project.config)) | {"task_categories": [task], "configs": [config]}
    return card_template(f"{stage.output}.md.jinja").render(
        header=yaml.safe_dump(header, sort_keys=False),
        names=_HUB_SPLITS,
        rows=rows,
        layout=project.drawn(),
        **figures,
    )
