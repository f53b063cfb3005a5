"""DEAR's training loss on I3D in PyTorch: the evidential loss, EUC and the three branches of CED, as published."""

from collections import OrderedDict

import torch
from torch import Tensor, nn

from i3d import make_i3d, unit

CHANNELS = 2048
DEBIAS_WEIGHT = 0.1


def dirichlet(logits: Tensor) -> Tensor:
    return logits.float().clamp(-10, 10).exp() + 1


def evidential_loss(alpha: Tensor, labels: Tensor) -> Tensor:
    return (alpha.sum(1).log() - alpha.gather(1, labels[:, None])[:, 0].log()).mean()


def euc_loss(alpha: Tensor, labels: Tensor, annealing: float) -> Tensor:
    strength = alpha.sum(1)
    top, predicted = (alpha / strength[:, None]).max(1)
    uncertainty = alpha.shape[1] / strength
    if_right = -annealing * top * (1 - uncertainty + 1e-10).log()
    if_wrong = -(1 - annealing) * (1 - top) * (uncertainty + 1e-10).log()
    return torch.where(predicted == labels, if_right, if_wrong).mean()


def hsic(x: Tensor, y: Tensor) -> Tensor:
    first, second = ((-(rows[None] - rows[:, None]).square().sum(2) / (2 * rows.shape[1])).exp() for rows in (x, y))
    centred = first - first.mean(0, keepdim=True) - first.mean(1, keepdim=True) + first.mean()
    return (centred * second).sum() / (len(x) - 1) ** 2


class Dear(nn.Module):
    """Takes N,C,T,H,W clips and their labels to the loss."""

    def __init__(self, classes: int, annealing: float, dropout: float = 0.5) -> None:
        super().__init__()
        self.annealing = annealing
        self.dropout = nn.Dropout(dropout)
        self.network = make_i3d(classes)
        wide = 2 * CHANNELS
        self.f1_conv3d = unit(CHANNELS, wide, (1, 3, 3), (1, 2, 2))
        self.f2_conv3d = unit(CHANNELS, wide, (1, 3, 3), (1, 2, 2))
        self.f3_conv2d = nn.Sequential(
            OrderedDict(conv=nn.Conv2d(CHANNELS, wide, 3, 2, 1, bias=False), bn=nn.BatchNorm2d(wide))
        )
        self.f1_fc, self.f2_fc, self.f3_fc = (nn.Linear(wide, classes) for _ in range(3))
        self.train()

    def forward(self, clips: Tensor, labels: Tensor, frame_order: Tensor) -> Tensor:
        maps = self.network.backbone(clips)
        frames = self.f3_conv2d(maps.transpose(1, 2).flatten(0, 1)).relu()
        heads = [
            (self.network.cls_head.fc_cls, maps.mean((2, 3, 4))),
            (self.f1_fc, self.f1_conv3d(maps).relu().mean((2, 3, 4))),
            (self.f2_fc, self.f2_conv3d(maps[:, :, frame_order]).relu().mean((2, 3, 4))),
            (self.f3_fc, frames.unflatten(0, (len(clips), -1)).mean((1, 3, 4))),
        ]
        main, unbiased, shuffled, static = (dirichlet(layer(self.dropout(feature))) for layer, feature in heads)
        branches = sum(evidential_loss(alpha, labels) for alpha in (unbiased, shuffled, static))
        debiasing = branches - hsic(unbiased, shuffled) - hsic(unbiased, static)
        return evidential_loss(main, labels) + euc_loss(main, labels, self.annealing) + DEBIAS_WEIGHT * debiasing
