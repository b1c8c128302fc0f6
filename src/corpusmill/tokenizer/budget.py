"""How much text each trainer gets by default, and the memory that it needs for it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from corpusmill.base.units import BASE_MB, MB
from corpusmill.errors import UserError
from corpusmill.tokenizer.settings import Trainer

#: Trainers hold each distinct word once, so memory follows from how often a script's words repeat. `latin` is ASCII,
#: `han` is Chinese characters, `unspaced` is kana, Thai and the like, and `other` is every other alphabet.
SCRIPTS = ("latin", "other", "han", "unspaced")
#: For each of `SCRIPTS`: the default sample in MB, and the megabytes of memory per megabyte of text.
_TABLE: dict[Trainer, tuple[tuple[int, int], ...]] = {
    "bpe": ((100, 8), (60, 24), (16, 100), (16, 100)),
    "wordpiece": ((100, 8), (60, 24), (20, 80), (20, 80)),
    "unigram": ((60, 24), (60, 24), (60, 24), (60, 24)),
    "sentencepiece_bpe": ((100, 8), (60, 24), (30, 50), (30, 50)),
}
_RATE_OF_PHRASES = 120
#: The trainers count pairs and index their text in signed 32-bit integers, and overflow without a word.
MAX_SAMPLE_MB = 2**31 // MB
_SCRIPT_OF_LANGUAGE = {"zh": "han"} | dict.fromkeys(("ja", "th", "lo", "km", "my", "bo"), "unspaced")

#: Bytes of text by script, or shares.
Mixture = Mapping[str, float]


#: A sample keeps its long words up to this many bytes, which ordinary text never reaches.
FREE_BYTES = 500_000


def script_of(language: str) -> str:
    """A language's script, as far as the config tells before any text is read. It errs on the cheap side."""
    return _SCRIPT_OF_LANGUAGE.get(language, "latin")


@dataclass(frozen=True)
class Budget:
    trainer: Trainer
    #: WordPiece with `split_cjk` sees each Han character as a word, and those repeat like English ones.
    splits_han: bool = False
    #: A `split_pattern` that keeps several words together makes pieces that hardly repeat, in any script.
    spans_words: bool = False

    def _row(self, script: str) -> tuple[int, int]:
        return _TABLE[self.trainer][SCRIPTS.index("latin" if script == "han" and self.splits_han else script)]

    @property
    def largest_default_mb(self) -> int:
        return max(default for default, _ in _TABLE[self.trainer])

    def default_mb(self, mixture: Mixture) -> int:
        """The default size of a sample, in which each script takes up its share of its own default."""
        return round(sum(mixture.values()) / sum(size / self._row(script)[0] for script, size in mixture.items()))

    def rate(self, mixture: Mixture) -> float:
        if self.spans_words:
            return _RATE_OF_PHRASES
        return sum(size * self._row(script)[1] for script, size in mixture.items()) / sum(mixture.values())

    def memory_mb(self, sample_mb: float, mixture: Mixture) -> int:
        return math.ceil(BASE_MB + sample_mb * self.rate(mixture))

    def fitting_mb(self, memory_mb: int, mixture: Mixture) -> float:
        """A round size with a margin, since a smaller sample's mixture is not quite the same."""
        size = min(MAX_SAMPLE_MB, 0.95 * (memory_mb - BASE_MB) / self.rate(mixture))
        return math.floor(size) if size >= 2 else math.floor(size * 10) / 10

    def require(self, sample_mb: float, mixture: Mixture, memory_mb: int, *, worst: Mixture | None = None) -> None:
        """Refuse a sample that cannot be trained on. The size offered instead fits even the `worst` mixture."""
        fix = f"Set `tokenizer.sample_mb: {self.fitting_mb(memory_mb, worst or mixture):g}` or less"
        if sample_mb > MAX_SAMPLE_MB:
            raise UserError(
                f"A sample of {sample_mb:,.0f} MB could overflow the trainer's 32-bit counts, which are safe up to "
                f"{MAX_SAMPLE_MB:,} MB. {fix}, which also fits `memory_mb`."
            )
        if (needed := self.memory_mb(sample_mb, mixture)) > memory_mb:
            raise UserError(
                f"Training {self.trainer} on a sample of {sample_mb:,.1f} MB needs about {needed:,} MB of memory, and "
                f"`memory_mb` is {memory_mb:,}. {fix}, or raise `memory_mb`."
            )
