#!/usr/bin/env python3
"""Alternates perflane and PyTorch on the matrix product, SVD and eigenvalues.

PyTorch runs with its fastest SVD driver that passes perflane's accuracy check.
"""

import argparse
import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import harness
import torch
import torch_work
import worker
from hardware_tables import LINALG
from harness import Fact, Row

SVD_DRIVERS = ("gesvda", "gesvdj", "gesvd")

Factors = tuple[torch.Tensor, torch.Tensor, torch.Tensor]  # U, S and V^T


@dataclass(frozen=True)
class Peer:
    name: str
    launch: Callable[[], object]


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


def fastest_accurate(matrix: torch.Tensor, ways: dict[str, Callable[[], Factors]]) -> Peer:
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
        raise SystemExit(f"PyTorch has no accurate way at {len(matrix)} square")
    best = min(times_s, key=times_s.__getitem__)
    return Peer(best, ways[best])


def peer_for(workload: str, size: int) -> Peer:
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


def compare(benchmark: str, args: argparse.Namespace) -> Iterator[Row | Fact]:
    config = worker.config_of(args.build, benchmark)
    workload, size = config["workload_id"], config["params"]["size"]
    peer = peer_for(workload, size)
    if workload == "svd":
        yield Fact(f"{benchmark} by", peer.name)
    ours, theirs = [], []
    for _ in range(args.processes):
        params = {"size": size, "seconds": args.seconds}
        ours.append(worker.measure(args.build, "linalg", workload, params)["real_time"] * 1e-3)
        theirs.append(statistics.median(mean_time_s(peer.launch, args.seconds) for _ in range(3)))
    yield Row(benchmark, {"perflane": ours, "pytorch": theirs})


def measure(args: argparse.Namespace) -> Iterator[Row | Fact]:
    for benchmark in args.benchmarks:
        yield from compare(benchmark, args)
        torch.cuda.empty_cache()


if __name__ == "__main__":
    parser = harness.parser_for(__doc__, processes=3)
    parser.add_argument("--benchmarks", nargs="+", choices=LINALG.rows, default=LINALG.rows)
    parser.add_argument("--seconds", type=float, default=1, help="of each sample (default: 1)")
    harness.run(parser, measure)
