"""DINOv2-small's encoder in PyTorch, for frames of one size, with all that can be folded already folded."""

import torch
from torch import nn

WIDTH, HEADS, LAYERS, PATCH = 384, 6, 12, 14


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.join = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        query, key, value = self.project(x).reshape(*x.shape[:2], 3, HEADS, WIDTH // HEADS).permute(2, 0, 3, 1, 4)
        x = x + self.join(nn.functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class WindowEncoder(nn.Module):
    """The default model's passes over a window's frames and their differences. Its pooling and head are left out."""

    def __init__(self, height: int, width: int) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, WIDTH, PATCH, PATCH)
        self.positions = nn.Parameter(torch.randn(1 + height * width // PATCH**2, WIDTH))
        self.blocks = nn.Sequential(*(Block() for _ in range(LAYERS)), nn.LayerNorm(WIDTH))

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        frames = clips.transpose(1, 2)
        patches = self.patches(torch.cat([frames, frames[:, 1:] - frames[:, :-1]], 1).flatten(0, 1))
        patches = patches.flatten(2).transpose(1, 2)
        return self.blocks(nn.functional.pad(patches, (0, 0, 1, 0)) + self.positions)
