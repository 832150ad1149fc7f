"""The paper's feature steps as scikit-learn transformers."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from sedlab.audio import BLOCK
from sedlab.features.clustering import Moments, centroid_map, k_means
from sedlab.features.frame_rate import Covering, Reframe
from sedlab.features.scattering import Scattering
from sedlab.streams import Chain, drain


class LogScattering(TransformerMixin, BaseEstimator):
    """From one recording, (samples,) or (samples, channels) at `rate`, to log paths: (frames, paths).

    `window` is in seconds. With no `frame_rate`, it is also the hop. `scattering_` describes the paths.
    """

    def __init__(self, rate: int, *, window: float = 0.372, frame_rate: float | None = None) -> None:
        self.rate, self.window, self.frame_rate = rate, window, frame_rate

    def fit(self, X: ArrayLike | None = None, y: Any = None) -> Self:
        """Design the filters. Nothing is learned from `X`."""
        if self.rate <= 0 or self.window <= 0 or (self.frame_rate is not None and self.frame_rate <= 0):
            raise ValueError("rate, window and frame_rate must be positive")
        self.scattering_ = Scattering.design(self.rate, self.window)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        samples = check_array(X, dtype=np.float32, ensure_2d=False)
        samples = samples.reshape(len(samples), -1)
        if samples.shape[1] > len(samples):
            raise ValueError(f"audio must have the shape (samples, channels), not {samples.shape}")
        stage = self.scattering_.stage(self.rate, samples.shape[1])
        if self.frame_rate:
            hop = 1 / self.frame_rate
            stage = Covering(Chain(stage, Reframe(self.scattering_.hop, hop)), rate=self.rate, hop=hop)
        return drain(stage, np.split(samples, range(BLOCK, len(samples), BLOCK)))


class PathKMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """k-means across the columns of a table. Each output is the standardised mean of one cluster of columns.

    `labels_` is each column's cluster, and `transform(X)` is `X @ components_.T + offset_`.
    """

    def __init__(
        self, n_clusters: int = 17, *, random_state: int | np.random.RandomState | None = None
    ) -> None:
        self.n_clusters, self.random_state = n_clusters, random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        table = validate_data(self, X, dtype=(np.float64, np.float32))
        if not 1 <= self.n_clusters <= table.shape[1]:
            raise ValueError(
                f"n_clusters must be from 1 to n_features = {table.shape[1]}, not {self.n_clusters}"
            )
        moments = Moments(table.shape[1], steps=2**16 / (float(np.abs(table).max()) or 1))
        moments.add(table)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        self.labels_ = k_means(moments.distances(), self.n_clusters, seed=seed)
        self.components_, self.offset_ = centroid_map(moments, self.labels_)
        self._n_features_out = self.n_clusters
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.components_.T + self.offset_
