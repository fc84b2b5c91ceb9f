#!/usr/bin/env python3
"""Measures how far a rested GEMM and the device copy deviate between fresh processes."""

import argparse
from collections.abc import Iterator

import harness
import worker
from hardware_tables import GEMM
from harness import Row


def measure(args: argparse.Namespace) -> Iterator[Row]:
    gemm = worker.repeat(args, "gemm", "gemm", {"precision": args.precision})
    yield Row("gemm", {"perflane": gemm["tflops"]})
    copies = worker.repeat(args, "memory", "device-copy", {})
    for way in ("memcpy", "kernel"):
        yield Row(f"copy-by-{way}", {"perflane": copies[f"{way}_gbps"]})


if __name__ == "__main__":
    parser = harness.parser_for(__doc__, processes=10)
    parser.add_argument("--precision", choices=GEMM.rows, default="bf16", help="of the GEMM")
    harness.run(parser, measure)
