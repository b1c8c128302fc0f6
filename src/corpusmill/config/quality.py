"""The thresholds of the Gopher, C4 and FineWeb rules. The defaults are datatrove's."""

from pydantic import Field

from corpusmill.base.settings import Section


class RuleSet(Section):
    enabled: bool = Field(True, description="`false` turns these rules off.")


class GopherQuality(RuleSet):
    min_words: int = Field(50, ge=0, description="Fewest words, not counting punctuation.")
    max_words: int = Field(100_000, ge=0, description="Most words, not counting punctuation.")
    min_word_length: float = Field(3, ge=0, description="Lowest mean word length. Not for Chinese, Japanese or Korean.")
    max_word_length: float = Field(10, ge=0, description="Highest mean word length.")
    max_symbols: float = Field(0.1, ge=0, description="Most `#` signs per word, and most ellipses per word.")
    max_bullet_lines: float = Field(0.9, ge=0, description="Largest share of lines that start with a bullet.")
    max_ellipsis_lines: float = Field(0.3, ge=0, description="Largest share of lines that end in an ellipsis.")
    min_letter_words: float = Field(0.8, ge=0, description="Smallest share of words that hold a letter.")
    min_stop_words: int = Field(2, ge=0, description="Fewest distinct stop words of the document's language.")


class GopherRepetition(RuleSet):
    max_repeated_lines: float = Field(0.3, ge=0, description="Largest share of lines, or paragraphs, that repeat.")
    max_repeated_line_chars: float = Field(0.2, ge=0, description="Largest share of characters in those.")
    max_top_ngram_chars: list[float] = Field(
        [0.2, 0.18, 0.16],
        min_length=3,
        max_length=3,
        description="Largest shares of characters in the commonest 2-, 3- and 4-gram.",
    )
    max_repeated_ngram_chars: list[float] = Field(
        [0.15, 0.14, 0.13, 0.12, 0.11, 0.1],
        min_length=6,
        max_length=6,
        description="Largest shares of characters in repeated 5- to 10-grams.",
    )


class C4(RuleSet):
    end_punctuation: bool = Field(True, description="Remove lines that do not end a sentence. FineWeb turns this off.")
    min_line_words: int = Field(3, ge=0, description="Remove lines with fewer words.")
    min_sentences: int = Field(5, ge=1, description="Fewest sentences in the lines that remain.")


class FineWeb(RuleSet):
    min_punctuated_lines: float = Field(0.12, ge=0, description="Smallest share of lines that end a sentence.")
    max_short_lines: float = Field(0.67, ge=0, description="Largest share of lines of at most 30 characters.")
    max_repeated_line_chars: float = Field(0.01, ge=0, description="Largest share of characters in repeated lines.")
    max_lines_per_word: float = Field(0.3, ge=0, description="Most line breaks per word.")
