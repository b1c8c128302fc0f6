"""What happens to text before it is split into tokens: casing, accents and CJK, with defaults by language."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from corpusmill.base.text.languages import DOTLESS_I
from corpusmill.tokenizer.settings import TextSettings

if TYPE_CHECKING:
    from tokenizers.normalizers import Normalizer


@dataclass(frozen=True)
class TextRules:
    lowercase: bool = False
    strip_accents: bool = False
    split_cjk: bool = True
    dotless_i: bool = False

    @classmethod
    def for_training(cls, settings: TextSettings, language: str | None, *, wordpiece: bool) -> TextRules:
        lowercase = bool(settings.lowercase)
        return cls(
            lowercase,
            # BERT strips accents whenever it lower-cases. Outside English that merges words and deletes vowels.
            first_set(settings.strip_accents, wordpiece and lowercase and language == "en"),
            # A Japanese word mixes kanji and kana, and BERT would cut it apart.
            first_set(settings.split_cjk, language != "ja"),
            lowercase and language in DOTLESS_I,
        )

    def _casing(self) -> list[Normalizer]:
        from tokenizers import normalizers

        pairs = (("I\u0307", "i"), ("İ", "i"), ("I", "ı")) if self.dotless_i else ()
        return [normalizers.Replace(capital, small) for capital, small in pairs]

    def bert_normalizer(self) -> Normalizer:
        from tokenizers import normalizers

        bert = normalizers.BertNormalizer(
            handle_chinese_chars=self.split_cjk, strip_accents=self.strip_accents, lowercase=self.lowercase
        )
        return normalizers.Sequence([*self._casing(), bert]) if self.dotless_i else bert

    def plain_steps(self) -> list[Normalizer]:
        """The normalizers for the families that keep whitespace and control characters. Empty by default."""
        from tokenizers import Regex, normalizers

        steps = self._casing()
        if self.strip_accents:
            steps += [normalizers.NFD(), normalizers.Replace(Regex(r"\p{Mn}"), "")]
        if self.lowercase:
            steps.append(normalizers.Lowercase())
        return steps


def first_set(*values: bool | None) -> bool:
    return next(bool(value) for value in values if value is not None)
