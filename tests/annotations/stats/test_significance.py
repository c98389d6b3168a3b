import numpy as np
import pytest
from scipy import stats

from annotations.stats import holm, permutation_test, resample
from annotations.stats.resampling import t_interval, weighted_mean
from annotations.stats.systems import Ratings, differences


@pytest.mark.parametrize(("images", "tolerance"), [(9, 1e-12), (15, 0.02)])
def test_the_permutation_test_equals_scipys_exact_one(images, tolerance):
    gaps = np.random.default_rng(1).integers(-1, 3, images) / 3
    exact = stats.permutation_test([gaps], np.mean, permutation_type="samples", n_resamples=np.inf)
    assert permutation_test(gaps[:, None])[0] == pytest.approx(exact.pvalue, abs=tolerance)


def test_holm_steps_down_and_skips_what_was_not_tested():
    found = holm(np.array([0.04, 0.01, np.nan, 0.03, 0.6]))
    np.testing.assert_allclose(found, [0.09, 0.04, np.nan, 0.09, 0.6])


def test_the_interval_of_a_mean_is_students():
    values = np.array([1.0, 2, 2, 3, 1.5])
    found, expected = t_interval(values), stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected))


def test_more_ratings_of_the_same_images_do_not_narrow_an_interval():
    values, weights = np.random.default_rng(0).normal(size=40), resample(40)
    once = weighted_mean(values, np.arange(40), weights).estimate()
    often = weighted_mean(values.repeat(9), np.arange(40).repeat(9), weights).estimate()
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


@pytest.mark.parametrize(("tastes", "survives"), [([3, 0, 0, 0, 0], False), ([0.6] * 5, True)])
def test_a_difference_that_one_rater_makes_rests_on_the_raters(tastes, survives):
    image, system = np.divmod(np.arange(400), 2)
    noise = np.random.default_rng(0).normal(0, 0.3, 400)
    ratings = Ratings(system * np.array(tastes)[image % 5] + noise, system, image, image % 5)
    (found,) = differences(ratings, (200, 2))
    assert (found.better, found.significant, found.p_raters < 0.05) == (1, True, survives)
