"""Posteriors and the evidence."""

import tracemalloc

import exact
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

import kernels_lib as kl
from kernels_lib import datasets
from kernels_lib.fits.evidence import evidence_and_gradient

rng = np.random.default_rng(0)
X, Z = rng.normal(size=(350, 3)), rng.normal(size=(1100, 3))
T = np.sin(X[:, :2]) + 0.2 * rng.normal(size=(350, 2))


def test_the_posterior_agrees_with_scikit_learn():
    p = kl.gp_posterior(2 * kl.Matern(1.5), X, T, 0.1)
    theirs = GaussianProcessRegressor(2 * Matern(1.5), alpha=0.1, optimizer=None).fit(X, T)
    mean, sd = theirs.predict(Z, return_std=True)
    assert_allclose(p.mean(Z), mean, atol=1e-11)
    assert_allclose(p.variance(Z), sd**2, atol=1e-11)
    assert_allclose(
        p.covariance(Z[:9]), theirs.predict(Z[:9], return_cov=True)[1][..., 0], atol=1e-11
    )
    assert_allclose(p.log_evidence, theirs.log_marginal_likelihood_value_)


@pytest.mark.parametrize("t", [T[:9, 0], T[:9]])
def test_samples_have_the_posterior_moments(t):
    p, count = kl.gp_posterior(kl.Gaussian(), X[:9], t, 0.1), 40_000
    points = Z[[0, 1, 2, 2]]  # a repeated point makes the covariance singular
    samples = p.sample(points, count, rng=0)
    assert samples.shape == (4, *t.shape[1:], count)
    assert_allclose(samples.mean(axis=-1), p.mean(points), atol=5 / np.sqrt(count))
    assert_allclose(
        np.cov(samples.reshape(4, -1, count)[:, -1]), p.covariance(points), atol=7 / np.sqrt(count)
    )


def test_the_variance_is_that_of_the_function():
    assert_allclose(kl.gp_posterior(kl.Gaussian(), [0], [1], 0.25).variance([0]), [0.2])


def test_the_variance_is_never_negative():
    p = kl.gp_posterior(kl.Polynomial(2), [10, 20, 30, 40], [1, 2, 3, 4], 1e-10)
    z = np.linspace(10, 40, 61)
    for variance in (p.variance(z), p.covariance(z).diagonal()):
        assert np.all((variance >= 0) & (variance < 1e-7))


def test_the_evidence_of_a_singular_kernel():
    noise, t = 1e-12, np.array([1, 1 + 1e-6])
    rotated = np.array([t.sum(), t[1] - t[0]]) / np.sqrt(2)
    expected = sum(
        multivariate_normal(0, v).logpdf(u)
        for u, v in zip(rotated, [2 + noise, noise], strict=True)
    )
    assert_allclose(kl.gp_posterior(kl.Gaussian(), [0, 0], t, noise).log_evidence, expected)
    with pytest.raises(ValueError, match="no density"):
        _ = kl.gp_posterior(kl.Gaussian(), [0, 0], t, 0).log_evidence


@pytest.mark.parametrize(
    ("build", "count"),
    [
        (lambda p: p[0] * kl.Gaussian(p[1:4]), 4),
        (lambda p: kl.Laplace(p[:3]) + kl.Matern(p[3], 1.5) * kl.Matern(p[4:7], 2.5), 7),
        (lambda p: kl.RationalQuadratic(p[:3], p[3]) * (kl.Linear() + p[4]), 5),
        (lambda p: kl.Periodic(p[:3], p[3]) + kl.Periodic(p[4], p[5]), 6),
        (lambda p: kl.Polynomial(3, p[0]) * p[1], 2),
        (lambda p: kl.Gaussian(p[:2]).on([2, 0]) * (p[2] * kl.Periodic(p[3], p[4])).on(1), 5),
    ],
)
@pytest.mark.parametrize("floor", [0, 1e-4])
def test_gradients_agree_with_finite_differences(build, count, floor):
    points = np.vstack([X[:-1], X[:1]])

    def evidence(logs):
        kernel = build(np.exp(logs[:-1]))
        noise = np.exp(logs[-1]) + floor * kernel.diag(points).sum()
        return kl.gp_posterior(kernel, points, T, noise).log_evidence

    logs = np.linspace(0.7, -0.5, count + 1)
    kernel, noise = build(np.exp(logs[:-1])), np.exp(logs[-1])
    value, gradient = evidence_and_gradient(kernel, points, T, np.full(350, noise), floor)
    slopes = [(evidence(logs + h) - evidence(logs - h)) / 2e-5 for h in 1e-5 * np.eye(count + 1)]
    assert_allclose(value, evidence(logs))
    assert_allclose(gradient, slopes, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("n", [1536, 1537])  # small tiles on one thread, large ones on several
def test_the_gradient_agrees_with_scikit_learn_in_tiles_of_either_size(n):
    points, t = np.split(np.random.default_rng(0).normal(size=(n, 3)), [2], axis=1)
    theirs = GaussianProcessRegressor(Matern(1.5), alpha=0.1, optimizer=None).fit(points, t)
    value, slope = theirs.log_marginal_likelihood(np.log([1.5]), eval_gradient=True)
    ours, gradient = evidence_and_gradient(kl.Matern(1.5), points, t, np.full(n, 0.1))
    assert_allclose([ours, gradient[0]], [value, *slope], rtol=1e-9)


def test_mauna_loa():
    x, ppm = datasets.co2()
    t = ppm - ppm.mean()
    kernel = (
        66**2 * kl.Gaussian(67)
        + 2.4**2 * kl.Gaussian(90) * kl.Periodic(1.3, period=1)
        + 0.66**2 * kl.RationalQuadratic(1.2, 0.78)
        + 0.18**2 * kl.Gaussian(0.134)
    )
    assert_allclose(kl.gp_posterior(kernel, x, t, 0.19**2).log_evidence, -117.0226, atol=1e-4)
    kernel, noise = kl.maximize_evidence(kernel, x, t, 0.19**2, fixed="period")
    assert_allclose(kl.gp_posterior(kernel, x, t, noise).log_evidence, -115.05, atol=5e-3)
    assert kernel.parts[1].parts[2].period == 1


def test_parameters_can_be_held_one_at_a_time():
    start = 1.0 * kl.Gaussian(2) * kl.Gaussian(3)
    kernel, noise = kl.maximize_evidence(start, X[:60], T[:60], 0.1, fixed=["1.scale", "noise"])
    assert (kernel.parts[1].scale, noise) == (2, 0.1)
    assert kernel.parts[2].scale != 3


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_maximum_follows_the_units_of_the_targets(unit):
    def best(unit):
        kernel, noise = kl.maximize_evidence(1.0 * kl.Gaussian(1), X[:60], unit * T[:60, 0], 0.1)
        return kernel.parts[0].value / unit**2, kernel.parts[1].scale, noise / unit**2

    assert_allclose(best(unit), best(1), rtol=1e-2)


@pytest.mark.parametrize("scale", [1, [1], 1e7])
def test_a_scale_in_the_wrong_units_does_not_stall_the_climb(scale):
    x = np.linspace(0, 5000, 100)
    t = np.sin(x / 500) + 0.1 * X[:100, 0]
    found, good = (kl.maximize_evidence(1.0 * kl.Gaussian(s), x, t, 0.1) for s in (scale, 1000))
    assert_allclose(found[0].parts[1].scale, good[0].parts[1].scale, rtol=1e-2)


@pytest.mark.parametrize("noise", [np.ones(12), np.geomspace(1e-3, 1, 12), np.zeros(3)])
def test_a_polynomial_prior_on_calendar_years(noise):
    x, t, z = 1990 + np.arange(len(noise)), T[: len(noise), 0], 2005
    mean, variance, evidence = exact.posterior(
        lambda a, b: (1 + a * b) ** 3, x.tolist(), t, noise, z
    )
    p = kl.gp_posterior(kl.Polynomial(3), x, t, noise)
    found = p.mean(z)[0], p.variance(z)[0], p.covariance(z)[0, 0], p.log_evidence
    assert_allclose(
        found, [mean, variance, variance, evidence], rtol=1e-6, atol=1e-10
    )  # of a prior 6e19


def test_exact_data_give_a_tiny_noise_and_a_sound_fit():
    x = np.linspace(0, 5, 30)
    kernel, noise = kl.maximize_evidence(1.0 * kl.Gaussian(1), x, np.sin(x), 0.1)
    assert noise < 1e-9
    assert_allclose(
        kl.gp_posterior(kernel, x, np.sin(x), noise).mean(x + 0.05), np.sin(x + 0.05), atol=1e-4
    )


def test_memory_does_not_grow_with_the_number_of_parameters():
    points, t = rng.normal(size=(1500, 40)), rng.normal(size=1500)
    peaks = []
    for scale in (5, [5] * 40):
        tracemalloc.start()
        evidence_and_gradient(kl.Gaussian(scale), points, t, 0.1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]


def test_a_noise_for_each_point_agrees_with_scikit_learn_and_is_not_tuned():
    noise = np.geomspace(0.01, 2, 350)
    p = kl.gp_posterior(kl.Matern(1.5), X, T[:, 0], noise.tolist())
    theirs = GaussianProcessRegressor(Matern(1.5), alpha=noise, optimizer=None).fit(X, T[:, 0])
    assert_allclose(p.variance(Z), theirs.predict(Z, return_std=True)[1] ** 2, atol=1e-11)
    assert_allclose(p.log_evidence, theirs.log_marginal_likelihood_value_)
    kernel, same = kl.maximize_evidence(1.0 * kl.Matern(1.5), X, T[:, 0], noise)
    assert p.noise.tolist() == same.tolist() == noise.tolist()
    tuned = GaussianProcessRegressor(1.0 * Matern(1.5), alpha=noise).fit(X, T[:, 0])
    found = [kernel.parts[0].value, kernel.parts[1].scale]
    assert_allclose(found, np.exp(tuned.kernel_.theta), rtol=1e-2)


def best_evidence(kernel, x, t, noise=1.0, **options):
    kernel, noise = kl.maximize_evidence(kernel, x, t, noise, **options)
    return kl.gp_posterior(kernel, x, t, noise).log_evidence


STEPS = np.arange(60.0)
SIGNAL = np.sin(STEPS / 4) + 0.1 * np.cos(STEPS**2)


@pytest.mark.parametrize("scale", [0.01, 0.125, 0.15, 0.2, 0.3, 4, 30, 100, 300, 1000, 1e6])
def test_a_plateau_is_no_answer(scale):
    assert best_evidence(1.0 * kl.Gaussian(scale), STEPS, SIGNAL) == pytest.approx(44.22, abs=0.01)


@pytest.mark.parametrize("scale", [0.01, 0.15, 300, 1e5])
@pytest.mark.parametrize(
    ("build", "t", "noise"),
    [
        (lambda s: 1.0 * kl.Gaussian(s).on(0), SIGNAL + 5, 1.0),
        (lambda s: 1.0 * kl.Matern(s).on(0), SIGNAL, np.full(60, 0.005)),
        (lambda s: (1.0 * kl.Gaussian(s) + 1.0 * kl.Linear()).on(0), SIGNAL + STEPS / 5, 1.0),
        (lambda s: 1.0 * kl.Gaussian([s, 1]), SIGNAL + X[:60, 0], 1.0),
        (lambda s: 1.0 * kl.Periodic(s, 8 * np.pi).on(0), SIGNAL, 1.0),
    ],
    ids=["offset", "known noise", "beside a trend", "one column", "periodic"],
)
def test_nor_is_a_plateau_of_one_part_or_column(build, t, noise, scale):
    points, fixed = np.column_stack([STEPS, X[:60, 0]]), ["period"] * ("Per" in repr(build(1)))
    found, good = (best_evidence(build(s), points, t, noise, fixed=fixed) for s in (scale, 4))
    assert found == pytest.approx(good, abs=0.05)


def test_a_lesser_summit_is_an_answer():
    years, flow = datasets.nile()
    t = (flow - flow.mean()) / 100
    short, long = (kl.maximize_evidence(1.0 * kl.Gaussian(s), years, t, 1)[0] for s in (3, 30))
    assert long.parts[1].scale > 5 * short.parts[1].scale


@pytest.mark.parametrize("seed", range(20))
def test_a_climb_on_exact_data_does_not_stop_early(seed):
    rng = np.random.default_rng(seed)
    x, scale = rng.uniform(0, 10, 60), 10 ** rng.uniform(-2, 2.5)
    good = best_evidence(1.0 * kl.Gaussian(2), x, np.sin(x), 1e-6)
    assert best_evidence(1.0 * kl.Gaussian(scale), x, np.sin(x)) > good - 1


@pytest.mark.parametrize("noise", [0, 1e-15, np.r_[np.zeros(100), np.ones(20)]])
@pytest.mark.parametrize("kernel", [kl.Gaussian(), kl.Gaussian() + kl.Linear()], ids=repr)
def test_a_posterior_that_misses_exact_data_has_no_error_bars(kernel, noise):
    x = np.linspace(0, 3, 120)
    for p in (
        kl.gp_posterior(kernel, x, abs(x - 1), noise),
        kl.neighbour_posterior(kernel, x, abs(x - 1), noise),
    ):
        with pytest.raises(ValueError, match="misses t by .*raise the noise"):
            p.variance([1])
    assert kl.gp_posterior(kernel, x, np.sin(x), noise).variance([1]) < 1e-12


def test_nor_has_a_line_through_exact_data_that_are_not_on_one():
    p = kl.gp_posterior(kl.Polynomial(1), [0, 1, 2], [0, 1, 0], 0)
    assert_allclose(p.mean([5]), 1 / 3)
    for ask in p.variance, p.covariance, p.sample:
        with pytest.raises(ValueError, match="misses t by 0.667"):
            ask([5])


@pytest.mark.parametrize("noise", [0.05, np.full(30, 0.05)])
def test_a_swamped_term_cannot_be_tuned(noise):
    years, kernel = np.arange(1990, 2020), kl.Linear() * kl.Linear() + kl.Gaussian(5)
    with pytest.raises(ValueError, match="centre and rescale"):
        kl.maximize_evidence(kernel, years, np.sin(years / 4), noise)


def test_a_climb_does_not_end_on_a_kernel_that_is_no_longer_positive():
    class MinusOne(kl.Kernel):
        def evaluate(self, X, Y):
            return -np.ones((len(X), len(Y)))

    x = np.arange(20.0)
    with pytest.raises(ValueError, match="not positive semi-definite"):
        kl.maximize_evidence(MinusOne() + 2.0, x, np.sin(x), 1.0, fixed="noise")
