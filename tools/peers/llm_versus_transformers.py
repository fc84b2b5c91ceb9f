#!/usr/bin/env python3
"""Times text generation in perflane, then in transformers as installed or compiled.

It also sets perflane beside the limit that the measured memory bandwidth allows.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import decoder_models
import harness
import torch
import worker
from harness import Fact, Row


@dataclass(frozen=True)
class Case:
    model: str
    batch: int
    prompt_tokens: int
    new_tokens: int
    peer: Literal["installed", "compiled"] | None = None


CASES = (
    Case("opt-1.3b", 1, 64, 256),
    Case("phi-2", 1, 64, 256),
    Case("phi-2", 32, 128, 64, "installed"),
    Case("mixtral-8x7b", 1, 64, 256),
    Case("llama-3-8b", 32, 128, 64, "installed"),
    Case("llama-3-8b", 1, 64, 256, "compiled"),
)


def run_transformers(case: Case, tiny: bool) -> list[float]:
    """New tokens a second, prefill included: three runs after two warm-ups."""
    device = "cpu" if tiny else "cuda"
    config = decoder_models.config_of(case.model, tiny)
    model = decoder_models.build(config, device)
    ids = torch.randint(config.vocab_size, (case.batch, case.prompt_tokens), device=device)
    model.generation_config.update(eos_token_id=None, pad_token_id=0, do_sample=False)
    if case.peer == "compiled":  # On a GPU, generate then compiles the step, with CUDA graphs.
        model.generation_config.cache_implementation = "static"

    def once() -> float:
        start = time.perf_counter()
        text = model.generate(
            ids, attention_mask=torch.ones_like(ids), max_new_tokens=case.new_tokens
        )
        return float(text[:, case.prompt_tokens :].cpu().numel()) / (time.perf_counter() - start)

    return [once() for _ in range(5)][2:]


def weights_and_cache_gb(case: Case, tiny: bool, has_int8_experts: bool) -> float:
    model = decoder_models.build(decoder_models.config_of(case.model, tiny), "meta")
    weights = sum(
        weight.numel() * (1 if ".experts." in name and has_int8_experts else 2)
        for name, weight in model.named_parameters()
    )
    keys = sum(
        weight.shape[0] for name, weight in model.named_parameters() if "k_proj.weight" in name
    )
    return float(weights + 4 * keys * case.batch * (case.prompt_tokens + case.new_tokens)) * 1e-9


def measure(args: argparse.Namespace) -> Iterator[Row | Fact]:
    bandwidth_gbps = worker.bandwidth_gbps(args.build, on_host=args.tiny)
    mixtral_fits = not args.tiny and torch.cuda.get_device_properties().total_memory > 100e9
    yield Fact("Mixtral's experts in", "BF16" if mixtral_fits else "INT8")
    for case in CASES:
        if args.tiny:
            case = replace(case, prompt_tokens=4, new_tokens=4)
        params = {key: value for key, value in vars(case).items() if key != "peer"}
        if has_int8_experts := case.model == "mixtral-8x7b" and not mixtral_fits:
            params["experts"] = "int8"
        ours = worker.repeat_llm(args, "text-generation", **params)
        steps = zip(ours["decoding_gbps"], ours["token_p50_s"], strict=True)
        samples = {
            "perflane": ours["tokens_per_second"],
            "limit": [bandwidth_gbps / (gbps * step_s) for gbps, step_s in steps],
            "peak_gb": ours["peak_memory_gb"],
            "weights_and_cache_gb": [weights_and_cache_gb(case, args.tiny, has_int8_experts)],
        }
        if case.peer:
            samples["transformers"] = run_transformers(case, args.tiny)
            torch.cuda.empty_cache()
        yield Row(f"{case.model}-batch{case.batch}", samples)


if __name__ == "__main__":
    harness.run(harness.parser_for(__doc__, processes=3, has_tiny=True), measure)
