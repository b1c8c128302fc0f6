# Step 7 of 8, the outputs: pretraining examples for BERT and ELECTRA. Next: report.smk.
#
# Only `outputs.bert.equal_shards` needs the first two rules. A shard of very few documents borrows from others of
# its split.


rule count_bert:
    """Count the BERT examples that one shard gives."""
    input:
        shards=mill.needs("count_bert", shard=mill.work / "shard/{shard}.parquet"),
        tokenizer=mill.results / "tokenizer/tokenizer.json",
        fit=mill.work / "measure_tokenizer.json",
        marker=mill.rerun_if_stale("count_bert"),
    output:
        mill.work / "count_bert/{shard}.json",
    log:
        mill.logs / "count_bert/{shard}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("count_bert"),
        runtime=mill.minutes("count_bert"),
    params:
        settings=mill.settings("outputs.bert", "seed"),
        command=mill.command("count_bert"),
    shell:
        mill.shell


rule balance_bert:
    """Settle how many examples each shard of a split gets: as many as the fullest."""
    input:
        counts=mill.needs("balance_bert", count_bert=mill.work / "count_bert/{shard}.json"),
        marker=mill.rerun_if_stale("balance_bert"),
    output:
        mill.work / "balance_bert/{split}.json",
    log:
        mill.logs / "balance_bert/{split}.log",
    wildcard_constraints:
        split="train|valid|test",
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("balance_bert"),
        runtime=mill.minutes("balance_bert"),
    params:
        settings=mill.settings("outputs.bert"),
        command=mill.command("balance_bert"),
    shell:
        mill.shell


rule bert:
    """Make one shard's BERT examples at each length, such as `seq_len_128/corpus_training_0.tfrecord`."""
    input:
        shards=mill.needs("bert", shard=mill.work / "shard/{shard}.parquet"),
        balance=mill.needs("bert", balance_bert=mill.work / "balance_bert/{split}.json"),
        tokenizer=mill.results / "tokenizer/tokenizer.json",
        fit=mill.work / "measure_tokenizer.json",
        marker=mill.rerun_if_stale("bert"),
    output:
        expand(
            mill.results / "bert/seq_len_{length}/{dataset}_{{name}}.{container}",
            length=mill.options("bert").max_seq_length,
            dataset=mill.options("bert").dataset,
            container=mill.options("bert").container,
        ),
    log:
        mill.logs / "bert/{name}.log",
    wildcard_constraints:
        name=mill.name_pattern("bert"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("bert"),
        runtime=mill.minutes("bert"),
    params:
        settings=mill.settings("outputs.bert", "seed"),
        command=mill.command("bert"),
    shell:
        mill.shell


rule bert_card:
    """Write the cards through which `datasets` and the Hub find the splits of each length."""
    input:
        files=mill.all_needs("bert_card"),
        marker=mill.rerun_if_stale("bert_card"),
    output:
        expand(mill.results / "bert/seq_len_{length}/README.md", length=mill.options("bert").max_seq_length),
    log:
        mill.logs / "bert_card.log",
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("bert_card"),
        runtime=mill.minutes("bert_card"),
    params:
        settings=mill.settings("outputs.bert"),
        source_settings=mill.source_settings("language"),
        command=mill.command("bert_card"),
    shell:
        mill.shell


rule link_bert:
    """Give each split's TFRecords a folder of links under `bert_splits/`, and list those."""
    input:
        files=mill.all_needs("link_bert"),
        marker=mill.rerun_if_stale("link_bert"),
    output:
        mill.work / "link_bert/links.txt",
    log:
        mill.logs / "link_bert.log",
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("link_bert"),
        runtime=mill.minutes("link_bert"),
    params:
        command=mill.command("link_bert"),
    shell:
        mill.shell


rule link_bert_file:
    """Stand for one of the links that the rule above lists, so that other rules can depend on it."""
    input:
        mill.work / "link_bert/links.txt",
    output:
        mill.results / "bert_splits/{name}.tfrecord",
    wildcard_constraints:
        name=r"seq_len_\d+/\w+/[^/]+",
    params:
        mill.written_by("link_bert"),


rule electra_vocab:
    """Put the vocabulary where ELECTRA's trainer looks for it."""
    input:
        vocabulary=mill.results / "tokenizer/vocab.txt",
        fit=mill.work / "measure_tokenizer.json",
        marker=mill.rerun_if_stale("electra_vocab"),
    output:
        mill.results / "electra/vocab.txt",
    log:
        mill.logs / "electra_vocab.log",
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("electra_vocab"),
        runtime=mill.minutes("electra_vocab"),
    params:
        command=mill.command("electra_vocab"),
    shell:
        mill.shell


rule electra:
    """Make one shard's ELECTRA examples."""
    input:
        shard=mill.shard_of("electra", mill.work / "shard/{shard}.parquet"),
        tokenizer=mill.results / "tokenizer/tokenizer.json",
        fit=mill.work / "measure_tokenizer.json",
        marker=mill.rerun_if_stale("electra"),
    output:
        mill.results / "electra/{folder}_tfrecords/pretrain_data.tfrecord-{name}",
    log:
        mill.logs / "electra/{folder}/{name}.log",
    wildcard_constraints:
        folder="pretrain|valid|test",
        name=r"\d+-of-\d+",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("electra"),
        runtime=mill.minutes("electra"),
    params:
        settings=mill.settings("outputs.electra", "seed", "shards.shuffle"),
        command=mill.command("electra"),
    shell:
        mill.shell
