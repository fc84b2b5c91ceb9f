#!/usr/bin/env python3
"""Alternates perflane and PyTorch on the matrix product, SVD and eigenvalues of one tier.

PyTorch runs with its fastest SVD driver that passes perflane's accuracy check. Deviation is the
standard deviation of the perflane processes' medians over their mean. Exits 1 if a ratio is below
its target or a deviation above its own.
"""

import argparse
import json
import math
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
import torch_work
import worker

TARGET_RATIO = 0.98
TARGET_DEVIATION = 0.01
WORKLOADS = ("matrix-product", "svd", "eigen")
SVD_DRIVERS = ("gesvda", "gesvdj", "gesvd")
CONFIGS = Path(__file__).resolve().parents[2] / "configs" / "linalg"

Factors = tuple[torch.Tensor, torch.Tensor, torch.Tensor]  # U, S and V^T


@dataclass(frozen=True)
class Peer:
    name: str
    launch: Callable[[], object]


def sizes_of(tier: str) -> dict[str, int]:
    configs = (json.loads(path.read_text()) for path in CONFIGS.glob("*.json"))
    return {
        config["workload_id"]: config["params"]["size"]
        for config in configs
        if config["run_config"]["tier"] == tier
    }


def mean_time_s(launch: Callable[[], object], window_s: float) -> float:
    """As matrix_job::measure: each run between events, until the window is spent."""
    start = torch.cuda.Event(enable_timing=True)
    stop = torch.cuda.Event(enable_timing=True)
    times_s: list[float] = []
    while not times_s or sum(times_s) < window_s:
        torch.cuda.synchronize()
        start.record()
        launch()
        stop.record()
        stop.synchronize()
        times_s.append(float(start.elapsed_time(stop)) * 1e-3)
    return statistics.mean(times_s)


def error_limit(size: int) -> float:
    return 30 * math.sqrt(size) * float(torch.finfo(torch.float32).eps)


def worst_error(matrix: torch.Tensor, factors: Factors) -> float:
    """As bench/workloads/linalg/accuracy.cpp: the worst vector's residual or orthogonality."""
    left, values, right = factors[0], factors[1], factors[2].T
    identity = torch.eye(len(values), device=matrix.device)
    errors = (
        (matrix @ right - left * values) / values.abs().max(),
        left.T @ left - identity,
        right.T @ right - identity,
    )
    return float(torch.stack([error.norm(dim=0) for error in errors]).max())


def eigh(matrix: torch.Tensor) -> Factors:
    values, vectors = torch.linalg.eigh(matrix)
    return vectors, values, vectors.T


def fastest_accurate(matrix: torch.Tensor, ways: dict[str, Callable[[], Factors]]) -> Peer | None:
    """Prints what each way gives."""
    limit = error_limit(len(matrix))
    times_s: dict[str, float] = {}
    for name, solve in ways.items():
        try:
            error = worst_error(matrix, solve())
        except RuntimeError as failure:
            print(f"  PyTorch's {name} failed: {str(failure).splitlines()[0]}", flush=True)
            continue
        time_s = mean_time_s(solve, 0)
        verdict = "within" if error <= limit else "past"
        print(f"  PyTorch's {name}: {time_s:.4f} s, error {error:.1e}, {verdict} {limit:.1e}")
        if error <= limit:
            times_s[name] = time_s
    if not times_s:
        return None
    best = min(times_s, key=times_s.__getitem__)
    return Peer(best, ways[best])


def peer_for(workload: str, size: int) -> Peer | None:
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.manual_seed(1)
    if workload == "matrix-product":
        multiply = torch_work.gemm_launcher("fp32", size, size, size)
        multiply()
        return Peer("mm", multiply)
    # Column-major, which spares PyTorch a transposition.
    matrix = torch.randn(size, size, device="cuda").T
    if workload == "eigen":
        matrix = (matrix.tril() + matrix.tril(-1).T).contiguous().T
        return fastest_accurate(matrix, {"eigh": partial(eigh, matrix)})
    svd = partial(torch.linalg.svd, matrix, full_matrices=False)
    return fastest_accurate(matrix, {name: partial(svd, driver=name) for name in SVD_DRIVERS})


def compare(workload: str, size: int, args: argparse.Namespace) -> bool:
    """Prints one row; true if it meets both targets."""
    print(f"{workload}, {size} square", flush=True)
    peer = peer_for(workload, size)
    if peer is None:
        print("  no ratio: PyTorch has no accurate way")
        return False
    ours, theirs = [], []
    for _ in range(args.processes):
        params = {"size": size, "seconds": args.seconds}
        ours.append(worker.measure(args.build, "linalg", workload, params)["real_time"] * 1e-3)
        theirs.append(statistics.median(mean_time_s(peer.launch, args.seconds) for _ in range(3)))
    ours_s, theirs_s = statistics.median(ours), statistics.median(theirs)
    ratio = theirs_s / ours_s
    deviation = statistics.stdev(ours) / statistics.mean(ours)
    misses = [f"ratio below {TARGET_RATIO}"] if ratio < TARGET_RATIO else []
    misses += [f"deviation above {TARGET_DEVIATION:.0%}"] if deviation > TARGET_DEVIATION else []
    row = (
        f"  perflane {ours_s:.4f} s, PyTorch's {peer.name} {theirs_s:.4f} s: "
        f"{ratio:.3f} times its rate; deviation {deviation:.2%} in {args.processes} processes"
    )
    print("; ".join([row, *misses]), flush=True)
    return not misses


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    worker.add_build_option(parser)
    parser.add_argument("--tier", choices=("pr", "nightly"), default="pr", help="sets the sizes")
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--processes", type=int, default=5, help="turns for each side (default: 5)")
    parser.add_argument("--seconds", type=float, default=2, help="of each sample (default: 2)")
    args = parser.parse_args()
    if args.processes < 2:
        parser.error("--processes must be at least 2")

    print(torch_work.gpu_name())
    sizes = sizes_of(args.tier)
    met = []
    for workload in args.workloads:
        met.append(compare(workload, sizes[workload], args))
        torch.cuda.empty_cache()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
