#!/usr/bin/env python3
"""Download SmolLM2, and write model.mlir and tokenizer.json: export.py OUTPUT_DIRECTORY

Needs `pip install torch torch-mlir safetensors huggingface_hub`.
"""

import argparse
import json
import shutil
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional
from torch_mlir import fx

MODEL_NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
CACHE_LENGTH = 512


class DecodeStep(torch.nn.Module):
    """(token, position, *caches) -> (logits, *caches), with a key cache and a value cache for each layer.

    The weights stay in bf16, and the arithmetic is in f32.
    """

    def __init__(self) -> None:
        super().__init__()
        config = json.loads(Path(hf_hub_download(MODEL_NAME, "config.json")).read_text())
        self.layer_count, self.epsilon = config["num_hidden_layers"], config["rms_norm_eps"]
        self.head_size = config["hidden_size"] // config["num_attention_heads"]
        self.cache_shape = (config["num_key_value_heads"], CACHE_LENGTH, self.head_size)
        for name, weight in load_file(hf_hub_download(MODEL_NAME, "model.safetensors")).items():
            self.register_buffer(name.replace(".", "_"), weight)
        self.register_buffer("positions", torch.arange(CACHE_LENGTH))
        frequencies = config["rope_theta"] ** -(torch.arange(0, self.head_size, 2) / self.head_size)
        angles = torch.outer(self.positions, frequencies)
        self.register_buffer("cos", torch.cat([angles.cos(), angles.cos()], 1))
        self.register_buffer("sin", torch.cat([-angles.sin(), angles.sin()], 1))

    def get_weight(self, name: str) -> Tensor:
        return self.get_buffer(f"model_{name}_weight")

    def apply_linear(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self.get_weight(name).float())

    def apply_norm(self, name: str, x: Tensor) -> Tensor:
        return x * torch.rsqrt((x * x).mean(-1, keepdim=True) + self.epsilon) * self.get_weight(name).float()

    def forward(self, token: Tensor, position: Tensor, *caches: Tensor) -> tuple[Tensor, ...]:
        cos, sin = functional.embedding(position, self.cos), functional.embedding(position, self.sin)
        is_current = (self.positions == position).reshape(1, CACHE_LENGTH, 1)
        mask = torch.where(self.positions <= position, 0.0, -1e4)

        def apply_rope(x: Tensor) -> Tensor:
            half = self.head_size // 2
            return x * cos + torch.cat([x[..., half:], x[..., :half]], -1) * sin

        hidden, new_caches = functional.embedding(token, self.get_weight("embed_tokens")).float(), []
        for index in range(self.layer_count):
            layer = f"layers_{index}"
            x = self.apply_norm(f"{layer}_input_layernorm", hidden)
            query, key, value = (
                self.apply_linear(f"{layer}_self_attn_{name}_proj", x).reshape(self.cache_shape[0], -1, self.head_size)
                for name in "qkv"
            )
            # torch-mlir does not export index_copy. This form also writes only one row.
            keys = torch.where(is_current, apply_rope(key), caches[2 * index])
            values = torch.where(is_current, value, caches[2 * index + 1])
            new_caches += [keys, values]
            scores = torch.softmax(apply_rope(query) @ keys.transpose(1, 2) * self.head_size**-0.5 + mask, -1)
            hidden = hidden + self.apply_linear(f"{layer}_self_attn_o_proj", (scores @ values).reshape(1, -1))
            x = self.apply_norm(f"{layer}_post_attention_layernorm", hidden)
            gate, up = (self.apply_linear(f"{layer}_mlp_{name}_proj", x) for name in ("gate", "up"))
            hidden = hidden + self.apply_linear(f"{layer}_mlp_down_proj", functional.silu(gate) * up)
        return self.apply_linear("embed_tokens", self.apply_norm("norm", hidden)), *new_caches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    output_directory = parser.parse_args().output_directory
    output_directory.mkdir(parents=True, exist_ok=True)
    step = DecodeStep().eval()
    caches = [torch.zeros(step.cache_shape) for _ in range(2 * step.layer_count)]
    module = fx.export_and_import(step, torch.tensor([0]), torch.tensor([0]), *caches, output_type="tosa")
    (output_directory / "model.mlir").write_text(str(module))
    shutil.copyfile(hf_hub_download(MODEL_NAME, "tokenizer.json"), output_directory / "tokenizer.json")


if __name__ == "__main__":
    main()
