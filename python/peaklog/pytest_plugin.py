"""A fixture for tests of code that records. pytest finds it by itself once the package is installed."""

from collections.abc import Iterator

import pytest

import peaklog

__all__ = ["peaklog_log"]


@pytest.fixture
def peaklog_log(tmp_path_factory: pytest.TempPathFactory) -> Iterator[peaklog.Log]:
    """A new log in a temporary folder, on no chain."""
    with peaklog.open(tmp_path_factory.mktemp("peaklog"), create=True) as log:
        yield log
