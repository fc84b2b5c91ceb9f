#!/usr/bin/env python3
"""Trains in perflane, in PyTorch as installed, and under torch.compile, on the same weights.

It compares speed, memory and the first losses.
"""

import argparse
import dataclasses
import gc
import json
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import decoder_models
import finetune_inputs
import finetune_torch
import harness
import torch
import worker
from finetune_torch import Recipe
from harness import Row

STEPS = 16
TIMED_RUNS = 3
COMPARED_STEPS = 8
METRICS = (
    "throughput",
    "peak_memory_gb",
    "tflops",
    "forward_time_s",
    "backward_time_s",
    "optimizer_time_s",
)

RECIPES = {
    "lora": Recipe("lora", batch=4, accumulation=1, tokens=512, learning_rate=2e-4),
    "qlora": Recipe("qlora", batch=4, accumulation=1, tokens=512, learning_rate=2e-4),
    "full": Recipe("full", batch=2, accumulation=4, tokens=512, learning_rate=5e-5),
}


def config_of(method: str, tiny: bool) -> Any:
    if method == "full":  # PyTorch would not train the row of a padding token.
        return decoder_models.config_of("opt-1.3b", tiny, dropout=0.0, pad_token_id=None)
    return decoder_models.config_of("phi-2", tiny)


def run_perflane(build: Path, recipe: Recipe, tiny: bool) -> tuple[dict[str, float], list[float]]:
    """One fresh process's metrics and losses. Only the answer to a request file has the latter."""
    params = dataclasses.asdict(recipe)
    if recipe.method == "full":
        del params["rank"], params["alpha"]
    params["samples"] = STEPS * recipe.batch * recipe.accumulation
    with tempfile.TemporaryDirectory() as folder:
        model, request = Path(folder, "config.json"), Path(folder, "request.json")
        config_of(recipe.method, tiny).to_json_file(model, use_diff=False)
        params |= {"model": str(model), "backend": "reference" if tiny else "cuda"}
        asked = {"workload": "fine-tuning", "params": params, "samples": TIMED_RUNS}
        request.write_text(json.dumps(asked))
        rows = worker.rows_of(build, "finetune", [f"--request={request}"])
    rows = [row for row in rows if row["run_type"] == "iteration"]
    curve = json.loads(rows[-1]["label"])["notes"]["loss_curve"]
    metrics = {name: statistics.median(row[name] for row in rows) for name in METRICS}
    metrics["peak_memory_gb"] = rows[-1]["peak_memory_gb"]
    return metrics, [float(loss) for loss in curve.split()[:COMPARED_STEPS]]


def run_pytorch(recipe: Recipe, tiny: bool, side: str) -> dict[str, list[float]]:
    """The losses are those of the first run, which is not timed."""
    gc.collect()
    left_over = torch.cuda.memory_allocated()  # By earlier runs, so it does not count.
    precision = torch.float32 if tiny or recipe.method == "full" else torch.bfloat16
    config = config_of(recipe.method, tiny)
    model = decoder_models.build(config, "cpu" if tiny else "cuda", precision)
    finetune_inputs.seed_decoder(model)
    model = finetune_torch.prepared(model, recipe)
    finetune_inputs.seed_adapters(model)
    if side == "compiled":  # A trial traces the model, and saves the minutes of generating code.
        model = finetune_torch.compiled(model, "aot_eager" if tiny else "inductor")
    trainer = finetune_torch.Trainer(model, recipe, STEPS)
    losses = trainer.train()
    if not tiny:
        torch.cuda.reset_peak_memory_stats()
    rates = []
    for _ in range(TIMED_RUNS):
        start = time.perf_counter()
        trainer.train()
        rates.append(STEPS * recipe.batch * recipe.accumulation / (time.perf_counter() - start))
    memory_gb = float("nan") if tiny else (torch.cuda.max_memory_allocated() - left_over) * 1e-9
    torch.compiler.reset()
    return {side: rates, f"{side}_gb": [memory_gb], f"{side}_losses": losses[:COMPARED_STEPS]}


def measure(args: argparse.Namespace) -> Iterator[Row]:
    recipes = {
        method: dataclasses.replace(recipe, tokens=16) if args.tiny else recipe
        for method, recipe in RECIPES.items()
    }
    for method in args.methods:
        recipe = recipes[method]
        gc.collect()
        torch.cuda.empty_cache()  # Or the last method's memory would crowd perflane out.
        runs = [run_perflane(args.build, recipe, args.tiny) for _ in range(args.processes)]
        samples = worker.by_metric([metrics for metrics, _ in runs]) | {"losses": runs[0][1]}
        if method == "qlora":  # PyTorch holds NF4's values in 16 bits, so only its losses count.
            lora, _ = run_perflane(args.build, recipes["lora"], args.tiny)
            samples["lora_gb"] = [lora["peak_memory_gb"]]
        for side in ("installed",) if method == "qlora" else ("installed", "compiled"):
            samples |= run_pytorch(recipe, args.tiny, side)
        # In 16 bits, a loss may differ by 0.02 and a tenth of how far PyTorch's has moved.
        theirs = samples["installed_losses"]
        samples["loss_tolerances"] = [
            1e-4 if args.tiny else 0.02 + 0.1 * abs(loss - theirs[0]) for loss in theirs
        ]
        yield Row(method, samples)


if __name__ == "__main__":
    parser = harness.parser_for(__doc__, processes=3, has_tiny=True)
    parser.add_argument("--methods", nargs="+", choices=RECIPES, default=list(RECIPES))
    harness.run(parser, measure)
