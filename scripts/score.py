"""Give one score to the documents of one part that pass the filters. Nothing is dropped here: `concatenate` judges."""

from functools import partial

from corpusmill.base.facts import as_json
from corpusmill.base.hashes import fingerprint
from corpusmill.base.paths import JobId
from corpusmill.clean.facts import ScoreFacts
from corpusmill.clean.scores.models import require_extra
from corpusmill.clean.scores.scorers import from_fasttext, from_field, from_function
from corpusmill.clean.scores.scoring import PartScores, Scorer
from corpusmill.jobs.job import Job
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.script import run
from corpusmill.stages.clean import cleaning_of, model_file
from corpusmill.stages.scores import ScoreStage, score_of, setting_of
from corpusmill.steps.scores import Score


def main(job: Job) -> None:
    source, part, name = job.names
    scores = PartScores(cleaning_of(job.project, source), job.paths.part("clean", source, part))
    file, documents = job.paths.scores(*job.names), int(scores.waiting.sum())
    reused = scores.take_over(file) if may_take_over(job) else 0
    if scores.waiting.any():
        scores.complete(scorer_for(job, name, score_of(job.project, job.id)))
    scores.records.tofile(job.output(file))
    job.record(ScoreFacts(scorer_key(job), documents, reused))
    print(f"scored {documents - reused:,} of {len(scores.records):,} records, and took over {reused:,} earlier scores")


def scorer_key(job: Job) -> str:
    settings = job.ledger.settings
    models = [stamp for need, stamp in job.ledger.needs.items() if JobId.parse(need).stage != "clean"]
    return fingerprint(as_json([settings.revision, settings.libraries, settings.values["scorer"], models]))


def may_take_over(job: Job) -> bool:
    earlier = Ledger.read_intact(job.paths.ledger(job.id))
    if not earlier or earlier.facts(ScoreFacts).scorer != scorer_key(job):
        return False
    # With nothing new before it, the job runs because the user asked for that.
    was_cleaned_since = job.project.ledger("clean", *job.names[:2]).usage.finished > earlier.usage.finished
    return was_cleaned_since or (earlier.key, earlier.needs) != (job.ledger.key, job.ledger.needs)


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
