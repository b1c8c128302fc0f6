"""Load the tokenizer from files, the Hugging Face Hub or the folder that this one extends."""

import shutil
from pathlib import Path

from corpusmill.corpus.earlier import earlier_runs
from corpusmill.engine.running import RunningJob
from corpusmill.errors import UserError
from corpusmill.tokenizer import folder
from corpusmill.tokenizer.facts import TokenizerFacts
from corpusmill.tokenizer.inherited import inherited_ledger
from corpusmill.tokenizer.locate import is_hub_name
from corpusmill.tokenizer.marks import strips_marks
from corpusmill.tokenizer.setup import Setup


def main(job: RunningJob) -> None:
    (inherit if job.config.extends else load)(job)


def inherit(job: RunningJob) -> None:
    """The files of the folder that this one extends, as they are."""
    earlier, ledger = earlier_runs(job.project)[-1].paths.root, inherited_ledger(job.project)
    for name, record in ledger.files.items():
        if not (earlier / name).is_file() or not record.describes(earlier / name):
            raise UserError(f"{earlier / name} is missing or changed. Run the config of {earlier} again to restore it.")
        shutil.copyfile(earlier / name, job.in_place_of(job.paths.root / name))
    facts = ledger.facts(TokenizerFacts)
    facts.trained, facts.loaded = None, earlier.resolve().name
    job.record(facts)
    print(folder.describe(facts))


def load(job: RunningJob) -> None:
    name, setup = str(job.config.tokenizer.load), Setup(job.config)
    bundle = setup.load()
    facts = folder.save(bundle, job.paths, job.in_place_of, fast=job.config.tokenizer.encoder == "auto")
    facts.loaded = name if is_hub_name(name) else Path(name).name
    job.record(facts)
    job.warn(*folder.warnings_of(bundle, facts))
    print(folder.describe(facts))
    for setting in setup.without_effect(strips_marks=strips_marks(bundle.tokenizer)):
        job.warn(f"`tokenizer.{setting}` has no effect on a tokenizer that is loaded as it is. Remove the setting.")
