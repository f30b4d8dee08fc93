import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from statnb.gaussian import Gaussian, kl, pairwise, renyi, w2, wkl
from tests import containers
from tests.gaussian.oracles import random_cov

EYE, UNIT = np.eye(2), Gaussian([0, 0], 1)
TABLE = pd.DataFrame(
    np.random.default_rng(0).integers(0, 200, (30, 3)), columns=list("abc")
)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Gaussian([0, np.nan], EYE), r"mean\[1\]"),
        (lambda: Gaussian([0, 0], [EYE, EYE * np.nan]), r"cov\[1, 0, 0\]"),
        (
            lambda: Gaussian([0, 0], [EYE, [[1, 2], [2, 1]]]),
            r"cov\[1\] is not a covariance",
        ),
        (
            lambda: Gaussian([0, 0], [[EYE, [[1, 0.1], [0, 1]]]]),
            r"cov\[0, 1\] must be symmetric",
        ),
        (lambda: Gaussian([0, 0], -EYE), "cov is not a covariance"),
        (lambda: Gaussian(0, -1), "cov must not be negative"),
        (lambda: Gaussian([0, 0, 0], EYE), "mean has 3"),
        (lambda: Gaussian(np.zeros((3, 2)), [EYE, EYE]), "do not broadcast"),
        (lambda: Gaussian.from_samples([[1, 2]]), "X has 1 rows"),
        (lambda: Gaussian.from_factor([0, 0], np.ones((3, 1))), "factor needs 2 rows"),
        (lambda: Gaussian(TABLE.mean()[::-1], TABLE.cov()), "different orders"),
        (
            lambda: kl(*map(Gaussian.from_samples, [TABLE, TABLE.add_prefix("x")])),
            "different or repeated labels",
        ),
        (lambda: wkl(UNIT, (0, 1)), "p and q must have one dimension"),
        (lambda: wkl(UNIT, (0, -1)), "In q"),
        (lambda: wkl(UNIT, UNIT, ridge=-1), "ridge"),
        (lambda: renyi(UNIT, UNIT, 0), "alpha"),
        (lambda: pairwise([]), "ps is empty"),
        (lambda: pairwise([UNIT, (0, 1)]), r"ps\[1\]"),
        (lambda: pairwise([UNIT], metric="euclid"), "metric"),
        (lambda: pairwise([UNIT], metric="renyi"), "alpha"),
        (lambda: pairwise(Gaussian(np.zeros((10**5, 1)), 1)), "limit"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_raw_data_point_to_from_samples():
    with pytest.raises(TypeError, match="from_samples"):
        w2(TABLE, TABLE)


def test_other_forms_of_gaussian():
    assert kl(stats.norm(0, 1), stats.multivariate_normal(2, 1)) == 2
    assert_allclose(pairwise(stats.norm([0, 3], 1), [(1, 1)], metric="w2"), [[1], [2]])
    assert w2(Gaussian.from_factor([0, 0], [[3], [4]]), ([0, 0], 0)) == pytest.approx(5)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        containers.as_nullable,
        containers.as_polars,
        containers.as_narrowest,
        containers.as_read_only_strided,
        lambda rows: rows[::-1],
    ],
)
def test_containers(convert):
    assert (
        w2(
            Gaussian.from_samples(convert(TABLE.to_numpy())),
            (TABLE.mean(), TABLE.cov()),
        )
        < 1e-12
    )


def test_far_origin():
    near, far = (
        Gaussian.from_samples((TABLE + shift).to_numpy().reshape(2, 15, 3))
        for shift in (0, 2**30)
    )
    assert_allclose(far.cov, near.cov, rtol=1e-14)


def test_rounding_is_forgiven():
    cov = random_cov(np.random.default_rng(0), 6, rank=3)
    assert w2((np.zeros(6), cov.astype(np.float32)), (np.zeros(6), cov)) < 1e-3
    tilted = Gaussian([0, 0], [[1, 0.5 + 1e-12], [0.5, 1]])
    assert (tilted.cov == tilted.cov.T).all()
    assert Gaussian([0, 0], [[1, 0], [0, -1e-12]]).rank == 1


def test_is_an_immutable_copy():
    mean, cov = np.zeros(2), np.array([[1, 0.5 + 1e-12], [0.5, 1]])
    p = Gaussian(mean, cov)
    assert cov[0, 1] != cov[1, 0]
    mean[:], cov[:] = 7, 7
    restored = pickle.loads(pickle.dumps(p))
    assert not restored.mean.any() and restored.cov[0, 0] == 1
    assert not any(
        a.flags.writeable for a in (restored.mean, p.cov, p.factor, p.variances)
    )
    with pytest.raises(AttributeError):
        p.mean = mean
