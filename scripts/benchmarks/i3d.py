"""I3D-R50 in PyTorch, with the parameter names that evact imports."""

from collections import OrderedDict

import torch
from torch import nn

Triple = tuple[int, int, int]


def unit(inputs: int, outputs: int, kernel: Triple, stride: Triple = (1, 1, 1), groups: int = 1) -> nn.Sequential:
    padding = (kernel[0] // 2, kernel[1] // 2, kernel[2] // 2)
    conv = nn.Conv3d(inputs, outputs, kernel, stride, padding, groups=groups, bias=False)
    nn.init.kaiming_normal_(conv.weight, mode="fan_out")
    return nn.Sequential(OrderedDict(conv=conv, bn=nn.BatchNorm3d(outputs)))


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, time: int, stride: int) -> None:
        super().__init__()
        self.conv1 = unit(inputs, width, (time, 1, 1))
        self.conv2 = unit(width, width, (1, 3, 3), (1, stride, stride))
        self.conv3 = unit(width, 4 * width, (1, 1, 1))
        changes = inputs != 4 * width
        self.downsample = unit(inputs, 4 * width, (1, 1, 1), (1, stride, stride)) if changes else nn.Identity()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.conv3(self.conv2(self.conv1(x).relu()).relu()) + self.downsample(x))


def stage(inputs: int, width: int, kernels: list[int], stride: int) -> nn.Sequential:
    first = Bottleneck(inputs, width, kernels[0], stride)
    return nn.Sequential(first, *(Bottleneck(4 * width, width, time, 1) for time in kernels[1:]))


def make_i3d(classes: int) -> nn.Sequential:
    backbone: OrderedDict[str, nn.Module] = OrderedDict(
        conv1=unit(3, 64, (5, 7, 7), (2, 2, 2)),
        relu=nn.ReLU(),
        maxpool=nn.MaxPool3d((1, 3, 3), (2, 2, 2), (0, 1, 1)),
        layer1=stage(64, 64, [3, 3, 3], 1),
        pool2=nn.MaxPool3d((2, 1, 1)),
        layer2=stage(256, 128, [3, 1, 3, 1], 2),
        layer3=stage(512, 256, [3, 1, 3, 1, 3, 1], 2),
        layer4=stage(1024, 512, [1, 3, 1], 2),
    )
    head: OrderedDict[str, nn.Module] = OrderedDict(
        pool=nn.AdaptiveAvgPool3d(1), flatten=nn.Flatten(), fc_cls=nn.Linear(2048, classes)
    )
    return nn.Sequential(OrderedDict(backbone=nn.Sequential(backbone), cls_head=nn.Sequential(head))).eval()
