"""J-NEAT on any table, as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sedlab.jneat.evolution import Evolution
from sedlab.jneat.samples import Frames, Problem
from sedlab.jneat.settings import EvolutionSettings


class JNEATClassifier(ClassifierMixin, BaseEstimator):
    """Evolves an ensemble for each class against the rest; for two classes, one ensemble.

    Columns are standardised first. Rows are independent, unless `lengths` says that they are sequences,
    end to end: recurrent synapses then read the row before. `settings` changes any other field of
    `EvolutionSettings`. After `fit`, `ensembles_` holds the champions.
    """

    def __init__(
        self,
        *,
        generations: int = 100,
        populations: int = 3,
        population: int = 150,
        settings: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.generations = generations
        self.populations = populations
        self.population = population
        self.settings = settings
        self.random_state = random_state

    def fit(self, X: Any, y: Any, lengths: Sequence[int] | None = None) -> Self:
        X, y = validate_data(self, X, y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, so there is nothing to tell apart")
        self.scaler_ = StandardScaler().set_output(transform="default").fit(X)
        frames, seed = self._frames(X, lengths), check_random_state(self.random_state).randint(2**31 - 1)
        sizes = {
            "generations": self.generations,
            "populations": self.populations,
            "population": self.population,
        }
        steps = {"steps": min(-(-len(X) // 100), 44)} if lengths is None else {}
        settings = EvolutionSettings(reward="smooth", size_cost=1e-4).updated(
            {**sizes, **steps, **(self.settings or {})}
        )
        self.ensembles_ = []
        for label in range(len(self.classes_)) if len(self.classes_) > 2 else [1]:
            evolution = Evolution(Problem(frames, labels == label), settings, (seed, label))
            for _ in range(settings.generations):
                evolution.step()
            self.ensembles_.append(evolution.ensemble())
        return self

    def predict_proba(self, X: Any, lengths: Sequence[int] | None = None) -> np.ndarray:
        check_is_fitted(self)
        frames = self._frames(validate_data(self, X, reset=False), lengths)
        programs = (ensemble.program(self.n_features_in_) for ensemble in self.ensembles_)
        votes = np.column_stack([frames.votes(program) for program in programs]).astype(float).clip(1e-9, 1)
        votes = np.hstack([1 - votes, votes]) if len(self.classes_) == 2 else votes
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: Any, lengths: Sequence[int] | None = None) -> np.ndarray:
        likeliest = self.predict_proba(X, lengths).argmax(axis=1)
        return self.classes_[likeliest]

    def _frames(self, X: np.ndarray, lengths: Sequence[int] | None) -> Frames:
        if lengths is not None and (sum(lengths) != len(X) or min(lengths) < 1):
            raise ValueError(f"lengths must be positive and add up to the {len(X)} rows of X")
        return Frames(self.scaler_.transform(X), np.ones(len(X), int) if lengths is None else lengths)
