from corpusmill.corpus.mix import shards_of
from corpusmill.corpus.tables import SHARD
from corpusmill.engine.paths import JobId
from corpusmill.engine.runner import Runner
from corpusmill.shuffle import rounds
from corpusmill.shuffle.shard_files import read_shard


def run_in_process(project, job):
    Runner(project, buffer_bytes=3000).run(job)


def shuffled_shards(project):
    run_in_process(project, JobId("layout"))
    shards = project.jobs("shard")
    buckets = {need.id for shard in shards for need in shard.needs()} - {JobId("gather")}
    for job in [*(it.id for it in project.jobs("scatter")), JobId("gather"), *buckets, *(it.id for it in shards)]:
        run_in_process(project, job)
    return len(buckets), {
        shard: list(read_shard(project.paths.file("shard", shard=shard), SHARD.names)) for shard in shards_of(project)
    }


def test_buckets_change_no_shard(finished_example, tmp_path, monkeypatch):
    folder = finished_example.copy_to(tmp_path / "copy")
    folder.config["shards"] = {"count": 10, "valid": 0, "test": 0}
    folder.config["sources"]["web"]["epochs"] = 3.5
    no_buckets, direct = shuffled_shards(folder.project)
    monkeypatch.setattr(rounds, "MAX_SLICES", -1)
    buckets, regrouped = shuffled_shards(folder.project)
    assert (no_buckets, buckets) == (0, 4)
    assert regrouped == direct


def test_only_very_large_runs_use_buckets():
    assert rounds.bucket_width(50 * 10**9, 1536) == 1
    assert rounds.bucket_width(10**12, 1536) == 39
