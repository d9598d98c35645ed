import pytest

import xsieve as xs


@pytest.fixture
def write(tmp_path):
    def run(text, name="sample"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return run


@pytest.fixture
def read_text(write):
    return lambda text, **options: xs.read(write(text), **options)
