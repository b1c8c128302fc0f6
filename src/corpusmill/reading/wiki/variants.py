"""Language converter markup, as in `-{zh-hans:软件;zh-hant:軟體}-`."""

import re

_MARKUP = re.compile(r"-\{((?:[^{}]|\{(?<!-\{)|\}(?!-))*+)\}-")
_VARIANT = re.compile(r"(?:^|;)\s*+((?:zh|sr|kk|ku|uz|gan)(?:-[a-z]+)?)\s*+:", re.IGNORECASE)
_FLAGS = re.compile(r"([A-Za-z;\- ]{0,60})\|")
_PREFERENCES = {
    "simplified": ("zh-hans", "zh-cn", "zh-sg", "zh-my", "zh"),
    "traditional": ("zh-hant", "zh-tw", "zh-hk", "zh-mo", "zh"),
}


def choose_variants(text: str, variant: str) -> str:
    def replace(markup: re.Match[str]) -> str:
        body = markup[1]
        if flags := _FLAGS.match(body):
            body = body[flags.end() :]
            letters = {flag.strip() for flag in flags[1].split(";")}
            if letters & {"H", "T", "-"}:  # Rules for the rest of the page or its title, which show nothing.
                return ""
            if "R" in letters:
                return body
        _, *pairs = _VARIANT.split(body.rstrip("; "))
        if not pairs:
            return body
        choices = {code.lower(): choice.strip() for code, choice in zip(pairs[::2], pairs[1::2], strict=True)}
        return next((choices[code] for code in _PREFERENCES[variant] if code in choices), pairs[1].strip())

    return _MARKUP.sub(replace, _MARKUP.sub(replace, text))  # Twice, for markup within markup.
