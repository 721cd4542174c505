import pytest

from bayests.priors import kernel


@pytest.fixture
def uncompiled(monkeypatch):
    """Run the kernels as plain Python, which is quicker than compiling them for a few calls."""
    monkeypatch.setattr(kernel, "_compiled", lambda loop: loop)
