#!/usr/bin/env python3
"""Times SDXL end to end, and a pass of Cosmos, in perflane and then in tuned diffusers."""

import argparse
import time
from collections.abc import Callable, Iterator
from typing import Any

import cosmos_models
import harness
import sdxl_models
import torch
import wan_models
import worker
from harness import Row

STEPS, GUIDANCE, SIDE = 20, 8.0, 1024  # As in configs/sdxl/sdxl-base.json.
COSMOS_PASSES = 4  # Two steps with guidance.


def times_s(work: Callable[[], torch.Tensor], samples: int) -> list[float]:
    """After one run that compiles and tunes."""
    times = []
    for _ in range(1 + samples):
        start = time.perf_counter()
        if not work().isfinite().all():  # This also waits for the GPU.
            raise SystemExit("diffusers' output is not finite, so its time means nothing")
        times.append(time.perf_counter() - start)
    return times[1:]


def as_graph(work: Callable[[], Any]) -> Callable[[], Any]:
    """`work` must read its inputs from the same tensors every time."""
    for _ in range(3):
        work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = work()

    def replay() -> Any:
        graph.replay()
        return result

    return replay


def sdxl_in_diffusers(batch: int, tiny: bool) -> list[float]:
    """The UNet is in FP16 with compiled blocks, fused q, k and v, channels last and a CUDA graph.

    The decoder is in BF16, since it overflows FP16.
    """
    device, dtype = ("cpu", torch.float32) if tiny else ("cuda", torch.float16)
    encoders = [encoder.to(dtype) for encoder in sdxl_models.text_encoders(device, tiny)]
    unet = sdxl_models.unet(device, tiny).to(dtype, memory_format=torch.channels_last)
    vae = wan_models.in_bf16(sdxl_models.vae(device, tiny)).to(memory_format=torch.channels_last)
    unet.fuse_qkv_projections()
    scheduler = sdxl_models.scheduler()

    def zeros(*shape: int) -> torch.Tensor:
        return torch.zeros(shape, device=device, dtype=dtype)

    side = 8 if tiny else SIDE // 8
    ids = torch.randint(encoders[0].config.vocab_size, (2, sdxl_models.POSITIONS), device=device)
    noise = torch.randn(batch, 4, side, side, device=device)
    inputs = zeros(2 * batch, 4, side, side).contiguous(memory_format=torch.channels_last)
    texts = zeros(2 * batch, sdxl_models.POSITIONS, unet.config.cross_attention_dim)
    pooled = zeros(2 * batch, encoders[1].config.projection_dim)
    sizes = torch.tensor([SIDE, SIDE, 0, 0, SIDE, SIDE], device=device).expand(2 * batch, -1)
    now = torch.zeros(1, device=device)

    def predict() -> Any:
        added = {"text_embeds": pooled, "time_ids": sizes}
        return unet(inputs, now, texts, added_cond_kwargs=added).sample

    if not tiny:
        unet.compile_repeated_blocks(fullgraph=True, dynamic=False)
    step = predict if tiny else as_graph(predict)

    def generate() -> torch.Tensor:
        encoded = [encoder(ids, output_hidden_states=True) for encoder in encoders]
        joined = torch.cat([each.hidden_states[-2] for each in encoded], dim=-1)
        texts.copy_(joined.repeat_interleave(batch, dim=0))
        pooled.copy_(encoded[1].text_embeds.repeat_interleave(batch, dim=0))
        scheduler.set_timesteps(STEPS, device=device)
        scheduler.set_begin_index(0)
        latents = noise * scheduler.init_noise_sigma
        for timestep in scheduler.timesteps:
            inputs.copy_(scheduler.scale_model_input(latents, timestep).repeat(2, 1, 1, 1))
            now.copy_(timestep)
            negative, positive = step().float().chunk(2)
            guided = negative + GUIDANCE * (positive - negative)
            latents = scheduler.step(guided, timestep, latents).prev_sample
        return torch.cat([sdxl_models.decode(vae, one) for one in latents.split(1)])

    return times_s(generate, 3)


def cosmos_in_diffusers(tiny: bool) -> list[float]:
    """One pass in BF16 with compiled blocks."""
    device = "cpu" if tiny else "cuda"
    dit = wan_models.in_bf16(cosmos_models.transformer(device, tiny))
    latent = torch.randn((1, 16, 2, 4, 6) if tiny else (1, 16, 20, 88, 160), device=device)
    text = torch.randn(1, 512, dit.config.crossattn_proj_in_channels, device=device).bfloat16()
    sigma = torch.tensor([0.6789], device=device)
    if not tiny:
        for block in dit.transformer_blocks:
            block.compile(dynamic=False)
    return times_s(lambda: cosmos_models.velocity(dit, latent, sigma, text), COSMOS_PASSES)


def measure(args: argparse.Namespace) -> Iterator[Row]:
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True

    def ours(benchmark: str, toy: str, metric: str) -> list[float]:
        torch.cuda.empty_cache()
        name = f"{toy}-tiny-reference" if args.tiny else benchmark
        records = [worker.record_of(args.build, name) for _ in range(args.processes)]
        return [record["metrics"][metric]["value"] for record in records]

    if args.only != "cosmos":
        for batch in (1, 8):
            times = ours(f"sdxl-base-batch{batch}", "sdxl", "latency")
            theirs = sdxl_in_diffusers(batch, args.tiny)
            yield Row(f"sdxl-batch{batch}", {"perflane": times, "diffusers": theirs})
    if args.only != "sdxl":
        times = ours("cosmos-t2v-2b-2-steps", "cosmos-t2v", "dit_time_s")
        passes = [time_s / COSMOS_PASSES for time_s in times]
        yield Row("cosmos-pass", {"perflane": passes, "diffusers": cosmos_in_diffusers(args.tiny)})


if __name__ == "__main__":
    parser = harness.parser_for(__doc__, processes=3, has_tiny=True)
    parser.add_argument("--only", choices=("sdxl", "cosmos"), help="default: both")
    harness.run(parser, measure)
