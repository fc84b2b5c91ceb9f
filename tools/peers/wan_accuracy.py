#!/usr/bin/env python3
"""Compares a full-size DiT pass and decode with diffusers in FP32, on the same weights.

Exits 1 if perflane's error is over 1.5 times that of diffusers' own BF16.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy
import torch
import wan_models
import worker
from safetensors.torch import save_file

TARGET_FACTOR = 1.5
LATENT_SHAPE = (1, 16, 12, 60, 104)
TIMESTEP = 874


def relative_error(values: torch.Tensor, reference: torch.Tensor) -> float:
    return float(
        (values.double().view_as(reference) - reference).norm() / reference.double().norm()
    )


def errors(build: Path, folder: Path) -> dict[str, tuple[float, float]]:
    """For each output: perflane's error, and that of diffusers in BF16."""
    torch.manual_seed(0)
    torch.backends.cudnn.allow_tf32 = False
    dit, vae = wan_models.transformer("cuda"), wan_models.vae("cuda")
    latent = torch.randn(LATENT_SHAPE, device="cuda")
    text = torch.randn(1, 512, 4096, device="cuda").bfloat16().float()
    text[:, 60:] = 0
    timestep = torch.tensor([TIMESTEP], dtype=torch.int32, device="cuda")

    def outputs(dtype: torch.dtype) -> dict[str, torch.Tensor]:
        velocity = dit(latent.to(dtype), timestep, text.to(dtype)).sample
        return {"velocity": velocity, "video": wan_models.decode(vae, latent).contiguous()}

    exact = outputs(torch.float32)
    wan_models.in_bf16(dit).save_pretrained(folder / "transformer", max_shard_size="1GB")
    wan_models.in_bf16(vae).save_pretrained(folder / "vae")
    theirs = outputs(torch.bfloat16)

    save_file({"latent": latent[0], "text": text[0], "timestep": timestep}, folder / "inputs")
    program = build / "tools" / "peers" / "wan-stages"
    subprocess.run([program, folder, folder / "inputs", folder], check=True)
    ours = {
        name: torch.from_numpy(numpy.fromfile(folder / name, numpy.float32)).cuda()
        for name in exact
    }
    return {
        name: (relative_error(ours[name], reference), relative_error(theirs[name], reference))
        for name, reference in exact.items()
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    worker.add_build_option(parser)
    with tempfile.TemporaryDirectory() as folder:
        found = errors(parser.parse_args().build, Path(folder))
    print(torch.cuda.get_device_name())
    print(f"{'output':<10}{'perflane':>10}{'diffusers':>11}{'factor':>8}")
    for name, (ours, theirs) in found.items():
        print(f"{name:<10}{ours:>10.5f}{theirs:>11.5f}{ours / theirs:>8.2f}")
    return 0 if all(ours <= TARGET_FACTOR * theirs for ours, theirs in found.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
