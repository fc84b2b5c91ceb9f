#!/usr/bin/env python3
"""Trains in perflane, in PyTorch as installed, and under torch.compile, on the same weights.

It compares speed, memory and the first losses, and gives perflane's deviation between processes.
Exits 1 if a target is missed.
"""

import argparse
import dataclasses
import gc
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import decoder_models
import finetune_inputs
import finetune_torch
import torch
import torch_work
import worker
from finetune_torch import Recipe

STEPS = 16
TIMED_RUNS = 3
COMPARED_STEPS = 8
MIN_SPEED_UP = {"installed": 1.5, "compiled": 1.0}
MAX_QLORA_MEMORY = 0.65
MAX_DEVIATION = 0.01

RECIPES = {
    "lora": Recipe("lora", batch=4, accumulation=1, tokens=512, learning_rate=2e-4),
    "qlora": Recipe("qlora", batch=4, accumulation=1, tokens=512, learning_rate=2e-4),
    "full": Recipe("full", batch=2, accumulation=4, tokens=512, learning_rate=5e-5),
}
Results = dict[str, bool]


class Run(NamedTuple):
    samples_per_s: float
    memory_gb: float
    losses: list[float]


def config_of(method: str, tiny: bool) -> Any:
    if method == "full":  # PyTorch would not train the row of a padding token.
        return decoder_models.config_of("opt-1.3b", tiny, dropout=0.0, pad_token_id=None)
    return decoder_models.config_of("phi-2", tiny)


def run_perflane(build: Path, recipe: Recipe, tiny: bool) -> Run:
    """One fresh process. Only the answer to a request file has the loss curve."""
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
    rate = statistics.median(row["throughput"] for row in rows)
    return Run(rate, rows[-1]["peak_memory_gb"], [float(loss) for loss in curve.split()])


def run_pytorch(recipe: Recipe, tiny: bool, compiled: bool) -> Run:
    """The losses are those of the first run, which is not timed."""
    gc.collect()
    left_over = torch.cuda.memory_allocated()  # By earlier runs, so it does not count.
    precision = torch.float32 if tiny or recipe.method == "full" else torch.bfloat16
    config = config_of(recipe.method, tiny)
    model = decoder_models.build(config, "cpu" if tiny else "cuda", precision)
    finetune_inputs.seed_decoder(model)
    model = finetune_torch.prepared(model, recipe)
    finetune_inputs.seed_adapters(model)
    if compiled:  # A rehearsal traces the model, and saves the minutes of generating code.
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
    return Run(statistics.median(rates), memory_gb, losses)


def show(method: str, tool: str, run: Run) -> Run:
    losses = " ".join(f"{loss:7.4f}" for loss in run.losses[:COMPARED_STEPS])
    figures = f"{run.samples_per_s:>10.1f}{run.memory_gb:>8.2f}"
    print(f"{method:<7}{tool:<11}{figures}  {losses}", flush=True)
    return run


def judge_losses(method: str, ours: Run, theirs: Run, tiny: bool) -> Results:
    """In 16 bits, a loss may differ by 0.02 and a tenth of how far PyTorch's has moved."""
    pairs = list(zip(ours.losses, theirs.losses, strict=True))[:COMPARED_STEPS]
    follows = all(
        abs(own - other) <= (1e-4 if tiny else 0.02 + 0.1 * abs(other - theirs.losses[0]))
        for own, other in pairs
    )
    gap = max(abs(own - other) for own, other in pairs)
    return {f"{method}: the first {len(pairs)} losses within {gap:.2g} of PyTorch's": follows}


def judge_costs(method: str, tool: str, ours: Run, theirs: Run) -> Results:
    ratio, target = ours.samples_per_s / theirs.samples_per_s, MIN_SPEED_UP[tool]
    memory = f"{ours.memory_gb:.2f} GB, and {theirs.memory_gb:.2f} {tool}"
    return {
        f"{method}: {ratio:.3f} times as fast as {tool}, for {target}": ratio >= target,
        f"{method}: {memory}": ours.memory_gb <= theirs.memory_gb,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    worker.add_build_option(parser)
    parser.add_argument("--processes", type=int, default=5, help="of perflane (default: 5)")
    parser.add_argument("--methods", nargs="+", choices=RECIPES, default=list(RECIPES))
    decoder_models.add_tiny_option(parser)
    args = parser.parse_args()
    if args.processes < 2:
        parser.error("--processes must be at least 2")
    if not args.tiny and not torch.cuda.is_available():
        parser.error("PyTorch sees no GPU; --tiny rehearses without one")

    print("CPU" if args.tiny else torch_work.gpu_name())
    print(f"{'':<18}{'samples/s':>10}{'GB':>8}  first losses")
    all_met = True

    def report(results: Results, is_cost: bool = True) -> None:
        """At once, since a whole run takes minutes. A rehearsal's costs mean nothing."""
        nonlocal all_met
        for result, met in results.items():
            if not (is_cost and args.tiny):
                print(f"{'met' if met else 'MISSED':<8}{result}", flush=True)
                all_met = all_met and met

    ours: dict[str, Run] = {}
    for method in args.methods:
        recipe = dataclasses.replace(RECIPES[method], tokens=16) if args.tiny else RECIPES[method]
        gc.collect()
        torch.cuda.empty_cache()  # Or the last method's memory would crowd perflane out.
        runs = [run_perflane(args.build, recipe, args.tiny) for _ in range(args.processes)]
        rates = [run.samples_per_s for run in runs]
        median = runs[0]._replace(samples_per_s=statistics.median(rates))
        ours[method] = show(method, "perflane", median)
        deviation = statistics.stdev(rates) / statistics.mean(rates)
        report({f"{method}: processes deviate by {deviation:.2%}": deviation <= MAX_DEVIATION})

        installed = show(method, "installed", run_pytorch(recipe, args.tiny, compiled=False))
        report(judge_losses(method, median, installed, args.tiny), is_cost=False)
        if method != "qlora":  # PyTorch holds NF4's values in 16 bits, so only its losses count.
            report(judge_costs(method, "installed", median, installed))
            compiled = show(method, "compiled", run_pytorch(recipe, args.tiny, compiled=True))
            report(judge_costs(method, "compiled", median, compiled))
    if {"lora", "qlora"} <= ours.keys():
        share = ours["qlora"].memory_gb / ours["lora"].memory_gb
        report({f"qlora: {share:.1%} of LoRA's memory": share <= MAX_QLORA_MEMORY})
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
