"""Where each output keeps its running tokens. A copy of the results may hold only some of the files."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import product
from pathlib import Path

from corpusmill.engine.files import matching, one_of
from corpusmill.engine.stage import Stage
from corpusmill.outputs.megatron.settings import MEGATRON_SUFFIXES
from corpusmill.pipeline import STAGES

#: The stages with a file `tokens` for each shard or split. The quickest to read come first.
_STAGES = [stage for stage in STAGES.values() if "tokens" in stage.writes]


def _output_of(stage: Stage) -> str:
    return stage.files["tokens"].pattern.partition("/")[0]


RUNNING_OUTPUTS = list(dict.fromkeys(map(_output_of, _STAGES)))
#: The token files of one stage, by the name of their shard or split.
Naming = dict[str, Path]


def namings_in(folder: Path) -> dict[str, list[Naming]]:
    """Each output's token files. Settings such as `dataset` are not known here, so each value found is a naming."""
    namings: dict[str, dict[Hashable, Naming]] = {output: defaultdict(dict) for output in RUNNING_OUTPUTS}
    for stage in _STAGES:
        file, unit = stage.files["tokens"], stage.each
        for path, values in matching(folder, file.pattern, {**unit.fields, "suffix": one_of(MEGATRON_SUFFIXES)}):
            settings = [value for name, value in values.items() if name not in unit.fields]
            if len(values) == len(file.field_names):
                namings[_output_of(stage)][stage.name, *settings][unit.names_in(values)[0]] = path
    return {output: list(found.values()) for output, found in namings.items()}


def first_complete(namings: Iterable[Naming], *choices: Sequence[str]) -> list[Path] | None:
    """The files of the first naming that has all the shards or splits of one of the choices."""
    for naming, names in product(namings, choices):
        if all(name in naming and naming[name].is_file() for name in names):
            return [naming[name] for name in names]
    return None
