"""Steps of gradient descent, for flat NumPy parameters."""

from dataclasses import dataclass

import numpy as np

FAINT = 0.005  # directions weaker than this share of a whole matrix are mostly noise, and stay short


@dataclass(eq=False)
class Adam:
    """The optimiser of Kingma and Ba, with their constants."""

    mean: np.ndarray
    square: np.ndarray
    updates: int = 0

    def change(self, gradient: np.ndarray, rate: float) -> np.ndarray:
        """What to add to the parameters."""
        self.updates += 1
        self.mean += 0.1 * (gradient - self.mean)
        self.square += 0.001 * (gradient**2 - self.square)
        unbiased = rate * (1 - 0.999**self.updates) ** 0.5 / (1 - 0.9**self.updates)
        return -unbiased * self.mean / (np.sqrt(self.square) + 1e-8)


def orthogonalised(matrix: np.ndarray) -> np.ndarray:
    """Muon's step: the directions of a tall matrix, each at about unit length."""
    squares, axes = np.linalg.eigh(matrix.T @ matrix)
    lengths = np.sqrt(squares.clip(0) + FAINT**2 * squares.sum() + 1e-30)
    return matrix @ (axes / lengths @ axes.T)
