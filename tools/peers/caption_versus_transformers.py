#!/usr/bin/env python3
"""Captions of 64 tokens at batch 4 with BLIP2-FlanT5-XL, in perflane and in transformers."""

import argparse
import time
from collections.abc import Iterator
from typing import Any

import caption_models
import harness
import torch
import worker
from caption_models import BATCH, NEW_TOKENS
from harness import Row

TIMED_IMAGES = 48


def images_per_second(model: Any) -> list[float]:
    """In three batches, after one to warm up. The prompt is one token, as perflane's is."""
    side = model.config.vision_config.image_size
    given = caption_models.inputs(model, torch.randn(BATCH, 3, side, side), prompt=[1])
    times_s = []
    for _ in range(4):
        start = time.perf_counter()
        captions = caption_models.caption(model, given, NEW_TOKENS).cpu()
        times_s.append(time.perf_counter() - start)
        if captions.shape != (BATCH, NEW_TOKENS):
            raise SystemExit(f"transformers wrote {list(captions.shape)} tokens, not all of them")
    return [BATCH / time_s for time_s in times_s[1:]]


def weights_and_cache_gb(model: Any) -> float:
    """In 16 bits. Each layer caches the queries, the prompt's one token and the caption."""
    text = model.config.text_config
    tokens = BATCH * (model.config.num_query_tokens + 1 + NEW_TOKENS)
    cached = 2 * text.num_decoder_layers * text.num_heads * text.d_kv * tokens
    return float(2e-9 * (model.num_parameters() + cached))


def measure(args: argparse.Namespace) -> Iterator[Row]:
    with caption_models.random_checkpoint(args.tiny) as folder:
        params = {
            "backend": "reference" if args.tiny else "cuda",
            "model": folder / "config.json" if args.tiny else "blip2-flan-t5-xl",
            "batch": BATCH,
            "images": TIMED_IMAGES,
            "new_tokens": NEW_TOKENS,
        }
        ours = worker.repeat(args, "caption", "image-captioning", params)
        model = caption_models.load(folder, torch.bfloat16, "cpu" if args.tiny else "cuda")
        samples = {
            "perflane": ours["throughput"],
            "transformers": images_per_second(model),
            "peak_gb": ours["peak_memory_gb"],
            "weights_and_cache_gb": [weights_and_cache_gb(model)],
        }
    for name in filter(lambda name: name.endswith("_time_s"), ours):
        samples[name] = [time_s * BATCH / TIMED_IMAGES for time_s in ours[name]]  # Of one batch.
    yield Row("blip2-flan-t5-xl", samples)


if __name__ == "__main__":
    harness.run(harness.parser_for(__doc__, processes=3, has_tiny=True), measure)
