import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import selfpaced
from selfpaced._program import Program

STARS = Path(__file__).parents[2] / "internal/classic/starsCYG.csv"

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "it has more columns than rows, where no outlier can be told",
}


@parametrize_with_checks([selfpaced.Regressor()], expected_failed_checks=lambda _: EXPECTED_FAILURES)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_is_the_commands_fit():
    stars = np.loadtxt(STARS, delimiter=",", skiprows=1)
    fit = selfpaced.fit(stars[:, :1], stars[:, 1])
    command = json.loads(subprocess.check_output([Program()._child.args[0], "fit", STARS, "--json"]))
    assert [fit.intercept_, *fit.coef_] == pytest.approx([command["intercept"], *command["coefficients"].values()])
    assert fit.scale_ == pytest.approx(command["scale"])
    assert {11, 20, 30, 34} <= set(np.flatnonzero(fit.outliers_) + 1)  # the giants, by Rousseeuw and Leroy


@pytest.fixture
def plane():
    random = np.random.default_rng(1)
    x = random.normal(size=(300, 3))
    y = 4 + x @ [1, 2, 3] + 0.1 * random.normal(size=300)
    y[:90] += 30
    return np.asfortranarray(x), y


def test_it_finds_a_plane_among_outliers(plane):
    fit = selfpaced.fit(*plane)
    assert [fit.intercept_, *fit.coef_] == pytest.approx([4, 1, 2, 3], abs=0.03)
    assert fit.standard_errors_ == pytest.approx(0.1 / np.sqrt(210), rel=0.3)
    assert fit.outliers_[:90].all()
    assert fit.weights_[:90].max() == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("regularizer", "huber"),
        ("ridge", 10),
        ("lasso", 10),
        ("fit_intercept", False),
        ("min_share", 0.9),
        ("sample_weight", np.arange(300) % 7),
    ],
)
def test_each_setting_changes_the_fit(plane, name, value):
    assert selfpaced.fit(*plane, **{name: value}).coef_ != pytest.approx(selfpaced.fit(*plane).coef_, abs=1e-4)


def test_bad_settings_are_named(plane):
    with pytest.raises(ValueError, match='unknown regularizer "soft"'):
        selfpaced.fit(*plane, regularizer="soft")
