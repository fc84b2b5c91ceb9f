#!/usr/bin/env python3
"""Compares a pass of each diffusion model, and its decoder, with diffusers in FP32.

Both have the same random weights at full size. Cosmos gets a video of a quarter of the frames,
whose FP32 pass fits.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cosmos_models
import harness
import sdxl_models
import stage_outputs
import torch
import wan_models
from harness import Row
from safetensors.torch import save_file

Tensors = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Case:
    networks: dict[str, Any]  # by their folders
    inputs: Tensors  # as diffusion-stages takes them
    outputs: Callable[[], Tensors]  # in the networks' type at the time


def rounded_noise(*shape: int, device: str) -> torch.Tensor:
    return torch.randn(shape, device=device).bfloat16().float()


def wan(device: str, tiny: bool, _folder: Path) -> Case:
    sizes = {"num_attention_heads": 1, "ffn_dim": 64, "num_layers": 2} if tiny else {}
    dit = wan_models.transformer(device, **sizes)
    vae = wan_models.vae(device, **({"base_dim": 4} if tiny else {}))
    latent = torch.randn((1, 16, 2, 4, 6) if tiny else (1, 16, 12, 60, 104), device=device)
    text = rounded_noise(1, 512, 4096, device=device)
    padding_rows = torch.tensor([452], dtype=torch.int32)
    text[:, -padding_rows.item() :] = 0
    time = torch.tensor([874], dtype=torch.int32, device=device)

    def outputs() -> Tensors:
        velocity = dit(latent.to(vae.dtype), time, text.to(vae.dtype)).sample
        return {"velocity": velocity, "video": wan_models.decode(vae, latent)}

    inputs = {"latent": latent[0], "text": text[0], "time": time, "padding_rows": padding_rows}
    return Case({"transformer": dit, "vae": vae}, inputs, outputs)


def cosmos(device: str, tiny: bool, _folder: Path) -> Case:
    dit = cosmos_models.transformer(device, tiny)
    latent = torch.randn((1, 16, 2, 4, 6) if tiny else (1, 16, 5, 88, 160), device=device)
    text = rounded_noise(1, 512, dit.config.crossattn_proj_in_channels, device=device)
    sigma = torch.tensor([0.6789], device=device)
    return Case(
        {"transformer": dit},
        {"latent": latent[0], "text": text[0], "time": sigma},
        lambda: {"velocity": cosmos_models.velocity(dit, latent, sigma, text)},
    )


def sdxl(device: str, tiny: bool, folder: Path) -> Case:
    unet, vae = sdxl_models.unet(device, tiny), sdxl_models.vae(device, tiny)
    first, second = sdxl_models.clip_configs(tiny)
    first.save_pretrained(folder / "text_encoder")
    second.save_pretrained(folder / "text_encoder_2")
    sdxl_models.scheduler().save_pretrained(folder / "scheduler")
    latent = torch.randn((1, 4, 8, 12) if tiny else (1, 4, 128, 128), device=device)
    text = rounded_noise(1, sdxl_models.POSITIONS, unet.config.cross_attention_dim, device=device)
    pooled = rounded_noise(1, second.projection_dim, device=device)
    sizes = torch.tensor([[1024.0, 1024, 0, 0, 1024, 1024]], device=device)
    time = torch.tensor([631.0], device=device)

    def outputs() -> Tensors:
        added = {"text_embeds": pooled.to(unet.dtype), "time_ids": sizes}
        noise = unet(latent.to(unet.dtype), time, text.to(unet.dtype), added_cond_kwargs=added)
        return {"noise": noise.sample.permute(0, 2, 3, 1), "image": sdxl_models.decode(vae, latent)}

    conditions = torch.cat([pooled, unet.add_time_proj(sizes[0]).view(1, -1)], dim=1)
    inputs = {"latent": latent[0].permute(1, 2, 0), "text": text, "conditions": conditions}
    return Case({"unet": unet, "vae": vae}, inputs | {"time": time}, outputs)


CASES = {"wan": wan, "cosmos": cosmos, "sdxl": sdxl}


def errors(model: str, args: argparse.Namespace, folder: Path) -> Iterator[Row]:
    """For each output: perflane's error, and that of diffusers in BF16."""
    torch.manual_seed(0)
    device = "cpu" if args.tiny else "cuda"
    case = CASES[model](device, args.tiny, folder)
    exact = case.outputs()
    for name, network in case.networks.items():
        wan_models.in_bf16(network).save_pretrained(folder / name, max_shard_size="1GB")
    theirs = case.outputs()

    save_file({name: x.contiguous() for name, x in case.inputs.items()}, folder / "inputs")
    stage_outputs.save(args, "diffusion-stages", model, folder, folder / "inputs", folder)
    for name, reference in exact.items():
        sides = {"perflane": stage_outputs.read(folder / name).to(device), "peer": theirs[name]}
        error = stage_outputs.relative_error
        yield Row(f"{model}-{name}", {side: [error(x, reference)] for side, x in sides.items()})


def measure(args: argparse.Namespace) -> Iterator[Row]:
    torch.backends.cudnn.allow_tf32 = False
    for model in args.only or CASES:
        with tempfile.TemporaryDirectory() as folder:
            yield from errors(model, args, Path(folder))
        torch.cuda.empty_cache()


if __name__ == "__main__":
    parser = harness.parser_for(__doc__, has_tiny=True)
    parser.add_argument("--only", choices=CASES, action="append", help="default: every model")
    harness.run(parser, measure)
