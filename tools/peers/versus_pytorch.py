#!/usr/bin/env python3
"""Alternates perflane and PyTorch on the same GEMMs and copies, and prints the ratio of rates.

Exits 1 if any ratio is below the target.
"""

import argparse
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch_work
import worker

TARGET_RATIO = 0.99
SIZE = 8192
COPY_BYTES = 512 << 20


@dataclass(frozen=True)
class Comparison:
    """One run of a worker, and for each metric to compare, PyTorch's way to measure it."""

    name: str
    ours: Callable[[], dict[str, float]]
    theirs: dict[str, Callable[[], float]]


def comparisons(build: Path, precisions: list[str]) -> Iterator[Comparison]:
    for precision in precisions:
        yield Comparison(
            f"gemm {precision}",
            partial(worker.measure, build, "gemm", "gemm", {"precision": precision, "size": SIZE}),
            {"tflops": partial(torch_work.gemm_tflops, precision, SIZE, SIZE, SIZE)},
        )
    copy = partial(torch_work.copy_gbps, COPY_BYTES)
    yield Comparison(
        "device-copy",
        partial(worker.measure, build, "memory", "device-copy", {"bytes": COPY_BYTES}),
        {"memcpy_gbps": partial(copy, "cuda", "cuda")},
    )
    yield Comparison(
        "transfer pinned",
        partial(worker.measure, build, "memory", "transfer", {"bytes": COPY_BYTES}),
        {
            "to_device_gbps": partial(copy, "cpu", "cuda"),
            "to_host_gbps": partial(copy, "cuda", "cpu"),
        },
    )


def compare(case: Comparison, rounds: int) -> bool:
    """Prints a row for each metric; true if all meet the target."""
    results = [
        (case.ours(), {metric: measure() for metric, measure in case.theirs.items()})
        for _ in range(rounds)
    ]
    all_met = True
    for metric in case.theirs:
        ours = statistics.median(result[metric] for result, _ in results)
        theirs = statistics.median(result[metric] for _, result in results)
        met = ours / theirs >= TARGET_RATIO
        all_met &= met
        row = f"{case.name:<17}{metric:<16}{ours:>9.1f}{theirs:>9.1f}{ours / theirs:>7.3f}"
        print(row if met else f"{row}  below {TARGET_RATIO}", flush=True)
    return all_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    worker.add_build_option(parser)
    parser.add_argument("--rounds", type=int, default=3, help="turns for each side (default: 3)")
    parser.add_argument(
        "--precisions",
        nargs="*",
        choices=worker.PRECISIONS,
        default=list(worker.PRECISIONS),
        help="of the GEMMs (default: all); name none to compare only the copies",
    )
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")

    print(torch_work.gpu_name())
    print(f"{'work':<17}{'metric':<16}{'perflane':>9}{'PyTorch':>9}{'ratio':>7}")
    met = [compare(each, args.rounds) for each in comparisons(args.build, args.precisions)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
