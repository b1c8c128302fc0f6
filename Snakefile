# corpusmill: from raw corpora to tokenized pretraining shards. See docs/architecture.md for the rule graph.

from pathlib import Path

from snakemake.utils import min_version

from corpusmill.config.model import SOURCE_NAME
from corpusmill.workflow.mill import Mill, default_config

min_version("9.27")

HOME = Path(str(workflow.current_basedir))

# A default config's sources would merge into the user's, so it is read only when the user gave none.
if not workflow.configfiles and "sources" not in config:

    configfile: default_config(HOME)


mill = Mill(config, workflow, checkpoints, HOME)


wildcard_constraints:
    source=SOURCE_NAME,
    shard=r"(?:train|valid|test)_\d+",


rule all:
    default_target: True
    input:
        mill.ledger("report_html"),


for rule_file in sorted(HOME.glob("rules/*.smk")):

    include: rule_file
