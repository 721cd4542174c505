import pytest

import bayests as bt


@pytest.fixture
def read_text(tmp_path):
    """Read text, or bytes, as a file."""

    def read(content, *args, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return bt.read(path, *args, **options)

    return read
