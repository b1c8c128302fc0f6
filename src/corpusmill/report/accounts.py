"""Following every document from the readers to the outputs."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from corpusmill.base.errors import UserError
from corpusmill.corpus.accounts import Account, Tally, total
from corpusmill.jobs.ledger import Ledger, combined
from corpusmill.jobs.project import Project

#: The stages that can drop a document. Each reads what the one before it kept.
FUNNEL = ("extract", "clean", "concatenate", "dedup", "layout", "remove")

ByStage = Mapping[str, Sequence[Ledger]]


def _funnel_accounts(ledgers: ByStage, source: str) -> dict[str, Account]:
    return {
        stage: combined(ledgers.get(stage, ()), source) for stage in FUNNEL if stage != "remove" or stage in ledgers
    }


def require_same(what: str, giver: str, given: Tally, taker: str, taken: Tally) -> None:
    if not given.same_documents(taken):
        detail = "other documents" if given.documents == taken.documents else f"{taken.documents:,}"
        raise UserError(
            f"The ledgers of {what} do not balance: {giver} passed on {given.documents:,} documents, but {taker} has "
            f"{detail}. A work file may be damaged. Run again with `--forcerun {giver}`."
        )


def funnel(ledgers: ByStage, source: str) -> Account:
    """A source's account over the whole run."""
    accounts = list(_funnel_accounts(ledgers, source).values())
    whole = Account(accounts[0].read, accounts[-1].kept, {}, accounts[-1].repeated)
    for account in accounts:
        for reason, dropped in account.dropped.items():
            whole.drop(reason, dropped)
    return whole


def check_accounts(project: Project, ledgers: ByStage) -> None:
    for source in project.config.sources:
        accounts = _funnel_accounts(ledgers, source)
        for stage, account in accounts.items():
            require_same(source, stage, account.kept + total(account.dropped.values()), "its input", account.read)
        for giver, taker in pairwise(accounts):
            require_same(source, giver, accounts[giver].kept, taker, accounts[taker].read)

    chosen = total(account.kept + account.repeated for account in project.drawn_accounts().values())
    written = {shard: project.ledger("shard", shard).account(shard).kept for shard in project.shards()}
    require_same("the corpus", "layout", chosen, "shard", total(written.values()))
    for shard, planned in project.shards().items():
        if (planned.documents, planned.bytes) != (written[shard].documents, written[shard].bytes):
            raise UserError(f"{shard} does not hold what the layout gave it. Run again with `--forcerun scatter`.")
    for stage, jobs in ledgers.items():
        for ledger in jobs:
            shard = ledger.job.rpartition("/")[2]
            if shard in written and shard in ledger.accounts and stage not in (*FUNNEL, "shard"):
                require_same(shard, "shard", written[shard], stage, ledger.accounts[shard].read)
