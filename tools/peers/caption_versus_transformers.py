#!/usr/bin/env python3
"""Captions of 64 tokens at batch 4 with BLIP2-FlanT5-XL, in perflane and in transformers.

It checks perflane's speed, its deviation between processes and its memory. Then both run the same
random weights, and perflane must be about as close to FP32 as transformers' BF16 is. Exits 1 if a
target is missed. It needs 8 GB in the temporary folder.
"""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import caption_models
import numpy
import torch
import torch_work
import transformers
import worker

BATCH, NEW_TOKENS, TIMED_IMAGES = 4, 64, 48
MIN_IMAGES_PER_S = 20  # On an H100 or an H200.
MAX_DEVIATION = 0.01
MAX_MEMORY_RATIO = 1.15
MAX_ERROR_RATIO = 1.5

Results = dict[str, bool]


@dataclass
class Captioned:
    """One batch, as perflane saw and computed it."""

    pixels: torch.Tensor
    prompt: list[int]
    stages: dict[str, torch.Tensor]

    def in_transformers(self, model: Any) -> dict[str, torch.Tensor]:
        """The same stages, for the tokens that perflane chose."""
        given = caption_models.inputs(model, self.pixels, self.prompt)
        return caption_models.stages(model, given, self.stages["logits"].argmax(-1))


def run_stages(build: Path, backend: str, folder: Path) -> Captioned:
    program = build / "tools" / "peers" / "caption-stages"
    output = folder / "stages"
    subprocess.run([program, backend, folder, str(BATCH), str(NEW_TOKENS), output], check=True)
    config: Any = transformers.Blip2Config.from_pretrained(folder)
    vision, text, queries = config.vision_config, config.text_config, config.num_query_tokens
    shapes = [
        (BATCH, 3, vision.image_size, vision.image_size),
        (1,),
        (BATCH, 1 + (vision.image_size // vision.patch_size) ** 2, vision.hidden_size),
        (BATCH, queries, text.d_model),
        (BATCH, queries + 1, text.d_model),
        (NEW_TOKENS, BATCH, text.vocab_size),
    ]
    values = torch.from_numpy(numpy.fromfile(output, numpy.float32))
    parts = values.split([math.prod(shape) for shape in shapes])
    pixels, prompt, *outputs, logits = (x.view(to) for x, to in zip(parts, shapes, strict=True))
    stages = dict(zip(caption_models.STAGES, [*outputs, logits.transpose(0, 1)], strict=True))
    return Captioned(pixels, [int(prompt)], stages)


def images_per_second(model: Any, batch: Captioned) -> float:
    """The median of three batches, after one to warm up."""
    given = caption_models.inputs(model, batch.pixels, batch.prompt)
    times_s = []
    for _ in range(4):
        start = time.perf_counter()
        captions = caption_models.caption(model, given, NEW_TOKENS).cpu()
        times_s.append(time.perf_counter() - start)
        if captions.shape != (BATCH, NEW_TOKENS):
            raise SystemExit(f"transformers wrote {list(captions.shape)} tokens, not all of them")
    return BATCH / statistics.median(times_s[1:])


def weights_and_cache_gb(model: Any) -> float:
    """In 16 bits. Each layer caches the queries, the prompt's one token and the caption."""
    text = model.config.text_config
    tokens = BATCH * (model.config.num_query_tokens + 1 + NEW_TOKENS)
    cached = 2 * text.num_decoder_layers * text.num_heads * text.d_kv * tokens
    return float(2e-9 * (model.num_parameters() + cached))


def judge_runs(runs: list[dict[str, float]], model: Any, batch: Captioned, device: str) -> Results:
    for name in runs[0]:
        if name.endswith("_time_s"):
            batch_s = statistics.median(run[name] for run in runs) * BATCH / TIMED_IMAGES
            print(f"{name.removesuffix('_time_s'):<16}{1e3 * batch_s:>8.2f} ms a batch")
    rates = [run["throughput"] for run in runs]
    ours, theirs = statistics.median(rates), images_per_second(model, batch)
    deviation = statistics.stdev(rates) / statistics.mean(rates)
    peak, least = max(run["peak_memory_gb"] for run in runs), weights_and_cache_gb(model)
    results = {
        f"{ours:.2f} images/s, {ours / theirs:.1f} times transformers' {theirs:.2f}": ours > theirs,
        f"deviation of {len(runs)} processes {deviation:.2%}": deviation <= MAX_DEVIATION,
        f"peak memory {peak:.3g} GB, {peak / least:.3f} times weights and cache": (
            peak <= MAX_MEMORY_RATIO * least
        ),
    }
    if device == "cuda" and {"H100", "H200"} & set(torch.cuda.get_device_name().split()):
        results[f"at least {MIN_IMAGES_PER_S} images/s"] = ours >= MIN_IMAGES_PER_S
    return results


def judge_accuracy(batch: Captioned, in_bf16: Any, in_fp32: Any) -> Results:
    rounded = batch.in_transformers(in_bf16)
    results = {}
    for name, exact in batch.in_transformers(in_fp32).items():
        ours, theirs = (
            float(torch.dist(stages[name].double(), exact.double()) / exact.double().norm())
            for stages in (batch.stages, rounded)
        )
        line = f"{name}: relative error {ours:.3g}, and {theirs:.3g} in transformers' BF16"
        results[line] = ours <= MAX_ERROR_RATIO * theirs
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    worker.add_build_option(parser)
    parser.add_argument("--processes", type=int, default=5, help="of perflane (default: 5)")
    parser.add_argument(
        "--tiny", action="store_true", help="a toy model on the CPU; only accuracy is judged"
    )
    args = parser.parse_args()
    if args.processes < 2:
        parser.error("--processes must be at least 2")
    if not args.tiny and not torch.cuda.is_available():
        parser.error("PyTorch finds no GPU; --tiny needs none")
    device, backend = ("cpu", "reference") if args.tiny else ("cuda", "cuda")
    name = "CPU" if args.tiny else torch_work.gpu_name()
    print(f"{name}, transformers {transformers.__version__}", flush=True)
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    torch.backends.cudnn.allow_tf32 = False
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sizes = caption_models.TINY if args.tiny else caption_models.FULL
        caption_models.save_random(sizes, folder, device)
        torch.cuda.empty_cache()
        params = {
            "backend": backend,
            "model": folder / "config.json" if args.tiny else "blip2-flan-t5-xl",
            "batch": BATCH,
            "images": TIMED_IMAGES,
            "new_tokens": NEW_TOKENS,
        }
        runs = [
            worker.measure(args.build, "caption", "image-captioning", params)
            for _ in range(args.processes)
        ]
        batch = run_stages(args.build, backend, folder)
        in_bf16 = caption_models.load(folder, torch.bfloat16, device)
        speed = judge_runs(runs, in_bf16, batch, device)
        accuracy = judge_accuracy(
            batch, in_bf16, caption_models.load(folder, torch.float32, device)
        )

    judged = accuracy if args.tiny else speed | accuracy
    for line, met in (speed | accuracy).items():
        print(f"{'' if line not in judged else 'met' if met else 'MISSED':<8}{line}")
    return 0 if all(judged.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
