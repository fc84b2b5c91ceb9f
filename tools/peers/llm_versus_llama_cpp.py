#!/usr/bin/env python3
"""Times Llama-3-8B in perflane and in llama.cpp, and mixtures of experts against their own limits.

It writes llama.cpp's models, 21 GB, to a temporary folder. Exits 1 if a target is missed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import random_gguf
import worker

LLAMA_3_8B = random_gguf.Llama(32, 4096, 14336, 32, 8, 128256)
GGUF_TYPES = {"bf16": "BF16", "int4": "Q4_0"}
MAX_DEVIATION = 0.01
MAX_MIXTRAL_PREFILL_S = 0.120
MIN_SHARE_WITH_EXPERTS = 0.45
MIN_SPEEDUP_OF_A_BATCH = 1.4

Result = tuple[str, bool]


@dataclass(frozen=True)
class Test:
    """One of llama-bench's: either prompt_tokens or new_tokens is 0."""

    weights: str
    prompt_tokens: int
    new_tokens: int
    depth: int
    min_speedup: float


TESTS = (
    *(Test("bf16", 0, 128, depth, 1.03) for depth in (0, 2048, 8000)),
    *(Test("bf16", tokens, 0, 0, 1.4) for tokens in (2048, 8000)),
    Test("int4", 0, 128, 0, 1.1),
)


@dataclass(frozen=True)
class Bench:
    build: Path
    llama_bench: Path
    models: Path
    processes: int
    tiny: bool

    def length(self, tokens: int) -> int:
        return tokens // 64 if self.tiny else tokens

    def ours(self, workload: str, metric: str, **params: object) -> tuple[float, Result]:
        """A metric's median over the processes, and the verdict on its deviation."""
        if self.tiny:
            params |= {"backend": "reference", "shape": "tiny"}
        values = [
            worker.measure(self.build, "llm", workload, params)[metric]
            for _ in range(self.processes)
        ]
        deviation = statistics.stdev(values) / statistics.mean(values)
        return statistics.median(values), (
            f"  deviation {deviation:.2%}",
            deviation <= MAX_DEVIATION,
        )

    def theirs(self, program: Path, weights: str, *flags: object) -> Any:
        """The last line of JSON that a program of llama.cpp prints."""
        file = self.models / f"{weights}.gguf"
        if not file.exists():
            random_gguf.write(
                file, random_gguf.Llama() if self.tiny else LLAMA_3_8B, GGUF_TYPES[weights]
            )
        layers_on_gpu = 0 if self.tiny else 99
        words = (program, "-m", file, "-ngl", layers_on_gpu, "-fa", 1, "-ub", 2048, *flags)
        ended = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
        rows = [line for line in ended.stdout.splitlines() if line.startswith("{")]
        if ended.returncode != 0 or not rows:
            raise SystemExit(f"{program} failed:\n{ended.stderr[-2000:]}")
        return json.loads(rows[-1])


def speedup(name: str, ours: float, theirs: float, target: float) -> Result:
    words = f"{name}: {ours:.1f} tokens/s, {ours / theirs:.2f} times {theirs:.1f}, for {target}"
    return words, ours >= target * theirs


def judge_test(bench: Bench, test: Test) -> Iterator[Result]:
    prompt, new, depth = map(bench.length, (test.prompt_tokens, test.new_tokens, test.depth))
    name = f"pp{prompt}" if prompt else f"tg{new}"
    row = bench.theirs(
        bench.llama_bench, test.weights, "-p", prompt, "-n", new, "-d", depth, "-o", "jsonl"
    )
    if not (bench.tiny or row["gpu_info"]):
        raise SystemExit(f"{bench.llama_bench} found no GPU; build it with -DGGML_CUDA=ON")
    params = {"weights": test.weights, "prompt_tokens": prompt, "new_tokens": new, "depth": depth}
    rate, steadiness = bench.ours("token-rates", name, model="llama-3-8b", **params)
    yield speedup(f"{test.weights} {name} @ d{depth}", rate, row["avg_ts"], test.min_speedup)
    yield steadiness


def judge_batch(bench: Bench) -> Iterator[Result]:
    batch, tokens = 32, bench.length(128)
    lengths = ("-npp", tokens, "-ntg", tokens, "-npl", batch, "-c", 16384)
    program = bench.llama_bench.with_name("llama-batched-bench")
    row = bench.theirs(program, "bf16", *lengths, "--output-format", "jsonl")
    params = {"batch": batch, "prompt_tokens": tokens, "new_tokens": tokens}
    step_s, steadiness = bench.ours("text-generation", "token_p50_s", model="llama-3-8b", **params)
    yield speedup(f"bf16 at batch {batch}", batch / step_s, row["speed_tg"], MIN_SPEEDUP_OF_A_BATCH)
    yield steadiness


def judge_experts(bench: Bench, mixtral_experts: str) -> Iterator[Result]:
    tokens = bench.length(2048)
    params: dict[str, object] = {
        "experts": mixtral_experts,
        "prompt_tokens": tokens,
        "new_tokens": 0,
    }
    rate, steadiness = bench.ours("token-rates", f"pp{tokens}", model="mixtral-8x7b", **params)
    words = f"Mixtral's prefill: {tokens / rate:.3f} s, for {MAX_MIXTRAL_PREFILL_S}"
    yield words, tokens / rate <= MAX_MIXTRAL_PREFILL_S
    yield steadiness

    limit = worker.bandwidth_gbps(bench.build, on_host=bench.tiny)
    for model in ("gpt-oss-20b", "qwen3-30b-a3b"):
        params = {"prompt_tokens": 0, "new_tokens": bench.length(128)}
        gbps, steadiness = bench.ours("token-rates", "decoding_gbps", model=model, **params)
        words = f"{model}: {gbps / limit:.1%} of {limit:.0f} GB/s, for {MIN_SHARE_WITH_EXPERTS:.0%}"
        yield words, gbps >= MIN_SHARE_WITH_EXPERTS * limit
        yield steadiness


def judge_all(bench: Bench, mixtral_experts: str) -> Iterator[Result]:
    for test in TESTS:
        yield from judge_test(bench, test)
    yield from judge_batch(bench)
    yield from judge_experts(bench, mixtral_experts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("llama_bench", type=Path, help="with llama-batched-bench beside it")
    worker.add_build_option(parser)
    parser.add_argument("--tiny", action="store_true", help="try the script on a CPU, at toy sizes")
    parser.add_argument("--processes", type=int, default=3, help="of perflane (default: 3)")
    parser.add_argument(
        "--mixtral-experts", choices=("int8", "bf16"), default="int8", help="bf16 needs 95 GB"
    )
    args = parser.parse_args()
    if args.processes < 2:
        parser.error("--processes must be at least 2")
    if not args.llama_bench.is_file():
        parser.error(f"{args.llama_bench} is no file")

    with tempfile.TemporaryDirectory(prefix="random-gguf-") as models:
        bench = Bench(
            args.build, args.llama_bench.absolute(), Path(models), args.processes, args.tiny
        )
        if args.tiny:
            print("On the CPU, with toy models of different sizes: these figures mean nothing")
        return worker.report(judge_all(bench, args.mixtral_experts))


if __name__ == "__main__":
    sys.exit(main())
