"""KernelRegressor works with the tools of scikit-learn, which stays an extra."""

import pickle
import subprocess
import sys

import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose
from samples import assert_same_bands, bands, wave
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernels_lib import Gaussian
from kernels_lib.estimator import KernelRegressor, search


@parametrize_with_checks([KernelRegressor()])
def test_scikit_learn_checks(estimator, check, monkeypatch):
    monkeypatch.setattr(search, "SAMPLE", 60)
    check(estimator)


def test_pipeline_grid_search_and_pickle():
    X, y = wave(60)
    piped = make_pipeline(StandardScaler(), KernelRegressor()).fit(X, y)
    assert_same_bands(pickle.loads(pickle.dumps(piped)).predict(X, return_std=True), bands(X, y))
    grid = {"kernel": [Gaussian(1e-3), Gaussian(1)], "lam": [0.1, 1e3]}
    search = GridSearchCV(KernelRegressor(), grid).fit(X, y)
    assert search.best_params_ == {"kernel": Gaussian(1), "lam": 0.1}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_cross_validation_in_parallel():
    X, y = wave(40)
    with parallel_config("multiprocessing", n_jobs=2):
        scores = cross_val_score(KernelRegressor(), X, y, cv=2, scoring="neg_mean_squared_error")
    squares = (cross_val_predict(KernelRegressor(), X, y, cv=2) - y) ** 2
    assert_allclose(-scores, squares.reshape(2, -1).mean(axis=1), rtol=1e-6)


@pytest.mark.parametrize(
    ("missing", "message"), [("sklearn", "pip install 'scikit-learn"), ("pandas", "fitted")]
)
def test_scikit_learn_is_an_extra_and_pandas_is_not_needed(missing, message):
    script = f"""import sys
class Missing:
    def find_spec(name, *_):
        if name == {missing!r}:
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Missing)
try:
    from kernels_lib.estimator import KernelRegressor
except ImportError as error:
    print(error)
else:
    KernelRegressor().fit([[0], [1], [2]], [0, 1, 0])
    print("fitted")"""
    assert message in subprocess.check_output([sys.executable, "-c", script], text=True)
