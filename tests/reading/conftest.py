from itertools import count

import pytest

from support.reading import read_source


@pytest.fixture
def data(tmp_path):
    """Writes files into the source's folder and returns that."""

    def write(files):
        for name, content in files.items():
            path = tmp_path / "data" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "data"

    return write


@pytest.fixture
def read(tmp_path):
    """Reads a new source: one file's content, or contents by name."""
    numbers = count()

    def read(content, format="jsonl", **settings):
        folder = tmp_path / str(next(numbers))
        (folder / "in").mkdir(parents=True)
        for name, data in (content if isinstance(content, dict) else {"input": content}).items():
            (folder / "in" / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return read_source(folder / "out", folder / "in", format, **settings)

    return read
