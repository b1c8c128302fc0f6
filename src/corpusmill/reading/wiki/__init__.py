"""MediaWiki dumps as plain text."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from corpusmill.config import Source


def settings_key(source: Source) -> Any:
    """All that shapes the text of a source's pages, as JSON. Raises `UserError` for settings that cannot work."""
    from corpusmill.base.hashes import fingerprint
    from corpusmill.base.versions import version_of
    from corpusmill.errors import UserError
    from corpusmill.reading.settings import WikiSettings

    if not source.traits.is_wiki_dump:
        return {}
    if source.extractor == "wikiextractor":
        if version_of("wikiextractor") is None:
            raise UserError(
                "`extractor: wikiextractor` needs that program. Install it with `uv sync --extra wikiextractor` "
                "or `pip install wikiextractor==3.1.0`."
            )
        return {"wikiextractor": version_of("wikiextractor"), "keep_titles": source.keep_titles}

    from corpusmill.reading.wiki.dialect import read_user_file

    return source.values(WikiSettings) | {
        "languages": source.languages,
        "babel": version_of("babel"),
        # Through `repr`, since the order of wildcard rules matters and the fingerprint sorts keys.
        "template_files": [fingerprint(repr(read_user_file(name))) for name in source.template_files],
    }
