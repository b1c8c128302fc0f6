"""The languages that can be identified, and their codes."""

import re

UNDETERMINED = "und"

#: Languages that share a script are told apart by langdetect's letter statistics.
# fmt: off
BY_PROFILE = {
    "Latin": (
        "af", "ca", "cs", "cy", "da", "de", "en", "es", "et", "fi", "fr", "hr", "hu", "id", "it", "lt", "lv", "nl",
        "no", "pl", "pt", "ro", "sk", "sl", "so", "sq", "sv", "sw", "tl", "tr", "vi",
    ),
    "Cyrillic": ("bg", "mk", "ru", "uk"),
    "Arabic": ("ar", "fa", "ur"),
    "Devanagari": ("hi", "mr", "ne"),
}
_BY_SCRIPT_IN_LANGDETECT = {
    "Han": "zh", "Hiragana": "ja", "Hangul": "ko", "Bengali": "bn", "Greek": "el", "Gujarati": "gu", "Gurmukhi": "pa",
    "Hebrew": "he", "Kannada": "kn", "Malayalam": "ml", "Tamil": "ta", "Telugu": "te", "Thai": "th",
}
#: Scripts that stand for their main language.
BY_SCRIPT = _BY_SCRIPT_IN_LANGDETECT | {
    "Armenian": "hy", "Ethiopic": "am", "Georgian": "ka", "Khmer": "km", "Lao": "lo", "Myanmar": "my", "Oriya": "or",
    "Sinhala": "si", "Thaana": "dv", "Tibetan": "bo",
}
_OTHER_CODES = {
    "afr": "af", "amh": "am", "ara": "ar", "ben": "bn", "bod": "bo", "bul": "bg", "cat": "ca", "ces": "cs", "cmn": "zh",
    "cym": "cy", "dan": "da", "deu": "de", "div": "dv", "ell": "el", "eng": "en", "est": "et", "fas": "fa", "fil": "tl",
    "fin": "fi", "fra": "fr", "guj": "gu", "heb": "he", "hin": "hi", "hrv": "hr", "hun": "hu", "hye": "hy", "ind": "id",
    "ita": "it", "jpn": "ja", "kan": "kn", "kat": "ka", "khm": "km", "kor": "ko", "lao": "lo", "lav": "lv", "lit": "lt",
    "mal": "ml", "mar": "mr", "mkd": "mk", "mya": "my", "nb": "no", "nep": "ne", "nld": "nl", "nn": "no", "nno": "no",
    "nob": "no", "nor": "no", "ori": "or", "pan": "pa", "pol": "pl", "por": "pt", "ron": "ro", "rus": "ru", "sin": "si",
    "slk": "sk", "slv": "sl", "som": "so", "spa": "es", "sqi": "sq", "swa": "sw", "swe": "sv", "tam": "ta", "tel": "te",
    "tgl": "tl", "tha": "th", "tur": "tr", "ukr": "uk", "urd": "ur", "vie": "vi", "zho": "zh",
}
# fmt: on

PROFILED = tuple(code for codes in BY_PROFILE.values() for code in codes)
IN_LANGDETECT = (*PROFILED, *_BY_SCRIPT_IN_LANGDETECT.values())
#: The `language` column of a cleaned part indexes this.
LANGUAGES = (UNDETERMINED, *PROFILED, *BY_SCRIPT.values())
#: Languages in which I and ı are one letter, and İ and i another.
DOTLESS_I = frozenset({"tr", "az", "crh", "gag"})


def base_code(code: str) -> str:
    """`zh` for `zh-Hant`, `ZH` or `zho`."""
    language = re.split("[-_]", code.strip().lower())[0]
    return _OTHER_CODES.get(language, language)
