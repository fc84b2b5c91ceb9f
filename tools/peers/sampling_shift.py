#!/usr/bin/env python3
"""Measures how far sampling telemetry shifts a GEMM's result.

`perflane run` takes turns with PERFLANE_TELEMETRY off and on, in pairs whose order alternates.
Exits 1 unless the whole 95% interval of the shift lies within the target.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import worker

TARGET_SHIFT = 0.003
MIN_PAIRS = 8
STUDENT_T = 2.365  # For 95% at eight pairs, and so on the safe side for more.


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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    worker.add_build_option(parser)
    parser.add_argument("--source", choices=("nvml", "dcgm", "nvidia-smi"), default="nvml")
    parser.add_argument("--timing", choices=("rested", "sustained"), default="rested")
    parser.add_argument(
        "--seconds", type=float, default=75, help="start no pair after this (default: 75)"
    )
    args = parser.parse_args()

    end = time.monotonic() + args.seconds
    log_ratios: list[float] = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_config(folder, args.timing)
        tflops(args.build, folder, args.source)  # Tunes the plan.
        print(f"{'off':>10}{args.source:>12}  TFLOPS, {args.timing} BF16 at 8192 square")
        while len(log_ratios) < MIN_PAIRS or time.monotonic() < end:
            order = ("off", args.source) if len(log_ratios) % 2 else (args.source, "off")
            rates = {source: tflops(args.build, folder, source) for source in order}
            log_ratios.append(math.log(rates[args.source] / rates["off"]))
            print(f"{rates['off']:>10.2f}{rates[args.source]:>12.2f}", flush=True)

    middle = statistics.mean(log_ratios)
    margin = STUDENT_T * statistics.stdev(log_ratios) / math.sqrt(len(log_ratios))
    low, shift, high = (math.expm1(x) for x in (middle - margin, middle, middle + margin))
    met = max(-low, high) < TARGET_SHIFT
    print(
        f"Sampling shifts it by {shift:+.3%} (95%: {low:+.3%} to {high:+.3%}) over "
        f"{len(log_ratios)} pairs, which is {'' if met else 'not shown to be '}"
        f"within {TARGET_SHIFT:.1%}."
    )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
