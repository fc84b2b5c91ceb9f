#!/usr/bin/env python3
"""Compares each stage of BLIP2-FlanT5-XL with transformers in FP32, on the same random weights."""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import caption_models
import harness
import stage_outputs
import torch
import transformers
from caption_models import BATCH, NEW_TOKENS
from harness import Row


def run_perflane(
    args: argparse.Namespace, folder: Path
) -> tuple[torch.Tensor, list[int], dict[str, torch.Tensor]]:
    """The pixels and the prompt of one batch, and each stage's output."""
    output = folder / "stages"
    stage_outputs.save(args, "caption-stages", folder, BATCH, NEW_TOKENS, output)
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
    values = stage_outputs.read(output)
    parts = values.split([math.prod(shape) for shape in shapes])
    pixels, prompt, *outputs, logits = (x.view(to) for x, to in zip(parts, shapes, strict=True))
    stages = dict(zip(caption_models.STAGES, [*outputs, logits.transpose(0, 1)], strict=True))
    return pixels, [int(prompt)], stages


def measure(args: argparse.Namespace) -> Iterator[Row]:
    with caption_models.random_checkpoint(args.tiny) as folder:
        pixels, prompt, ours = run_perflane(args, folder)

        def in_transformers(dtype: torch.dtype) -> dict[str, torch.Tensor]:
            """The same stages, for the tokens that perflane chose."""
            model = caption_models.load(folder, dtype, "cpu" if args.tiny else "cuda")
            given = caption_models.inputs(model, pixels, prompt)
            return caption_models.stages(model, given, ours["logits"].argmax(-1))

        sides = {"perflane": ours, "peer": in_transformers(torch.bfloat16)}
        for stage, exact in in_transformers(torch.float32).items():
            error = stage_outputs.relative_error
            yield Row(stage, {side: [error(each[stage], exact)] for side, each in sides.items()})


if __name__ == "__main__":
    harness.run(harness.parser_for(__doc__, has_tiny=True), measure)
