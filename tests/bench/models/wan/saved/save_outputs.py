#!/usr/bin/env python3
"""Saves a tiny Wan as a diffusers folder, and what diffusers and transformers compute with it.

Run it with PYTHONPATH=tools/peers, in a Python with torch, diffusers and transformers. It needs no
GPU. The files here came from torch 2.11, diffusers 0.40 and transformers 5.17.
"""

import shutil
from pathlib import Path

import torch
import wan_models
from diffusers import WanPipeline
from safetensors.torch import save_file

HERE = Path(__file__).resolve().parent
TEXT_ROWS = 112
PROMPT_TOKENS, NEGATIVE_TOKENS = 100, 7  # 100 reaches the last bucket of positions.
SHIFT, STEPS, GUIDANCE = 7.0, 4, 3.0
LATENT_SHAPE = (1, 16, 3, 4, 6)


def save_models():
    """Each part has another type on disk, and two are sharded."""
    torch.manual_seed(0)
    encoder = wan_models.text_encoder(
        "cpu", vocab_size=50, d_model=24, d_kv=10, d_ff=36, num_layers=2, num_heads=3
    )
    dit = wan_models.transformer(
        "cpu",
        num_attention_heads=2,
        attention_head_dim=20,
        ffn_dim=56,
        num_layers=2,
        text_dim=24,
        freq_dim=16,
    )
    vae = wan_models.vae("cpu", base_dim=3)
    vae.encoder = vae.quant_conv = None  # Decoding does not need them.

    folder = HERE / "model"
    shutil.rmtree(folder, ignore_errors=True)
    encoder.save_pretrained(folder / "text_encoder", max_shard_size="40KB")
    wan_models.in_bf16(dit).save_pretrained(folder / "transformer", max_shard_size="100KB")
    vae.half().save_pretrained(folder / "vae")
    return encoder, dit.float(), vae.float()


def encode(encoder, ids):
    """As WanPipeline: padded and masked, and the padding then replaced by zeros."""
    padded = torch.nn.functional.pad(ids, (0, TEXT_ROWS - len(ids)))[None]
    mask = (torch.arange(TEXT_ROWS) < len(ids))[None]
    return encoder(padded, mask.long()).last_hidden_state * mask[..., None]


def schedule(start, velocities):
    """The scheduler alone, fed made-up velocities."""
    scheduler = wan_models.fastvideo_scheduler(3.0)
    scheduler.set_timesteps(len(velocities))
    latents = [start]
    for timestep, velocity in zip(scheduler.timesteps, velocities, strict=True):
        latents.append(scheduler.step(velocity, timestep, latents[-1]).prev_sample)
    return torch.cat(latents[1:])


@torch.no_grad()
def main():
    encoder, dit, vae = save_models()
    prompt, negative = torch.randint(50, (PROMPT_TOKENS,)), torch.randint(50, (NEGATIVE_TOKENS,))
    texts = torch.cat([encode(encoder, prompt), encode(encoder, negative)])
    noise = torch.randn(LATENT_SHAPE)
    start, velocities = torch.randn(1, 8), torch.randn(7, 1, 8)

    pipeline = WanPipeline(
        tokenizer=None,
        text_encoder=None,
        transformer=dit,
        vae=vae,
        scheduler=wan_models.fastvideo_scheduler(SHIFT),
    )

    def generate(output_type):
        return pipeline(
            prompt_embeds=texts[:1],
            negative_prompt_embeds=texts[1:],
            latents=noise,
            height=32,
            width=48,
            num_frames=9,
            num_inference_steps=STEPS,
            guidance_scale=GUIDANCE,
            output_type=output_type,
        ).frames[0]

    saved = {
        "prompt": prompt.int(),
        "negative_prompt": negative.int(),
        "texts": texts,
        "noise": noise[0],
        "velocity_at_874": dit(noise, torch.tensor([874]), texts[:1]).sample[0],
        "schedule_start": start[0],
        "schedule_velocities": velocities[:, 0],
        "schedule_latents": schedule(start, velocities),
        "latent": generate("latent"),
        "video": 2 * generate("pt").permute(0, 2, 3, 1) - 1,  # The pipeline maps it to [0, 1].
    }
    save_file(
        {name: x.contiguous().clone() for name, x in saved.items()}, HERE / "outputs.safetensors"
    )


if __name__ == "__main__":
    main()
