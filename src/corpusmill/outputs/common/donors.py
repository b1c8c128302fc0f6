"""A shard is encoded once: an output of each document's ids and an end token copies them from an earlier one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from corpusmill.engine.job import Job, Need
from corpusmill.engine.keys import has_same_settings, is_outdated
from corpusmill.outputs.common.declaring import documents_in, has_bos, options_of, shard_and_tokenizer, token_stage
from corpusmill.outputs.common.facts import TokenFileFacts

if TYPE_CHECKING:
    from corpusmill.engine.running import RunningJob
    from corpusmill.outputs.common.plain_tokens import PlainTokens


def donor_of(job: Job) -> Job | None:
    """The job for the same shard of the first output that has such tokens, if that comes before the job's own."""
    own = options_of(job)
    for output, options in job.config.outputs.on.items():
        if options is own or own.masks_loss:
            break
        if options.has_plain_tokens:
            return job.of(token_stage(job.project, output).name)
    return None


def shard_tokenizer_and_donor(job: Job) -> list[Job | Need]:
    """The needs of a job that copies tokens. Those are the same if made again, so the donor's stamp does not count."""
    donor = donor_of(job)
    return [*shard_and_tokenizer(job), *([Need(donor, is_stamped=False)] if donor else [])]


def _usable_donor(job: RunningJob) -> Job | None:
    """The donor, if it has read the same shard with the same tokenizer, and has framed the documents alike."""
    if (donor := donor_of(job)) and (ledger := donor.last_ledger):
        is_current = has_same_settings(donor, ledger) and not is_outdated(donor.stage, ledger)
        if is_current and ledger.needs == job.ledger.needs and ledger.is_whole(job.paths.root):
            bos = has_bos(job)
            return donor if has_bos(donor) == bos and options_of(donor).added_tokens(bos=bos) == 1 + bos else None
    return None


def _donated_tokens(donor: Job) -> PlainTokens:
    from corpusmill.outputs.common.plain_tokens import stored_tokens

    index = donor.file("index") if "index" in donor.stage.writes else None
    return stored_tokens(donor.file(), index, donor.facts(TokenFileFacts))


def _shows_ends(donor: Job) -> bool:
    """Whether its files say where documents end. Without an index, the end token's id may occur inside one too."""
    if "index" in donor.stage.writes:
        return True
    return sum(len(ends) for _, ends in _donated_tokens(donor).runs) == documents_in([donor])


def shard_tokens(job: RunningJob, *, ends: bool = True) -> PlainTokens:
    """The job's shard as tokens, with end tokens if `ends`. Its account is complete once they have been read."""
    if donor := _usable_donor(job):
        job.require_intact(donor.ledger)
    if donor and _shows_ends(donor):
        from corpusmill.outputs.common.plain_tokens import without_end_tokens

        job.account(job.shard).add(donor.ledger.account(job.shard))
        return _donated_tokens(donor) if ends else without_end_tokens(_donated_tokens(donor))
    from corpusmill.outputs.common.shard import input_shard
    from corpusmill.outputs.common.tokens import document_encoder, encoded_tokens

    return encoded_tokens(input_shard(job), document_encoder(job), ends=ends)
