"""Which jobs share a submission, and what a submission's end means for each. tests/cluster has the real SLURM."""

from random import Random

import pytest

from corpusmill.engine.paths import JobId
from corpusmill.engine.state import State
from corpusmill.workflow.cluster import slurm
from corpusmill.workflow.cluster.outcomes import Ending, Outcome, judge
from corpusmill.workflow.cluster.packing import MOST_MEMBERS, pack
from corpusmill.workflow.cluster.submissions import SubmittedJob
from support.project import Folder


def alone(job, members):
    return ()


@pytest.mark.parametrize("seed", range(20))
def test_every_job_is_packed_once_and_after_what_it_waits_for(seed):
    rng = Random(seed)
    seconds = [rng.choice([0.5, 20, 200, 900]) for _ in range(300)]
    needs = {job: set(rng.sample(range(job), rng.randint(1, 2))) for job in range(100, 300)}

    def freed_by(leader, members):
        return [job for job, awaited in needs.items() if leader in awaited and awaited <= members]

    packs = [list(it.members) for it in pack(range(100), seconds.__getitem__, freed_by, 600)]
    packed = [job for members in packs for job in members]
    assert len(packed) == len(set(packed)) and set(packed) > set(range(100))
    for members in packs:
        assert all(needs.get(job, set()) <= set(members[:place]) for place, job in enumerate(members))
        assert len(members) == 1 or max(seconds[job] for job in members) < 600


def test_short_jobs_fill_the_wanted_time_and_leave_no_short_rest():
    assert [it.seconds for it in pack(range(63), lambda job: 20, alone, 600)] == [600, 660]
    assert [len(it.members) for it in pack(range(600), lambda job: 0.1, alone, 600)] == [MOST_MEMBERS, 100]
    assert len(pack(range(5), lambda job: 0.1, alone, 0)) == 5


@pytest.fixture
def group(tmp_path):
    """Of three members in SLURM's job 7: one has finished, one has begun, and one has not."""
    project = Folder.tiny(tmp_path).project
    members = [SubmittedJob(f"jsonl/train_0000{number}", "jsonl", {}, 0) for number in range(3)]
    project.paths.ledger(members[0].id).parent.mkdir(parents=True)
    project.paths.ledger(members[0].id).touch()
    State(pid=1, slurm_job="7").write(project.paths.state(members[1].id))
    return project, members, {member.id for member in members}


@pytest.mark.parametrize(
    ("state", "begun", "waiting"),
    [
        ("FAILED", Outcome.FAILED, Outcome.POSTPONED),
        ("", Outcome.FAILED, Outcome.POSTPONED),
        ("TIMEOUT", Outcome.POSTPONED, Outcome.POSTPONED),
        ("PREEMPTED", Outcome.PREEMPTED, Outcome.PREEMPTED),
    ],
)
def test_only_the_member_at_work_can_pay_for_a_groups_end(group, state, begun, waiting):
    assert judge(*group, Ending("7", state)) == [Outcome.FINISHED, begun, waiting]


def test_a_group_that_got_nowhere_costs_a_retry(group):
    project, members, ready = group
    assert judge(project, members[1:], ready, Ending("7", "TIMEOUT")) == [Outcome.FAILED, Outcome.POSTPONED]
    assert judge(project, members[2:], ready, Ending("8", "NODE_FAIL")) == [Outcome.FAILED]


@pytest.mark.parametrize(
    ("message", "outcome"),
    [
        ("sbatch: error: Batch job submission failed: Invalid account", Outcome.HOPELESS),
        ("sbatch: error: Batch job submission failed: Socket timed out on send/recv operation", Outcome.FAILED),
    ],
)
def test_a_refusal_is_final_unless_it_may_pass(group, message, outcome):
    project, members, _ = group
    job = JobId("jsonl", ("train_00002",))
    assert judge(project, members[1:], {job}, Ending(refusal=message)) == [Outcome.POSTPONED, outcome]
    assert message in State.read(project.paths.state(job)).error


@pytest.mark.parametrize(
    ("limit", "minutes"), [("15:00", 15), ("4:00:00", 240), ("2-00:30:00", 2910), ("infinite", None)]
)
def test_a_partitions_limit_is_read_as_sinfo_prints_it(monkeypatch, limit, minutes):
    monkeypatch.setattr(slurm, "_ask", lambda *_: [limit])
    assert slurm.most_minutes("main") == minutes
