"""KernelRegressor reads columns in any unit, dates and data frames, and names a bad one."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import DATES, DAYS, assert_same_bands, bands, wave

from kernels_lib import Gaussian, Periodic
from kernels_lib.estimator import KernelRegressor


@pytest.mark.parametrize(
    ("unit", "offset"), [([1e6, -1e-6, 3], 0), (1, [1.7e9, -1e7, 0]), ([1e200, 1e-200, 1], 0)]
)
def test_units_and_offsets_of_columns(unit, offset):
    X, y = wave(80, d=3)
    assert_same_bands(bands(X * unit + offset, y), bands(X, y), 1e-5)


@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (-1e200, 0), (1, 1e9)])
def test_units_and_offsets_of_each_target(unit, offset):
    X, y = wave(60)
    Y = np.column_stack([y, X[:, 1] ** 2 + y])
    mean, std = bands(X, Y * [1, unit] + [0, offset])
    assert_same_bands(((mean - [0, offset]) / [1, unit], std / [1, abs(unit)]), bands(X, Y), 1e-5)


@pytest.mark.parametrize("start", [np.int64(17 * 10**17), np.int64(-(2**63)), np.uint64(2**63)])
def test_integers_that_float64_would_round(start):
    X, y = wave(50)
    ticks = np.arange(50, dtype=start.dtype)
    table = pd.DataFrame({"ns": start + ticks, "x": X[:, 0]})
    assert_same_bands(bands(table, y), bands(np.column_stack([ticks, X[:, 0]]), y))


def test_columns_that_are_constant_up_to_rounding_are_ignored():
    X, y = wave(60)
    jitter = (0.1 * (X[:, 0] + 3)) / (X[:, 0] + 3)
    assert np.ptp(jitter) > 0
    padded = np.column_stack([X, np.zeros(60), np.full(60, 1e9 / 3), jitter])
    assert_same_bands(bands(padded, y, padded + [0, 0, 5, 5, 5]), bands(X, y))


@pytest.mark.parametrize("fitted", DATES)
def test_dates_fitted_in_one_form_and_asked_in_another(fitted):
    y = np.sin(np.arange(50) / 4) + wave(50)[1] / 9
    model, expected = KernelRegressor().fit(DATES[fitted], y), bands(np.arange(50)[:, None], y)
    for asked in DATES.values():
        assert_same_bands(model.predict(asked, return_std=True), expected)


def test_a_given_kernel_sees_dates_in_days():
    model = KernelRegressor(Periodic(1, 7)).fit(
        DATES["ns"][:21], np.arange(21) % 7 + wave(21)[1] / 99
    )
    assert_allclose(model.predict(DATES["D"]), np.arange(50) % 7, atol=0.1)


def test_nanoseconds_and_durations():
    ticks, y = np.arange(50)[:, None], wave(50)[1] + np.arange(50) / 9
    expected = bands(ticks, y)
    assert_same_bands(
        bands(np.datetime64("2024-01-01", "ns") + ticks.astype("m8[ns]"), y), expected
    )
    assert_same_bands(bands(ticks.astype("m8[h]"), y, (60 * ticks).astype("m8[m]")), expected)


def test_a_frame_of_mixed_types_and_its_names():
    X, y = wave(50)
    counts, flags = np.arange(50) % 7, X[:, 1] > 0
    table = pd.DataFrame({"x": X[:, 0], "n": pd.array(counts, "Int64"), "b": flags, "day": DAYS})
    model = KernelRegressor().fit(table, pd.Series(y))
    numbers = np.column_stack([X[:, 0], counts, flags, np.arange(50)])
    assert_same_bands(model.predict(table, return_std=True), bands(numbers, y))
    for wrong in table.iloc[:, ::-1], table.rename(columns={"x": "z"}), table.drop(columns="b"):
        with pytest.raises(ValueError, match="feature names should match"):
            model.predict(wrong)
    with pytest.raises(ValueError, match="'day' of X holds numbers, but held dates"):
        model.predict(table.assign(day=1.0))


@pytest.mark.parametrize("kernel", [None, Gaussian(1)])
@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["a", "b", "c"], "text"),
        (pd.Categorical(["a", "b", "c"]), "text"),
        ([1, "b", 3], "text"),
        ([1j, 2, 3], "complex"),
        ([1, np.nan, np.nan], "row 1"),
        ([1, 2, np.inf], "row 2"),
        (pd.array([1, None, 3], "Int64"), "row 1"),
        (pd.array([True, None, False], "boolean"), "row 1"),
        (pd.to_datetime(["2020", "2021", None], utc=True), "row 2"),
    ],
)
def test_errors_name_the_column(kernel, column, message):
    with pytest.raises(ValueError, match=f"column 'bad' of X .*{message}"):
        KernelRegressor(kernel).fit(pd.DataFrame({"good": [1, 2, 3], "bad": column}), [1, 2, 3])


@pytest.mark.parametrize(
    ("options", "X", "y", "message"),
    [
        ({}, [[1, "a"], [2, "b"]], [1, 2], "column 1 of X .*text"),
        ({}, [[1], [None]], [1, 2], "column 0 of X .*row 1"),
        ({}, np.ma.masked_equal([[1], [2]], 2), [1, 2], "column 0 of X .*row 1"),
        ({}, [[1], [2]], [1, np.nan], r"y\[1\] is nan"),
        ({}, [[1], [2]], [1, 2, 3], "y has 3 rows"),
        ({}, [1, 2], [1, 2], "Reshape your data"),
        ({}, pd.DataFrame({"x": []}), [], "X is empty"),
        ({}, pd.DataFrame(index=[0, 1]), [1, 2], "X is empty"),
        ({"lam": -1}, [[1], [2]], [1, 2], "lam must be at least 0"),
    ],
)
def test_refusals(options, X, y, message):
    with pytest.raises(ValueError, match=message):
        KernelRegressor(**options).fit(X, y)
