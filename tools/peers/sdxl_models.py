"""SDXL base 1.0 in diffusers and transformers, with random weights, or a toy of its kind."""

from typing import Any

from diffusers import AutoencoderKL, EulerDiscreteScheduler, UNet2DConditionModel
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTextModelWithProjection
from wan_models import randomized

POSITIONS = 77
SIZE_CONDITIONS = 6


def clip_configs(tiny: bool) -> list[Any]:
    sizes = [(16, 2, 2), (32, 2, 2)] if tiny else [(768, 12, 12), (1280, 32, 20)]
    return [
        CLIPTextConfig(
            hidden_size=width,
            intermediate_size=4 * width,
            projection_dim=width,
            num_hidden_layers=layers,
            num_attention_heads=heads,
            hidden_act=activation,
        )
        for (width, layers, heads), activation in zip(sizes, ("quick_gelu", "gelu"), strict=True)
    ]


def text_encoders(device: str, tiny: bool) -> list[Any]:
    first, second = clip_configs(tiny)
    return [
        randomized(lambda: CLIPTextModel(first), device),
        randomized(lambda: CLIPTextModelWithProjection(second), device),
    ]


def unet(device: str, tiny: bool) -> Any:
    first, second = clip_configs(tiny)
    size_width = 8 if tiny else 256
    return randomized(
        lambda: UNet2DConditionModel(
            block_out_channels=(32, 64, 64) if tiny else (320, 640, 1280),
            down_block_types=("DownBlock2D", "CrossAttnDownBlock2D", "CrossAttnDownBlock2D"),
            up_block_types=("CrossAttnUpBlock2D", "CrossAttnUpBlock2D", "UpBlock2D"),
            transformer_layers_per_block=(1, 1, 1) if tiny else (1, 2, 10),
            attention_head_dim=(1, 2, 2) if tiny else (5, 10, 20),
            cross_attention_dim=first.hidden_size + second.hidden_size,
            use_linear_projection=True,
            addition_embed_type="text_time",
            addition_time_embed_dim=size_width,
            projection_class_embeddings_input_dim=second.projection_dim
            + SIZE_CONDITIONS * size_width,
        ),
        device,
    )


def vae(device: str, tiny: bool) -> Any:
    widths = (32, 32) if tiny else (128, 256, 512, 512)
    return randomized(
        lambda: AutoencoderKL(
            block_out_channels=widths,
            down_block_types=("DownEncoderBlock2D",) * len(widths),
            up_block_types=("UpDecoderBlock2D",) * len(widths),
            layers_per_block=2,
            scaling_factor=0.13025,
        ),
        device,
    )


def scheduler() -> Any:
    """With the times of ComfyUI's "normal", as perflane has them."""
    return EulerDiscreteScheduler(
        beta_start=0.00085,
        beta_end=0.012,
        beta_schedule="scaled_linear",
        timestep_spacing="linspace",
    )


def decode(model: Any, latents: Any) -> Any:
    """To [images, height, width, 3], in [-1, 1]."""
    images = model.decode((latents / model.config.scaling_factor).to(model.dtype)).sample
    return images.clamp(-1, 1).permute(0, 2, 3, 1)
