#!/usr/bin/env python3
"""Measures rested GEMM and the device copy in fresh processes, and prints how far they deviate.

Deviation is the standard deviation of the processes' medians over their mean. Exits 1 if any is
above the target.
"""

import argparse
import statistics
import sys

import worker

TARGET_DEVIATION = 0.003


def report(name: str, runs: list[dict[str, float]], metric: str) -> bool:
    """Prints one row; true if it meets the target."""
    values = [run[metric] for run in runs]
    mean = statistics.mean(values)
    deviation = statistics.stdev(values) / mean
    met = deviation <= TARGET_DEVIATION
    row = f"{name:<13}{metric:<13}{mean:>9.1f}{min(values):>9.1f}{max(values):>9.1f}"
    print(f"{row}{deviation:>11.3%}{'' if met else f'  above {TARGET_DEVIATION:.1%}'}", flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    worker.add_build_option(parser)
    parser.add_argument("--processes", type=int, default=10, help="for each row (default: 10)")
    parser.add_argument("--precisions", nargs="+", choices=worker.PRECISIONS, default=["bf16"])
    args = parser.parse_args()
    if args.processes < 2:
        parser.error("--processes must be at least 2")

    def repeat(family: str, workload: str, **params: object) -> list[dict[str, float]]:
        return [worker.measure(args.build, family, workload, params) for _ in range(args.processes)]

    print(f"{'work':<13}{'metric':<13}{'mean':>9}{'least':>9}{'most':>9}{'deviation':>11}")
    met = [
        report(f"gemm {precision}", repeat("gemm", "gemm", precision=precision), "tflops")
        for precision in args.precisions
    ]
    copies = repeat("memory", "device-copy")
    met += [report("device-copy", copies, metric) for metric in ("memcpy_gbps", "kernel_gbps")]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
