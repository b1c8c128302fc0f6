"""The layout of a project, as the jobs after `layout` load it."""

from corpusmill.corpus.mix import layout_of
from corpusmill.corpus.splits import Limits, limits_by_share
from corpusmill.engine.project import Project
from corpusmill.shuffle.layout import Layout
from corpusmill.shuffle.mixing import Mixture


def mixture_of(project: Project) -> Mixture:
    facts, config = layout_of(project), project.config
    epochs = {name: share.epochs for name, share in facts.sources.items()} | facts.drawn
    by_share = {name: limits_by_share(config, name) for name in config.sources}
    return Mixture(config, epochs, by_share | {name: Limits(*limits) for name, limits in facts.limits.items()})


def load_layout(project: Project) -> Layout:
    return Layout.load(project.job("layout").file(), mixture_of(project))
