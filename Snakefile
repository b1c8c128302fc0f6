# corpusmill: from raw corpora to tokenized pretraining shards. docs/architecture.md has the graph and a glossary.
#
# The rule `x` runs scripts/x.py. Its `marker` input makes it run when its ledger says that it is out of date.

from pathlib import Path

from snakemake.utils import min_version

from corpusmill.config.model import SOURCE_NAME
from corpusmill.workflow.mill import checked_default_config, open_mill

min_version("9.27")

HOME = Path(str(workflow.current_basedir))

# A default config's sources would merge into the user's, so it is read only when the user gave none.
IS_DEFAULT_CONFIG = not workflow.configfiles and "sources" not in config
if IS_DEFAULT_CONFIG:

    configfile: checked_default_config(HOME)


mill = open_mill(config, workflow, rules, checkpoints, HOME, IS_DEFAULT_CONFIG)


wildcard_constraints:
    source=SOURCE_NAME,
    shard=r"(?:train|valid|test)_\d+",
    share=r"\d+-of-\d+",


rule all:
    """Target: the whole run, checked and reported."""
    default_target: True
    input:
        mill.results / "report.html",
        mill.results / "report.md",


include: "rules/download.smk"
include: "rules/reading.smk"
include: "rules/clean.smk"
include: "rules/dedup.smk"
include: "rules/shuffle.smk"
include: "rules/tokenizer.smk"
include: "rules/outputs_megatron.smk"
include: "rules/outputs_documents.smk"
include: "rules/outputs_flat.smk"
include: "rules/outputs_parquet.smk"
include: "rules/outputs_examples.smk"
include: "rules/report.smk"
