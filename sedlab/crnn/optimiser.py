"""Adam, and Muon for the weights of hidden layers. PyTorch's Muon takes no convolution kernels."""

from collections.abc import Sequence

import torch
from torch import Tensor

from sedlab.crnn import backend

BETAS = (0.9, 0.999)
MUON_GAIN = 5.0  # its rate over Adam's
MUON_DECAY = 0.05
_QUINTIC = (3.4445, -4.775, 2.0315)


class Optimiser:
    def __init__(self, parameters: Sequence[Tensor], *, orthogonal: Sequence[Tensor]) -> None:
        """Muon updates the parameters in `orthogonal`, and Adam the others."""
        self.parameters = parameters
        self.orthogonal = [any(values is other for other in orthogonal) for values in parameters]
        self.moments = [values.new_zeros(2, *values.shape) for values in parameters]

    @torch.no_grad()
    def update(self, rate: float, step: int) -> None:
        """Follow the parameters' gradients. Steps count from 1."""
        for values, orthogonal, (mean, square) in zip(
            self.parameters, self.orthogonal, self.moments, strict=True
        ):
            assert values.grad is not None
            mean.lerp_(values.grad, 1 - BETAS[0])
            if orthogonal:
                direction = orthogonalised(values.grad.lerp(mean, BETAS[0]).flatten(1)).reshape(values.shape)
                values -= rate * MUON_GAIN * (direction + MUON_DECAY * values)
            else:
                square.lerp_(values.grad.square(), 1 - BETAS[1])
                spread = (square / (1 - BETAS[1] ** step)).sqrt() + 1e-8
                values -= rate / (1 - BETAS[0] ** step) * mean / spread


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near 1, by five Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    first, third, fifth = _QUINTIC
    matrix = matrix / (matrix.norm() + 1e-7)
    with backend.reduced_precision():
        for _ in range(5):
            gram = matrix @ matrix.T
            matrix = matrix.addmm(gram.addmm(gram, gram, beta=third, alpha=fifth), matrix, beta=first)
    return matrix.float()
