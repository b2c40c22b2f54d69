"""Small networks with ops and shapes that the usual benchmarks do not cover."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def create_stage(inputs: int, outputs: int) -> nn.Module:
    first, second = (nn.Conv2d(channels, outputs, 3, padding=1) for channels in (inputs, outputs))
    return nn.Sequential(first, nn.BatchNorm2d(outputs), nn.LeakyReLU(0.1), second, nn.ReLU())


class Unet(nn.Module):
    """Pools, a transposed convolution, bilinear upsampling, concatenations and a softmax for each pixel."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(create_stage(*pair) for pair in ((3, 16), (16, 32), (32, 64), (64, 32), (48, 16)))
        self.up, self.classes = nn.ConvTranspose2d(64, 32, 2, 2), nn.Conv2d(16, 4, 1)

    def forward(self, image: Tensor) -> Tensor:
        full = self.stages[0](image)
        half = self.stages[1](functional.max_pool2d(full, 2))
        quarter = self.stages[2](functional.max_pool2d(half, 2))
        half = self.stages[3](torch.cat([self.up(quarter), half], 1))
        upsampled = functional.interpolate(half, scale_factor=2.0, mode="bilinear")
        return self.classes(self.stages[4](torch.cat([upsampled, full], 1))).softmax(1)


def apply_rms_norm(x: Tensor, weights: Tensor) -> Tensor:
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-5) * weights


class Block(nn.Module):
    """Attention and a gated feed-forward layer, each after an RMS norm."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.norms = heads, nn.ParameterList(torch.rand(width) for _ in range(2))
        self.qkv, self.mix = nn.Linear(width, 3 * width, bias=False), nn.Linear(width, width, bias=False)
        self.gate, self.up = nn.Linear(width, 3 * width), nn.Linear(width, 3 * width)
        self.down = nn.Linear(3 * width, width)

    def forward(self, x: Tensor, mask: Tensor | float) -> Tensor:
        batch, tokens, width = x.shape
        parts = self.qkv(apply_rms_norm(x, self.norms[0])).split(width, -1)
        q, k, v = (part.reshape(batch, tokens, self.heads, -1).transpose(1, 2) for part in parts)
        attended = (q @ k.transpose(2, 3) * 0.125 + mask).softmax(-1) @ v
        x = x + self.mix(attended.transpose(1, 2).reshape(x.shape))
        y = apply_rms_norm(x, self.norms[1])
        return x + self.down(functional.silu(self.gate(y)) * self.up(y))


class Decoder(nn.Module):
    def __init__(self, tokens: int) -> None:
        super().__init__()
        self.blocks, self.logits = nn.ModuleList(Block(512, 8) for _ in range(4)), nn.Linear(512, 8000)
        self.register_buffer("mask", torch.full((tokens, tokens), -1e9).triu(1))

    def forward(self, x: Tensor) -> Tensor:
        for block in self.blocks:
            x = block(x, self.mask)
        return self.logits(x)


class AudioEncoder(nn.Module):
    """One-dimensional convolutions, then attention over a long sequence."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv1d(80, 256, 3, 1, 1), nn.GELU(), nn.Conv1d(256, 256, 3, 2, 1), nn.GELU())
        self.blocks = nn.ModuleList(Block(256, 4) for _ in range(2))

    def forward(self, spectrum: Tensor) -> Tensor:
        x = self.stem(spectrum).transpose(1, 2)
        for block in self.blocks:
            x = block(x, 0.0)
        return x
