import pytest

from kernels_lib.estimator import search, target


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(target, "EXACT", 300)
    monkeypatch.setattr(search, "SAMPLE", 150)
