"""Where a source's remote files come from."""

from pydantic import Field

from corpusmill.config.base import Section, Strings


class DownloadSettings(Section):
    urls: Strings = Field([], description="Files to download.")
    min_success: float = Field(1.0, ge=0, le=1, description="Share of the downloads that must succeed.")

    @property
    def is_remote(self) -> bool:
        return bool(self.urls)
