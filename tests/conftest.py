import os

# The test workers already fill the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# PyTensor would spend a minute compiling C for graphs that the tests run only once.
os.environ["PYTENSOR_FLAGS"] = os.environ.get("PYTENSOR_FLAGS", "") + ",cxx="

import matplotlib
import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


#: These files sample the same kinds of model. On one worker, each kind is compiled only once.
_SAMPLING = {"test_nuts.py", "test_running.py", "test_agreement.py", "test_gaps.py"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.name in _SAMPLING:
            item.add_marker(pytest.mark.xdist_group("sampling"))


@pytest.fixture
def uncompiled(monkeypatch):
    """Run the kernels as plain Python, which is quicker than compiling them for a few calls."""
    monkeypatch.setattr("bayests.priors.kernel._compiled", lambda loop: loop)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")
