"""The networks: log-mel features (excerpts, frames, bands) to class posteriors for each step and excerpt."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sedlab.crnn import BANDS, GRAIN, STRIDES, Kind, Pooling, backend

_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)

Random = np.random.Generator | None  # dropout draws from it; with none, there is no dropout


def dropped(values: Tensor, rng: Random) -> Tensor:
    """Dropout of one half, at one random bit a value. The last axis must be a multiple of 8 long."""
    if rng is None:
        return values
    octets = backend.tensor(rng.integers(256, size=values.numel() // 8, dtype=np.uint8))
    return values * functional.embedding(octets.int(), backend.tensor(2 * _BITS).to(values)).view(
        values.shape
    )


def linear_softmax(posteriors: Tensor) -> Tensor:
    """The mean over time of (excerpts, steps, classes), weighted by the posteriors themselves."""
    return posteriors.square().sum(dim=1) / posteriors.sum(dim=1).clamp(min=1e-7)


class GatedBlock(nn.Module):
    """Convolution, batch normalisation, gated linear unit, dropout and (2, 4) average pooling."""

    def __init__(self, inputs: int, filters: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, filters, 3, padding=1, bias=False)
        self.normalisation = nn.BatchNorm2d(filters, eps=1e-3)
        self.linear = nn.Linear(filters, filters)

    def forward(self, maps: Tensor, rng: Random) -> Tensor:
        normalised = self.normalisation(self.convolution(maps)).permute(0, 2, 3, 1)
        # One excerpt at a time: temporaries of that size stay in the cache, and the allocator reuses them.
        return torch.cat([self._gated(excerpt, rng) for excerpt in normalised.split(1)])

    def _gated(self, values: Tensor, rng: Random) -> Tensor:
        gated = dropped(self.linear(values) * values.sigmoid(), rng)
        return functional.avg_pool2d(gated.permute(0, 3, 1, 2), (2, 4))


class PaperBody(nn.Module):
    """The DCASE 2019 baseline with one recurrent layer, as the paper describes it."""

    stride, width = STRIDES["paper"], 128
    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(BANDS))
        self.register_buffer("deviation", torch.ones(BANDS))
        self.blocks = nn.ModuleList(GatedBlock(inputs, 64) for inputs in (1, 64, 64))
        self.recurrence = nn.GRU(64, 64, batch_first=True, bidirectional=True)

    def standardise(self, features: np.ndarray) -> None:
        """Take each band's mean and deviation from a sample of training excerpts."""
        self.mean.copy_(torch.from_numpy(features.mean(axis=(0, 1), dtype=float)))
        self.deviation.copy_(torch.from_numpy(features.std(axis=(0, 1), dtype=float).clip(0.1)))

    def forward(self, features: Tensor, rng: Random) -> Tensor:
        maps = ((features - self.mean) / self.deviation)[..., None].permute(0, 3, 1, 2)
        for block in self.blocks:
            maps = block(maps, rng)
        with torch.autocast(maps.device.type, enabled=False):
            return dropped(self.recurrence(maps.squeeze(3).mT.float())[0], rng)


def _block(inputs: int, filters: int, kernel: tuple[int, int], stride: tuple[int, int]) -> nn.Sequential:
    padding = ((kernel[0] - 1) // 2, 1 if stride[1] > 1 else 0)
    convolution = nn.Conv2d(inputs, filters, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(filters), nn.ReLU(inplace=True))


class SmallBody(nn.Module):
    """Strided convolutions, and a GRU that adds context at a quarter of their rate. Gain has no effect."""

    stride, width = STRIDES["small"], 128

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            _block(2, 16, (4, 3), (2, 2)),
            _block(16, 32, (3, 3), (1, 2)),
            _block(32, 64, (3, 3), (1, 2)),
            _block(64, 64, (3, 3), (1, 2)),
            _block(64, self.width, (1, BANDS // 16), (1, 1)),
        )
        self.recurrence = nn.GRU(self.width, self.width // 2, batch_first=True, bidirectional=True)
        self.merge = _block(self.width, self.width, (3, 1), (1, 1))

    def forward(self, features: Tensor, rng: Random) -> Tensor:
        local = self.blocks(self._contrasts(features)).squeeze(3)
        with torch.autocast(local.device.type, enabled=False):
            coarse = functional.avg_pool1d(local.float(), GRAIN // self.stride)
            context = self.recurrence(dropped(coarse.mT, rng))[0]
            context = functional.interpolate(context.mT, scale_factor=GRAIN // self.stride, mode="linear")
        return self.merge((local + context)[..., None]).squeeze(3).mT

    def _contrasts(self, features: Tensor) -> Tensor:
        """Levels above each band's background, and above their mean, which keeps an event that never ends."""
        smooth = features.unflatten(1, (-1, GRAIN)).mean(dim=2)
        background = smooth.kthvalue(1 + smooth.shape[1] // 10, dim=1, keepdim=True).values
        levels = [features - background, (features - background.mean(dim=2, keepdim=True)) / 2]
        return torch.stack(levels, dim=3).permute(0, 3, 1, 2)


class Network(nn.Module):
    def __init__(self, kind: Kind, classes: int, pooling: Pooling, *, edges: bool = False) -> None:
        super().__init__()
        self.body = PaperBody() if kind == "paper" else SmallBody()
        self.dense = nn.Linear(self.body.width, classes)
        self.attention = nn.Linear(self.body.width, classes) if pooling == "attention" else None
        self.edges = nn.Linear(self.body.width, 2 * classes) if edges else None
        self.to(backend.device(), memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, features: Tensor, rng: Random = None) -> tuple[Tensor, Tensor]:
        """Logits (excerpts, steps, columns) and pooled posteriors (excerpts, classes).

        The columns say that each class is sounding and, with `edges`, that each begins and that each ends.
        """
        with backend.reduced_precision(wanted=self.training):
            hidden = self.body(features, rng).float()
        logits = self.dense(hidden)
        if self.attention is None:
            pooled = linear_softmax(logits.sigmoid())
        else:
            pooled = (logits.sigmoid() * self.attention(hidden).softmax(dim=1)).sum(dim=1)
        return torch.cat([logits, self.edges(hidden)], dim=2) if self.edges else logits, pooled

    def initialise(self, rng: np.random.Generator) -> None:
        """Draw every weight from `rng`, since PyTorch's own generator is shared between threads."""
        for name, values in self.named_parameters():
            if values.ndim > 1:
                bound = values[0].numel() ** -0.5
                values.data.copy_(torch.from_numpy(rng.uniform(-bound, bound, values.shape)))
            elif "bias" in name:
                values.data.zero_()
        self.dense.bias.data.fill_(-2)  # most classes are absent most of the time
        if self.edges:
            self.edges.bias.data.fill_(-3)

    def hidden_weights(self) -> list[nn.Parameter]:
        """The matrices and kernels of every layer but the first and the last."""
        return [values for values in self.body.parameters() if values.ndim > 1][1:]

    def weights(self) -> dict[str, np.ndarray]:
        return {name: values.numpy(force=True).copy() for name, values in self.state_dict().items()}

    def set_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        self.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})

    def posteriors(self, features: np.ndarray) -> np.ndarray:
        """Of one stretch of (frames, bands), in float32: (steps, columns). A last step may be partial."""
        padded = np.pad(features, [(0, -len(features) % GRAIN), (0, 0)], "edge")
        with torch.no_grad(), backend.one_thread():
            logits, _ = self.eval()(backend.tensor(padded[None]))
        return logits[0, : -(-len(features) // self.body.stride)].sigmoid().numpy(force=True)
