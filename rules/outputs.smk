# Shards in, the files that trainers read out.

from corpusmill.stages import outputs as output_stages

# These rules differ in nothing but their stage, which declares the inputs, settings and resources.
for stage in output_stages.STAGES:

    rule:
        name:
            stage.name
        input:
            mill.needs(stage.name),
        output:
            mill.ledger(stage.name),
            [mill.deliverable(pattern) for pattern in stage.fixed_names(mill.project)],
        log:
            mill.log(stage.name),
        localrule: stage.is_trivial
        conda:
            mill.environment
        threads: 1
        resources:
            mem_mb=mill.memory(stage.name),
            runtime=mill.runtime(stage.name),
        params:
            key=mill.key(stage.name),
            command=mill.command(stage.name),
        shell:
            "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"
