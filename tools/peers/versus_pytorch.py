#!/usr/bin/env python3
"""Alternates perflane and PyTorch on the same GEMMs and copies."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial

import harness
import torch_work
import worker
from hardware_tables import GEMM
from harness import Row

SIZE = 8192
COPY_BYTES = 512 << 20


def alternate(
    ours: Callable[[], dict[str, float]],
    rows: dict[str, tuple[str, Callable[[], float]]],
    rounds: int,
) -> Iterator[Row]:
    """For each row, `rows` has the worker's metric and PyTorch's way to measure the same."""
    turns = [(ours(), {row: theirs() for row, (_, theirs) in rows.items()}) for _ in range(rounds)]
    own, peer = (worker.by_metric(side) for side in zip(*turns, strict=True))
    for row, (metric, _) in rows.items():
        yield Row(row, {"perflane": own[metric], "pytorch": peer[row]})


def measure(args: argparse.Namespace) -> Iterator[Row]:
    run = partial(worker.measure, args.build)
    for precision in args.precisions:
        yield from alternate(
            partial(run, "gemm", "gemm", {"precision": precision, "size": SIZE}),
            {precision: ("tflops", partial(torch_work.gemm_tflops, precision, SIZE, SIZE, SIZE))},
            args.rounds,
        )
    copy = partial(torch_work.copy_gbps, COPY_BYTES)
    copies = {
        "device-copy": {"device-copy": ("memcpy_gbps", partial(copy, "cuda", "cuda"))},
        "transfer": {
            "pinned-to-device": ("to_device_gbps", partial(copy, "cpu", "cuda")),
            "pinned-to-host": ("to_host_gbps", partial(copy, "cuda", "cpu")),
        },
    }
    for workload, rows in copies.items():
        ours = partial(run, "memory", workload, {"bytes": COPY_BYTES})
        yield from alternate(ours, dict(rows), args.copy_rounds)


if __name__ == "__main__":
    parser = harness.parser_for(__doc__)
    count = harness.at_least(1)
    parser.add_argument("--rounds", type=count, default=3, help="turns for a GEMM (default: 3)")
    parser.add_argument("--copy-rounds", type=count, default=11, help="for a copy (default: 11)")
    parser.add_argument(
        "--precisions",
        nargs="*",
        choices=GEMM.rows,
        default=GEMM.rows,
        help="of the GEMMs (default: all); name none to compare only the copies",
    )
    harness.run(parser, measure)
