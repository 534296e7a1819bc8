"""The functions that the chapter on distributions offers for copying are right, or refuse."""

import nbformat
import numpy as np
import pytest
from editions import ROOT
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.preprocessing import StandardScaler

from kernels_lib import Gaussian, Linear

CELLS = nbformat.read(ROOT / "book/16-distributions.ipynb", 4).cells
X = np.random.default_rng(0).normal(size=(60, 2)) * [2, 1]
SHIFT = np.array([0, 2])


def copied(name):
    names = {"np": np, "pdist": pdist, "StandardScaler": StandardScaler, "Gaussian": Gaussian}
    exec(next(cell.source for cell in CELLS if cell.source.startswith(f"def {name}(")), names)
    return names[name]


two_sample_test, kernel_pca = copied("two_sample_test"), copied("kernel_pca")


@pytest.mark.parametrize(("k", "offset"), [(Linear(), 0), (Linear(), 1e4), (None, 1e9)])
def test_an_offset_that_is_accepted_changes_nothing(k, offset):
    for Y in X[30:], X[30:] + SHIFT:
        near, far = (two_sample_test(X[:30] + c, Y + c, k) for c in (0, offset))
        assert far == pytest.approx(near, abs=0.01)
    assert far < 0.01
    assert_allclose(kernel_pca(X + offset, k)[0], kernel_pca(X, k)[0], rtol=1e-5)


@pytest.mark.parametrize(
    ("k", "offset"), [(Linear(), 2e4), (Linear(), 1e6), (Linear(), 1e12), (Gaussian(1e6), 0)]
)
def test_a_kernel_that_loses_the_points_in_rounding_is_refused(k, offset):
    with pytest.raises(ValueError, match="centre them"):
        two_sample_test(X + offset, X + offset + SHIFT, k)
    with pytest.raises(ValueError, match="centre them"):
        kernel_pca(X + offset, k)


def test_equal_points_differ_in_nothing():
    assert two_sample_test([3, 3, 3], [3, 3]) == 1
    assert len(kernel_pca([3, 3, 3])[0]) == 0
