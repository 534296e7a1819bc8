"""Run NumPy work on as many threads as the user allows BLAS.

BLAS's own limit belongs to the whole process, so it is read here and never changed.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from .validation import Array

SERIAL = 400_000  # OpenBLAS does a product of this many multiplications on one thread


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    limits = [library.num_threads for library in _blas().lib_controllers]
    return min(limits, default=os.cpu_count() or 1)


def parallel_map[Job, Result](
    work: Callable[[Job], Result], jobs: Sequence[Job], *, alone: bool = False
) -> list[Result]:
    """Return ``[work(job) for job in jobs]``. No thread outlives the call, so a fork is safe."""
    # Tiles take twice as long if their temporaries are paged in afresh each time. glibc keeps
    # freed blocks only after it has seen a larger one; this one is never touched.
    np.empty(2**21)
    if alone or len(jobs) < 2 or (threads := min(thread_count(), len(jobs))) < 2:
        return [work(job) for job in jobs]
    # The caller works too, from the far end: new threads are slow to get a core after BLAS.
    pool = ThreadPoolExecutor(threads - 1)
    try:
        queued = [pool.submit(work, job) for job in jobs]
        own = {i: work(jobs[i]) for i in reversed(range(len(jobs))) if queued[i].cancel()}
        return [own[i] if i in own else future.result() for i, future in enumerate(queued)]
    finally:
        pool.shutdown(cancel_futures=True)


def tile_product(A: Array, B: Array) -> Array:
    """Return A @ B in pieces so small that BLAS starts no threads to fight with ours."""
    (n, inner), m = A.shape, B.shape[1]
    if inner > 512:  # such a product is long enough to be worth them
        return np.asarray(A @ B)
    width = min(m, SERIAL // inner // 32)
    rows, out = SERIAL // inner // width, np.empty((n, m))
    whole = n - n % rows
    for j in range(0, m, width):
        panel, into = B[:, j : j + width], out[:, j : j + width]
        strips = into[:whole].reshape(-1, rows, into.shape[1])
        np.matmul(A[:whole].reshape(-1, rows, inner), panel, out=strips)
        np.matmul(A[whole:], panel, out=into[whole:])
    return out


def tile_sum(A: Array, B: Array) -> float:
    """Return the sum of A * B, likewise on this thread alone."""
    return float(np.einsum("ij,ij", A, B))
