"""Cleaning's steps. Each is one module with its settings, its measurement and its verdict.

The config's `clean` section is made of their settings, so this package comes before `config`.
"""

from typing import Any

from corpusmill.steps.blocklist import Blocklist
from corpusmill.steps.c4 import C4Rules
from corpusmill.steps.filters import Filters
from corpusmill.steps.fineweb import FineWebRules
from corpusmill.steps.gopher_quality import GopherQualityRules
from corpusmill.steps.gopher_repetition import GopherRepetitionRules
from corpusmill.steps.language import Language
from corpusmill.steps.length import Length
from corpusmill.steps.lines import CommonLines
from corpusmill.steps.mask import Mask
from corpusmill.steps.min_tokens import MinTokens
from corpusmill.steps.repair import Repair
from corpusmill.steps.rewrites import Rewrites
from corpusmill.steps.scores import Scores
from corpusmill.steps.step import Step

#: Each step sees the text as those before it left it, and a document's reason is the first that it fails. Length comes
#: before language, which a few words do not show.
STEPS: tuple[type[Step[Any]], ...] = (
    CommonLines,
    Repair,
    Rewrites,
    Blocklist,
    Length,
    Language,
    MinTokens,
    GopherRepetitionRules,
    GopherQualityRules,
    C4Rules,
    FineWebRules,
    Mask,
    Filters,
    Scores,
)
