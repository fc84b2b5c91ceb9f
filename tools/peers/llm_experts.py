#!/usr/bin/env python3
"""Times Mixtral's prefill, and sets decoding with experts beside the memory's bandwidth."""

import argparse
from collections.abc import Iterator
from functools import partial

import harness
import worker
from harness import Row


def measure(args: argparse.Namespace) -> Iterator[Row]:
    rates = partial(worker.repeat_llm, args, "token-rates")
    prompt, new = (32, 2) if args.tiny else (2048, 128)
    mixtral = rates(
        model="mixtral-8x7b", experts=args.mixtral_experts, prompt_tokens=prompt, new_tokens=0
    )
    yield Row("mixtral-8x7b", {"perflane": [prompt / rate for rate in mixtral[f"pp{prompt}"]]})
    limit = worker.bandwidth_gbps(args.build, on_host=args.tiny)
    for model in ("gpt-oss-20b", "qwen3-30b-a3b"):
        decoding = rates(model=model, prompt_tokens=0, new_tokens=new)
        yield Row(model, {"perflane": decoding["decoding_gbps"], "copy": [limit]})


if __name__ == "__main__":
    parser = harness.parser_for(__doc__, processes=3, has_tiny=True)
    parser.add_argument(
        "--mixtral-experts", choices=("int8", "bf16"), default="int8", help="bf16 needs 95 GB"
    )
    harness.run(parser, measure)
