"""What sets scripts apart from English, such as being written without spaces.

The ranges differ on purpose or by history. Changing one changes the output of the stages that use it.
"""

#: Patterns for `regex`, for counting words. The scripts of the second have about `LETTERS_PER_WORD` letters to a word.
IDEOGRAPH = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
UNSPACED_LETTER = r"[\p{Thai}\p{Lao}\p{Tibetan}\p{Myanmar}\p{Khmer}]"
LETTERS_PER_WORD = 4
#: What a character says, in halves of an alphabet's letter, where that is more than one letter.
HALF_LETTERS = {r"\p{Han}": 6, r"[\p{Hangul}\p{Yi}]": 5, r"[\p{Hiragana}\p{Katakana}\p{Ethiopic}]": 3}
ETHIOPIC_SPACE = "፡"

#: Blocks of code points, for code that reads UTF-8 itself.
HAN = range(0x3400, 0xA000)
KANA = range(0x3040, 0x3100)
#: Thai, Lao, Tibetan and Burmese.
THAI_TO_BURMESE = range(0x0E00, 0x1080)
KHMER = range(0x1780, 0x1800)

#: The insides of character classes for `re`.
UNSPACED_BLOCKS = "".join(f"{chr(span[0])}-{chr(span[-1])}" for span in (HAN, KANA, KHMER, THAI_TO_BURMESE))
CJK_LETTERS = "\u3040-\u30ff\u3400-\u9fff"
CJK_LETTERS_AND_MARKS = "\u3001-\u30ff\u3400-\u9fff\uff00-\uffef"
IDEOGRAPHIC_SPACE = "\u3000"
