"""`corpusmill estimate`: a sample goes through the real stages, and what they record is scaled up."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from corpusmill.base.units import MB
from corpusmill.clean.sources import cleaning_of
from corpusmill.engine.project import Project
from corpusmill.errors import UserError
from corpusmill.estimate.picking import pick_files
from corpusmill.estimate.prediction import Prediction
from corpusmill.estimate.projection import Projection
from corpusmill.estimate.trial import Trial

#: The megatron preset is some fifty times slower than the others.
_SLOW_PRESET_SHARE = 0.25


def estimate_run(project: Project, sample_mb: float, tell: Callable[[str], object]) -> Prediction:
    for stage in project.stages.values():
        stage.preflight(project)
    with tempfile.TemporaryDirectory(prefix="corpusmill-estimate-") as folder:
        trial = Trial(project, Path(folder), sample_mb)
        for source in project.config.sources:
            tell(f"Sampling {source}")
            share = _SLOW_PRESET_SHARE if cleaning_of(project, source).preset == "megatron" else 1
            trial.add_source(source, pick_files(project, source, share * sample_mb * MB, trial.project.paths))
        tell("Trying the later stages on the sample")
        try:
            trial.finish()
        except UserError as error:
            if all(sample.is_whole for sample in trial.samples.values()):
                raise
            raise UserError(f"On the sample: {error} If the sample is too small, raise --sample-mb.") from None
        return Projection(project, trial).predict()
