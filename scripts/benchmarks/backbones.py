"""SlowFast, TSM and TPN in PyTorch, with the parameter names that evact imports."""

from collections import OrderedDict

import torch
from torch import Tensor, nn

from i3d import Triple, stage, unit

DEPTHS = (3, 4, 6, 3)


def named(**parts: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(parts))


def classifier(channels: int, classes: int) -> nn.Sequential:
    return named(fc_cls=nn.Linear(channels, classes))


def bare(inputs: int, outputs: int, time: int, stride: int = 1, groups: int = 1) -> nn.Sequential:
    conv = nn.Conv3d(inputs, outputs, (time, 1, 1), (stride, 1, 1), (time // 2, 0, 0), groups=groups, bias=False)
    return named(conv=conv)


class Pathway(nn.ModuleDict):
    """A ResNet-50 whose stages each take `joined` times more channels than the one before gives."""

    def __init__(self, width: int, stem: Triple, times: list[int], joined: float = 1) -> None:
        super().__init__({"conv1": unit(3, width, stem, (1, 2, 2))})
        inputs = width
        for i, (depth, time) in enumerate(zip(DEPTHS, times, strict=True)):
            self[f"layer{i + 1}"] = stage(int(inputs * joined), width << i, [time] * depth, 2 if i > 0 else 1)
            inputs = 4 * width << i

    def stem(self, x: Tensor) -> Tensor:
        return nn.functional.max_pool3d(self["conv1"](x).relu(), (1, 3, 3), (1, 2, 2), (0, 1, 1))


class SlowFast(nn.Module):
    LATERALS = ("conv1_lateral", "layer1_lateral", "layer2_lateral", "layer3_lateral")

    def __init__(self, classes: int) -> None:
        super().__init__()
        slow = Pathway(64, (1, 7, 7), [1, 1, 3, 3], joined=1.25)
        for name, channels in zip(self.LATERALS, (8, 32, 64, 128), strict=True):
            slow[name] = bare(channels, 2 * channels, 7, stride=4)
        self.backbone = nn.ModuleDict({"slow_path": slow, "fast_path": Pathway(8, (5, 7, 7), [3, 3, 3, 3])})
        self.cls_head = classifier(2304, classes)

    def forward(self, clips: Tensor) -> Tensor:
        slow_path, fast_path = self.backbone.values()
        assert isinstance(slow_path, Pathway) and isinstance(fast_path, Pathway)
        slow, fast = slow_path.stem(clips[:, :, ::4]), fast_path.stem(clips)
        for i, lateral in enumerate(self.LATERALS):
            slow = slow_path[f"layer{i + 1}"](torch.cat([slow, slow_path[lateral](fast)], 1))
            fast = fast_path[f"layer{i + 1}"](fast)
        return self.cls_head(torch.cat([fast.mean((2, 3, 4)), slow.mean((2, 3, 4))], 1))


class Shifted(nn.Module):
    """A 2D layer after TSM's shift, on the frames of clips of eight."""

    def __init__(self, net: nn.Module) -> None:
        super().__init__()
        self.net = net

    def forward(self, x: Tensor) -> Tensor:
        steps = x.permute(0, 2, 3, 1).unflatten(0, (-1, 8))  # which keeps it channels-last
        moved = x.shape[1] // 8
        later = nn.functional.pad(steps[:, 1:, ..., :moved], (0, 0, 0, 0, 0, 0, 0, 1))
        earlier = nn.functional.pad(steps[:, :-1, ..., moved : 2 * moved], (0, 0, 0, 0, 0, 0, 1, 0))
        return self.net(torch.cat([later, earlier, steps[..., 2 * moved :]], -1).flatten(0, 1).permute(0, 3, 1, 2))


class Tsm(nn.Module):
    """Its layers are 2D, for which the peers have their best kernels."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.backbone = Pathway(64, (1, 7, 7), [1, 1, 1, 1])
        for name, part in list(self.backbone.named_modules()):
            conv = getattr(part, "conv", None)
            if not isinstance(conv, nn.Conv3d):
                continue
            side, stride = conv.kernel_size[1], conv.stride[1]
            flat = nn.Conv2d(conv.in_channels, conv.out_channels, side, stride, side // 2, bias=False)
            flat.weight.data = conv.weight.data.squeeze(2)
            part.conv = Shifted(flat) if name.endswith(".conv1") else flat
            part.bn = nn.BatchNorm2d(conv.out_channels)
        self.cls_head = classifier(2048, classes)

    def forward(self, clips: Tensor) -> Tensor:
        stem, *stages = self.backbone.values()
        x = nn.functional.max_pool2d(stem(clips.transpose(1, 2).flatten(0, 1)).relu(), 3, 2, 1)
        for each in stages:
            x = each(x)
        return self.cls_head(x.unflatten(0, (-1, 8)).mean((1, 3, 4)))


class LevelFusion(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.downsamples = nn.ModuleList(named(conv=unit(1024, 1024, (1, 1, 1), groups=32)) for _ in range(2))
        self.fusion_conv = unit(2048, 2048, (1, 1, 1))

    def forward(self, *levels: Tensor) -> Tensor:
        parts = [layer(level).relu() for layer, level in zip(self.downsamples, levels, strict=True)]
        return self.fusion_conv(torch.cat(parts, 1)).relu()


class Pyramid(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        halving = nn.Sequential(nn.Sequential(unit(1024, 2048, (1, 3, 3), (1, 2, 2))))
        self.spatial_modulation = named(spatial_modulation=halving, relu=nn.ReLU())
        self.temporal_modulation_ops = nn.ModuleList(
            named(conv=bare(2048, 1024, 3, groups=32), pool=nn.MaxPool3d((8, 1, 1))) for _ in range(2)
        )
        self.downsample_ops = nn.Sequential(named(conv=bare(1024, 1024, 3)))
        self.level_fusion_1, self.level_fusion_2 = LevelFusion(), LevelFusion()
        self.pyramid_fusion = unit(4096, 2048, (1, 1, 1))

    def forward(self, third: Tensor, fourth: Tensor) -> Tensor:
        upper = self.temporal_modulation_ops[1](fourth)
        both = self.temporal_modulation_ops[0](self.spatial_modulation(third)) + upper
        flows = [self.level_fusion_1(both, upper), self.level_fusion_2(both, upper + self.downsample_ops(both))]
        return self.pyramid_fusion(torch.cat(flows, 1)).relu()


class Tpn(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.backbone = Pathway(64, (1, 7, 7), [1, 1, 3, 3])
        self.neck = Pyramid()
        self.cls_head = classifier(2048, classes)

    def forward(self, clips: Tensor) -> Tensor:
        third = self.backbone["layer3"](self.backbone["layer2"](self.backbone["layer1"](self.backbone.stem(clips))))
        return self.cls_head(self.neck(third, self.backbone["layer4"](third)).mean((2, 3, 4)))
