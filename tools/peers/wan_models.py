"""Wan in diffusers and transformers, with random weights drawn as perflane draws its own."""

import math
from collections.abc import Callable
from typing import Any

import numpy
import torch
from diffusers import AutoencoderKLWan, UniPCMultistepScheduler, WanTransformer3DModel
from transformers import UMT5Config, UMT5EncoderModel

TEXT_ENCODER = {
    "vocab_size": 256384,
    "d_model": 4096,
    "d_kv": 64,
    "d_ff": 10240,
    "num_layers": 24,
    "num_heads": 64,
}
TRANSFORMER = {"num_attention_heads": 12, "ffn_dim": 8960, "num_layers": 30}


def weight_range(name: str, shape: torch.Size) -> tuple[float, float]:
    """The centre and the half width. Zero weights, as Wan's initialiser has, would hide faults."""
    if name.endswith("scale_shift_table"):
        return 0.0, math.sqrt(3 / shape[-1])
    if name.endswith("relative_attention_bias.weight"):
        return 0.0, 1.0
    if name.endswith(("shared.weight", "embed_tokens.weight")):
        return 0.0, math.sqrt(3)
    if name.endswith(".bias"):
        return 0.0, 0.05
    if name.endswith(".gamma") or len(shape) == 1:
        return 1.0, 0.1
    gain = 1 / 8 if name.endswith("SelfAttention.q.weight") else 1.0  # T5 scales no scores.
    return 0.0, gain * math.sqrt(3 / math.prod(shape[1:]))


def randomized(make: Callable[[], Any], device: str) -> Any:
    """An FP32 model whose every weight BF16 holds exactly, so that all precisions share them."""
    with torch.device(device), torch.no_grad():
        model = make().eval().requires_grad_(False)
        for name, weight in model.named_parameters():
            centre, half_width = weight_range(name, weight.shape)
            weight.copy_(weight.uniform_(centre - half_width, centre + half_width).bfloat16())
    return model


def text_encoder(device: str, **sizes: int) -> Any:
    return randomized(lambda: UMT5EncoderModel(UMT5Config(**TEXT_ENCODER | sizes)), device)


def transformer(device: str, **sizes: int) -> Any:
    return randomized(lambda: WanTransformer3DModel(**TRANSFORMER | sizes), device)


def vae(device: str, **sizes: int) -> Any:
    return randomized(lambda: AutoencoderKLWan(**sizes), device)


def in_bf16(model: Any) -> Any:
    """As from_pretrained(torch_dtype=torch.bfloat16), which keeps some modules in FP32."""
    kept = getattr(model, "_keep_in_fp32_modules", None) or []
    for name, weight in model.named_parameters():
        if not any(module in name.split(".") for module in kept):
            weight.data = weight.data.bfloat16()
    return model


def fastvideo_scheduler(shift: float) -> Any:
    """diffusers' UniPC on FastVideo's noise levels, whose highest is shifted twice."""
    scheduler = UniPCMultistepScheduler(
        prediction_type="flow_prediction", use_flow_sigmas=True, flow_shift=shift
    )
    set_timesteps = scheduler.set_timesteps
    highest = shift * 0.999 / (1 + (shift - 1) * 0.999)

    def on_fastvideo_levels(steps: int, device: Any = None) -> None:
        set_timesteps(steps, device, sigmas=highest * (1 - numpy.arange(steps) / steps))

    scheduler.set_timesteps = on_fastvideo_levels
    return scheduler


def decode(model: Any, latent: torch.Tensor) -> torch.Tensor:
    """From the DiT's latent, as WanPipeline does it, to [frames, height, width, 3]."""
    mean, std = (
        torch.tensor(values, device=latent.device).view(1, -1, 1, 1, 1)
        for values in (model.config.latents_mean, model.config.latents_std)
    )
    return model.decode((latent * std + mean).to(model.dtype)).sample[0].permute(1, 2, 3, 0)
