"""Cosmos-Predict2.5-2B's transformer in diffusers, with random weights, or a toy of its kind."""

from types import SimpleNamespace
from typing import Any

import torch
from diffusers import CosmosTransformer3DModel
from diffusers.models.transformers import transformer_cosmos
from wan_models import randomized

# diffusers needs torchvision only to shrink the padding mask.
transformer_cosmos.transforms = SimpleNamespace(
    InterpolationMode=SimpleNamespace(NEAREST="nearest"),
    functional=SimpleNamespace(
        resize=lambda x, size, interpolation: torch.nn.functional.interpolate(
            x, size, mode=interpolation
        )
    ),
)

TINY = {
    "num_attention_heads": 2,
    "attention_head_dim": 14,
    "num_layers": 2,
    "text_embed_dim": 12,
    "adaln_lora_dim": 6,
    "crossattn_proj_in_channels": 48,
    "encoder_hidden_states_channels": 12,
}
FULL = {
    "num_attention_heads": 16,
    "attention_head_dim": 128,
    "num_layers": 28,
    "text_embed_dim": 1024,
    "adaln_lora_dim": 256,
    "crossattn_proj_in_channels": 100_352,
    "encoder_hidden_states_channels": 1024,
}


def transformer(device: str, tiny: bool) -> Any:
    return randomized(
        lambda: CosmosTransformer3DModel(
            in_channels=17,
            rope_scale=(1.0, 3.0, 3.0),
            extra_pos_embed_type=None,
            use_crossattn_projection=True,
            **(TINY if tiny else FULL),
        ),
        device,
    )


def velocity(model: Any, latent: torch.Tensor, sigma: torch.Tensor, text: torch.Tensor) -> Any:
    """One pass from text alone, as diffusers' pipeline makes it."""
    latent = latent.to(model.dtype)
    return model(
        hidden_states=latent,
        timestep=sigma,
        encoder_hidden_states=text.to(model.dtype),
        condition_mask=torch.zeros_like(latent[:, :1]),
        padding_mask=torch.zeros_like(latent[:, :1, 0]),
    ).sample
