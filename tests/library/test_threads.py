"""Threads respect the user's limits, leave no setting changed, and survive a fork."""

import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

import kernels_lib as kl
from kernels_lib._numerics import threads

X = np.random.default_rng(0).normal(size=(1600, 4))


class Watched(kl.Kernel):
    def __init__(self):
        self.threads = set()

    def evaluate(self, X, Y):
        self.threads.add(threading.get_ident())
        return kl.Gaussian()(X, Y)


class Failing(kl.Kernel):
    def evaluate(self, X, Y):
        raise KeyError("from the reader's code")


def test_a_limit_of_one_thread_is_respected():
    kernel = Watched()
    with threadpool_limits(1):
        K = kernel(X)
    assert kernel.threads == {threading.get_ident()}
    assert_array_equal(K, Watched()(X))


def test_settings_survive_errors_and_concurrent_calls():
    before, alive = threadpool_info(), threading.active_count()
    with pytest.raises(KeyError):
        Failing()(X)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(kl.Gaussian(), [X] * 12))
    assert_allclose(results[-1], results[0], rtol=1e-14)
    assert (threadpool_info(), threading.active_count()) == (before, alive)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_evaluate_kernels():
    K = kl.Gaussian()(X)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_allclose(pool.apply_async(kl.Gaussian(), [X]).get(timeout=120), K, rtol=1e-14)


def test_a_limit_entered_during_a_fit_and_left_after_it_restores_the_settings():
    inside, entered = threading.Event(), threading.Event()

    class Waiting(Watched):
        def evaluate(self, X, Y):
            inside.set()
            assert entered.wait(60)
            return super().evaluate(X, Y)

    with threadpool_limits(2), ThreadPoolExecutor(1) as pool:
        before, fit = threadpool_info(), pool.submit(Waiting(), X)
        assert inside.wait(60)
        with threadpool_limits(1):
            entered.set()
            fit.result()
        assert threadpool_info() == before


def test_all_cores_work_where_no_blas_can_be_seen(monkeypatch):
    monkeypatch.setattr(threads, "_blas", lambda: ThreadpoolController().select(user_api="none"))
    assert threads.thread_count() == os.cpu_count()


@pytest.mark.parametrize(
    "shape", [(1, 1, 1), (500, 12, 512), (333, 102, 511), (70, 512, 3), (9, 513, 40)]
)
def test_a_product_in_pieces_is_the_product(shape):
    A, B = (np.random.default_rng(0).normal(size=size) for size in (shape[:2], shape[1:]))
    assert_allclose(threads.tile_product(A, B), A @ B, atol=1e-12)
