"""Give one score to the documents of one part that pass the filters. Nothing is dropped here: `concatenate` judges."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice, takewhile
from pathlib import Path

from corpusmill.base.facts import as_json
from corpusmill.base.hashes import fingerprint
from corpusmill.base.paths import JobId
from corpusmill.clean.facts import ScoreFacts
from corpusmill.clean.scores.models import require_extra
from corpusmill.clean.scores.scorers import from_fasttext, from_field, from_function
from corpusmill.clean.scores.scoring import PartScores, Scorer
from corpusmill.jobs.job import Job
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.pooling import entries_of, pool_of
from corpusmill.jobs.script import run
from corpusmill.stages.clean import cleaning_of, model_file
from corpusmill.stages.scores import ScoreStage, score_of, setting_of
from corpusmill.steps.scores import Score

#: Each job reads their scores, so without a limit another `part_mb` would cost the square of the parts.
_MOST_REPLACED_PARTS = 64


def main(job: Job) -> None:
    source, part, name = job.names
    scores = PartScores(cleaning_of(job.project, source), job.paths.part("clean", source, part))
    file, documents = job.paths.scores(*job.names), int(scores.waiting.sum())
    reused = sum(map(scores.take_over, takewhile(lambda _: scores.waiting.any(), earlier_files(job))))
    if scores.waiting.any():
        scores.complete(scorer_for(job, name, score_of(job.project, job.id)))
    scores.records.tofile(job.output(file))
    job.record(ScoreFacts(scorer_key(job), documents, reused))
    print(f"scored {documents - reused:,} of {len(scores.records):,} records, and took over {reused:,} earlier scores")


def scorer_key(job: Job) -> str:
    settings = job.ledger.settings
    models = [stamp for need, stamp in job.ledger.needs.items() if JobId.parse(need).stage != "clean"]
    return fingerprint(as_json([settings.revision, settings.libraries, settings.values["scorer"], models]))


def earlier_files(job: Job) -> Iterator[Path]:
    """The same scorer's files for this part, and then for parts that the plan no longer has, here and in the pool."""
    source, part, name = job.names
    if (last := Ledger.read_intact(job.paths.ledger(job.id))) and is_forced(job, last):
        return
    own = map(Ledger.read_intact, (job.paths.ledgers / job.id.stage / source).glob(f"*/{name}.json"))
    results = [(ledger, job.paths.scores(*JobId.parse(ledger.job).names)) for ledger in own if ledger]
    if pool := pool_of(job.project):
        results += [(ledger, entry / job.paths.scores(*job.names).name) for entry, ledger in entries_of(pool, job.id)]
    by_part, scorer = defaultdict(list), scorer_key(job)
    for ledger, file in results:
        if ledger.facts(ScoreFacts).scorer == scorer:
            by_part[JobId.parse(ledger.job).names[1]].append(file)
    yield from by_part[part]
    replaced = (file for other, files in by_part.items() if other not in job.project.parts(source) for file in files)
    yield from islice(replaced, _MOST_REPLACED_PARTS)


def is_forced(job: Job, last: Ledger) -> bool:
    """With nothing new before it, the job runs because the user asked for that."""
    was_cleaned_since = job.project.ledger("clean", *job.names[:2]).usage.finished > last.usage.finished
    return not was_cleaned_since and (last.key, last.needs) == (job.ledger.key, job.ledger.needs)


def scorer_for(job: Job, name: str, score: Score) -> Scorer:
    if score.field:
        return partial(from_field, score.field)
    if score.function:
        return partial(from_function, score.function, setting_of(name), score.batch_size)
    require_extra(setting_of(name), score)
    path = model_file(job.project, score)
    if score.fasttext:
        return partial(from_fasttext, path, str(score.label), setting_of(name))

    from corpusmill.clean.scores.classifier import Classifier, accelerator

    device = accelerator()
    if score.gpus and not device:
        job.warn(f"{setting_of(name)} asks for a GPU, but PyTorch finds none, so it ran on the CPU.")
    if device and not score.gpus:
        job.warn(f"{setting_of(name)} ran on the CPU. Set `gpus: 1` on it to use this machine's GPU.")
    return Classifier(path, score, setting_of(name), device if score.gpus else None, job.threads)


if __name__ == "__main__":
    run(ScoreStage(), main)
