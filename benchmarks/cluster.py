"""Jobs of the size that a 1 TB run has: their expected and real times, and the submissions that SLURM would get."""

import statistics
from contextlib import chdir
from typing import NamedTuple

from corpus import Corpus
from measure import config_for, emptied, options, print_table, run_workflow

from corpusmill.config.loading import check_config
from corpusmill.engine.records import stored_ledgers
from corpusmill.pipeline import open_project
from corpusmill.reading.planned import parts_of
from corpusmill.workflow.cluster.packing import pack

PARTS, SHARDS = 1000, 1552
#: Stages whose jobs follow one another on the same text, and how many each has in 1 TB.
WAVES = {
    ("scan",): 64,
    ("extract", "clean"): PARTS,
    ("scatter",): PARTS,
    ("shard", "tokenize"): SHARDS,
    ("check",): 256,
}
#: A run of this size has no `regroup`. Its 40 jobs each read and write what 25 of `scatter` do.
REGROUPS = 40
#: Such as `plan`, `dedup`, `layout` and `merge`. They count as taking no time.
SINGLE_JOBS = 10


class Times(NamedTuple):
    expected: float
    real: float


def times_at_scale(project):
    """Of one job of each stage, for its share of 1 TB."""
    ledgers = stored_ledgers(project.paths)
    growth = 1e12 / sum(parts_of(project, "corpus").values())
    found = {}
    for stages, count in WAVES.items():
        for name in stages:
            jobs = [job for job in ledgers if job.stage == name]
            expected = sum(project.job_named(job).usual_seconds() for job in jobs)
            real = sum(ledgers[job].usage.cpu_seconds for job in jobs)
            found[name] = Times(expected * growth / count, real * growth / count)
    return found


def submissions(stages, count, times, wanted_seconds):
    """The real seconds of each, when jobs are packed by their expected ones."""

    def freed_by(job, _members):
        return [(stages[1], job[1])] if job[0] != stages[-1] else []

    ready = [(stages[0], number) for number in range(count)]
    packs = pack(ready, lambda job: times[job[0]].expected, freed_by, wanted_seconds)
    assert sum(len(it.members) for it in packs) == count * len(stages)
    return [sum(times[stage].real for stage, _ in it.members) for it in packs]


def main():
    arguments = options(__doc__).parse_args()
    folder = arguments.folder / "cluster"
    corpus = Corpus(arguments.data, arguments.folder / "inputs")
    config = config_for(corpus.large(5000), part_mb=1000, shards={"count": 8, "valid": 0, "test": 0})
    run_workflow(config, emptied(folder))
    with chdir(folder):
        project = open_project(check_config(config))
        times = times_at_scale(project)
    print_table(["Stage", "Expected s", "Real s"], [[name, *map(round, it)] for name, it in times.items()])

    waves = {
        ", ".join(it): submissions(it, count, times, 60 * project.config.job_minutes) for it, count in WAVES.items()
    }
    waves["regroup"] = [times["scatter"].real * PARTS / REGROUPS] * REGROUPS
    waves["all"] = [*(seconds for wave in waves.values() for seconds in wave), *[0] * SINGLE_JOBS]
    rows = [[name, len(it), f"{statistics.median(it) / 60:.1f}", f"{sum(it) / 3600:.1f}"] for name, it in waves.items()]
    print_table(["Stages", "Submissions", "Median minutes", "Core-hours"], rows)


if __name__ == "__main__":
    main()
