"""One training step of the paper's CRNN (24 clips of 10 s), beside a plain float32 PyTorch loop. One core."""

import copy
import time

import numpy as np
import torch
from common import cores, print_table, seconds
from torch import nn
from torch.nn import functional

from sedlab.crnn import BANDS, backend
from sedlab.crnn.batches import Batches, Clip, Pool
from sedlab.systems import crnn
from sedlab.systems.parts.crnn_engine import new_learner

CLASSES, FRAMES = 10, 864


class Gate(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(64, 64)

    def forward(self, maps):
        return self.linear(maps.permute(0, 2, 3, 1)).permute(0, 3, 1, 2) * maps.sigmoid()


class Plain(nn.Module):
    """The same network from PyTorch's own layers, in their default layout."""

    def __init__(self):
        super().__init__()
        blocks = [
            (
                nn.Conv2d(inputs, 64, 3, padding=1),
                nn.BatchNorm2d(64),
                Gate(),
                nn.Dropout(),
                nn.AvgPool2d((2, 4)),
            )
            for inputs in (1, 64, 64)
        ]
        self.blocks = nn.Sequential(*(layer for block in blocks for layer in block))
        self.recurrence = nn.GRU(64, 64, batch_first=True, bidirectional=True)
        self.dense = nn.Sequential(nn.Dropout(), nn.Linear(128, CLASSES), nn.Sigmoid())

    def forward(self, features):
        posteriors = self.dense(self.recurrence(self.blocks(features[:, None]).squeeze(3).mT)[0])
        return posteriors, posteriors.square().sum(1) / posteriors.sum(1)


def plain_step(batch):
    student = Plain()
    teacher = copy.deepcopy(student).requires_grad_(False)
    optimiser = torch.optim.Adam(student.parameters())
    active, tags = torch.from_numpy(batch.active[:, ::8]), torch.from_numpy(batch.tags)

    def step():
        targets, outputs = teacher(torch.from_numpy(batch.teacher)), student(torch.from_numpy(batch.student))
        loss = sum(map(functional.mse_loss, outputs, targets))
        loss += functional.binary_cross_entropy(outputs[0][:6], active)
        loss += functional.binary_cross_entropy(outputs[1][6:12], tags)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        for average, latest in zip(teacher.parameters(), student.parameters(), strict=True):
            average.lerp_(latest.detach(), 0.001)

    return step


def noise_batches():
    rng = np.random.default_rng(0)
    pools = [
        Pool(
            [Clip(rng.standard_normal((FRAMES, BANDS), np.float32), rng.random((rows, CLASSES)) < 0.2)], count
        )
        for rows, count in [(FRAMES, 6), (1, 6), (1, 12)]
    ]
    return Batches(*pools, classes=CLASSES, frames=FRAMES, augment=False)


def main():
    batches = noise_batches()
    learner = new_learner(crnn.SYSTEM.settings("paper"), batches, steps=100, seed=[0])
    steps = [plain_step(batches.draw(learner.rng)), lambda: learner.learn(batches.draw(learner.rng))]
    with cores(1), backend.one_thread():
        plain, ours = (seconds(step, repeats=3, clock=time.process_time) for step in steps)
    row = ["A paper-size CRNN step", f"{ours:.2f} s", f"{plain:.2f} s", f"{plain / ours:.1f}x"]
    print_table(["CPU time", "sedlab", "Plain float32 loop", "Ratio"], [row])


if __name__ == "__main__":
    main()
