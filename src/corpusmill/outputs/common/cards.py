"""The stages of the cards through which `datasets` and the Hub find the splits of a folder."""

from dataclasses import replace
from typing import Any

from corpusmill.base.units import BASE_MB
from corpusmill.config import Config
from corpusmill.corpus.mix import shards_of
from corpusmill.engine.job import Job
from corpusmill.engine.stage import READS_NO_WORK_FILES, Lifetime, Stage, Switch
from corpusmill.outputs.common.damage import expect
from corpusmill.outputs.common.declaring import TRIFLING, options_key


def languages_of(config: Config) -> list[str]:
    return sorted({code for source in config.sources.values() for code in source.languages})


def _check_cards(job: Job) -> None:
    import yaml

    for card in (job.paths.root / name for name in job.ledger.files):
        (config,) = next(yaml.safe_load_all(card.read_bytes()))["configs"]
        for files in config["data_files"]:
            expect(any(card.parent.glob(files["path"])), card, f"no file matches {files['path']}")


def card_stage(output: str, folder: str, when: str | Switch, revision: int = 1) -> Stage:
    """The stage `<output>_card`, whose one job describes what the stage of the output's name wrote."""

    def key(job: Job) -> dict[str, Any]:
        return options_key(job) | {"languages": languages_of(job.config)}

    return Stage(
        f"{output}_card",
        Lifetime.OUTPUT,
        when=when,
        writes={"card": f"{folder}/README.md"},
        needs=lambda job: [job.of("layout"), *job.project.jobs(output)],
        key=key,
        revision=revision,
        # It holds the ledger of every shard.
        cost=replace(TRIFLING, memory_mb=lambda job: BASE_MB + 0.02 * len(shards_of(job.project))),
        work_files=READS_NO_WORK_FILES,
        verify=_check_cards,
    )
