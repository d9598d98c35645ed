import pytest

from tests.batch.entries import RANGE, write_library
from xsieve.batch import run_batch


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    return write_library(tmp_path_factory.mktemp("simulated"))


@pytest.fixture(scope="session")
def local(source, tmp_path_factory):
    """Everything in `source`, on two worker processes."""
    return run_batch("*(n,*)", tmp_path_factory.mktemp("local"), source=source, jobs=2, **RANGE)
