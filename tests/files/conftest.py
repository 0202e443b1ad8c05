import warnings

import pytest

from docterm.files.dataset import read
from docterm.files.sources import Source


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file in a scratch folder, and return its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def rows():
    """Read a path as (text, label) pairs, or as texts if it has no labels."""

    def pairs(path, **options):
        with warnings.catch_warnings(action="ignore"):
            columns = list(read(path, **options).to_pydict().values())
        return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))

    return pairs


@pytest.fixture
def small_chunks(monkeypatch):
    """Make a small file cross many block boundaries."""
    monkeypatch.setattr(Source.chunks, "__defaults__", (61,))
