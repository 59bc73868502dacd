from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from selfpaced._program import Array, Program


class Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The robust linear regression of `spl fit`, which needs no guess at the share of outliers.

    Args:
        regularizer: The name of one, such as "hard" or "mcp", in place of the default finish.
        gamma: The regularizer's own setting.
        ridge, lasso: The penalties, in Σ weight·residual² + ridge·‖coef‖² + lasso·‖coef‖₁.
        fit_intercept: False holds the intercept at 0.
        min_share: The least share of the rows to keep, from 0.5 to 1. The default is just over half.
        seed: Picks the rows that the search looks at, of over 2,000.

    Attributes:
        coef_, intercept_: The plane.
        weights_: Each row's self-paced weight, from 0 to 1.
        outliers_: A mask of the rows whose residual is beyond about 2.5 times scale_.
        scale_: The residuals' robust standard deviation.
        standard_errors_: The intercept's and then the coefficients', or None for an exact or a penalized fit.
    """

    def __init__(
        self,
        *,
        regularizer: str | None = None,
        gamma: float | None = None,
        ridge: float = 0.0,
        lasso: float = 0.0,
        fit_intercept: bool = True,
        min_share: float | None = None,
        seed: int = 1,
    ) -> None:
        self.regularizer = regularizer
        self.gamma = gamma
        self.ridge = ridge
        self.lasso = lasso
        self.fit_intercept = fit_intercept
        self.min_share = min_share
        self.seed = seed

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "Regressor":
        """Fits y on the columns of X. Without a penalty, only the ratios of the sample weights matter."""
        x, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        counts = None
        if sample_weight is not None:
            counts = check_array(sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight")
            if counts.shape != target.shape:
                raise ValueError(f"sample_weight has the shape {counts.shape}, and y {target.shape}")
            if not counts.any():
                raise ValueError("every sample weight is zero")
        settings = self.get_params()
        settings["no_intercept"] = not settings.pop("fit_intercept")
        program = Program()
        try:
            results, arrays = program.call("fit", settings, x=x, y=target.astype(np.float64), sample_weights=counts)
        finally:
            program.close()
        self.coef_, self.intercept_, self.scale_ = arrays["coefficients"], results["intercept"], results["scale"]
        self.weights_, self.standard_errors_ = arrays["weights"], arrays.get("standard_errors")
        self.outliers_ = np.isin(np.arange(len(target)), arrays["outliers"])
        return self

    def predict(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_ + self.intercept_)


def fit(X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, **settings: Any) -> Regressor:  # noqa: ANN401
    """Returns Regressor(**settings), fitted."""
    return Regressor(**settings).fit(X, y, sample_weight)
