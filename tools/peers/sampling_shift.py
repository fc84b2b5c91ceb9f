#!/usr/bin/env python3
"""Measures how far sampling telemetry shifts a GEMM's result.

`perflane run` takes turns with PERFLANE_TELEMETRY off and on, in pairs whose order alternates.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import harness
from harness import Row

MIN_PAIRS = 8  # The table's interval rests on that many.


def write_config(folder: Path, timing: str) -> None:
    # A rested process then lasts about half a second, in which NVML is read ten times.
    samples = 41 if timing == "rested" else 1
    config = {
        "config_schema_version": 2,
        "benchmark_id": "gemm",
        "workload_id": "gemm",
        "variant_id": timing,
        "benchmark_version": 1,
        "params": {"precision": "bf16", "size": 8192, "timing": timing},
        "run_config": {"num_measurement_runs": samples},
    }
    (folder / "configs").mkdir()
    (folder / "configs" / "gemm.json").write_text(json.dumps(config))


def tflops(build: Path, folder: Path, source: str) -> float:
    """One fresh process. Exits unless its record names the source that was asked for."""
    command = [str(build / "bin" / "perflane"), "run", "--json"]
    command += ["--configs", str(folder / "configs"), "--store", str(folder / "store")]
    environment = {**os.environ, "PERFLANE_TELEMETRY": source}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    records = json.loads(result.stdout) if result.returncode == 0 else []
    if not records:
        raise SystemExit(f"the GEMM was not measured:\n{result.stderr}")
    if (records[0]["telemetry"]["source"] or "off") != source:
        raise SystemExit(f"{source} gives no reading here; see `perflane doctor`")
    return float(records[0]["metrics"]["tflops"]["value"])


def measure(args: argparse.Namespace) -> Iterator[Row]:
    end = time.monotonic() + args.seconds
    rates: dict[str, list[float]] = {"off": [], args.source: []}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_config(folder, args.timing)
        tflops(args.build, folder, args.source)  # Tunes the plan.
        while (pairs := len(rates["off"])) < MIN_PAIRS or time.monotonic() < end:
            for source in ("off", args.source) if pairs % 2 else (args.source, "off"):
                rates[source].append(tflops(args.build, folder, source))
    yield Row("gemm", {"off": rates["off"], "on": rates[args.source]})


if __name__ == "__main__":
    parser = harness.parser_for(__doc__)
    parser.add_argument("--source", choices=("nvml", "dcgm", "nvidia-smi"), default="nvml")
    parser.add_argument("--timing", choices=("rested", "sustained"), default="rested")
    parser.add_argument(
        "--seconds", type=float, default=75, help="start no pair after this (default: 75)"
    )
    harness.run(parser, measure)
