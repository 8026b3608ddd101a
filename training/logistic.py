"""Logistic regression on votes."""

from __future__ import annotations

import numpy as np
from sklearn.linear_model import LogisticRegression


def logistic(features: np.ndarray, shares: np.ndarray, weights: np.ndarray, ridge: float) -> np.ndarray:
    """The slopes, with no intercept, that best give each weighted row's share of votes, under a Gaussian prior."""
    model = LogisticRegression(C=1 / ridge, fit_intercept=False, solver="newton-cholesky", tol=1e-8)
    # Each row appears twice: with its votes for, and with those against.
    outcomes = np.repeat([1, 0], len(features))
    model.fit(np.vstack([features, features]), outcomes, sample_weight=np.r_[weights * shares, weights * (1 - shares)])
    return model.coef_[0]
