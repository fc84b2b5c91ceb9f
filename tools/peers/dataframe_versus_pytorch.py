#!/usr/bin/env python3
"""Times the nightly join, group-by and sort in perflane, and in every way that the peers have.

Then it repeats perflane's in fresh processes, at the full size and at a tenth of it. Exits 1 if a
target is missed.
"""

import argparse
import json
import math
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dataframe_cases as cases
import torch
import worker

TARGET_SPEED_UP = 1.5
TARGET_GROWTH = 1.5  # Of the time per row, from a tenth of the size to the whole.
TARGET_DEVIATION = 0.01
CONFIGS = Path(__file__).resolve().parents[2] / "configs" / "dataframe"


def sustained_s(launch: Callable[[], object]) -> float:
    """As the worker times: the median of windows of 0.25 s, each of launches back to back."""

    def window() -> float:
        launches = 0
        torch.cuda.synchronize()
        start = time.perf_counter()
        while time.perf_counter() - start < 0.25:
            launch()
            launches += 1
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / launches

    return statistics.median(window() for _ in range(3))


def peer_times_s(workload: str, params: cases.Params) -> dict[str, float]:
    """Exits unless all the ways give the same result."""
    times: dict[str, float] = {}
    expected: list[float] = []
    for name, launch in cases.WAYS[workload](params).items():
        found = cases.summary(workload, launch())
        expected = expected or found
        if not all(math.isclose(a, b, rel_tol=1e-11) for a, b in zip(found, expected, strict=True)):
            raise SystemExit(f"{name} gave {found} instead of {expected}")
        times[name] = sustained_s(launch)
        torch.cuda.empty_cache()
        cases.release_cupy_memory()
    return times


def verdict(text: str, met: bool) -> bool:
    print(f"  {text}{'' if met else '  MISSED'}", flush=True)
    return met


def compare(config: dict[str, Any], build: Path, processes: int) -> bool:
    workload, params = config["workload_id"], config["params"]
    tenth = {key: value // 10 if key.endswith("rows") else value for key, value in params.items()}
    print(config["benchmark_id"], flush=True)
    means_s, met = [], []
    for size, each in (("full", params), ("tenth", tenth)):
        runs = [worker.measure(build, "dataframe", workload, each) for _ in range(processes)]
        times = [run["real_time"] * 1e-3 for run in runs]
        means_s.append(statistics.mean(times))
        deviation = statistics.stdev(times) / means_s[-1]
        facts = f"{runs[0]['gbps']:.0f} GB/s, {runs[0]['peak_memory_gb']:.1f} GB"
        row = f"{'perflane, ' + size:<32}{means_s[-1] * 1e3:8.2f} ms, {facts}"
        met.append(verdict(f"{row}, deviation {deviation:.2%}", deviation <= TARGET_DEVIATION))
    growth = means_s[0] / means_s[1] / 10
    met.append(verdict(f"time per row, full over tenth: {growth:.2f}", growth <= TARGET_GROWTH))

    if workload in cases.WAYS:
        for name, time_s in peer_times_s(workload, params).items():
            speed_up = time_s / means_s[0]
            row = f"{name:<32}{time_s * 1e3:8.2f} ms, {speed_up:.2f} times perflane's"
            met.append(verdict(row, speed_up >= TARGET_SPEED_UP))
        torch.cuda.empty_cache()
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    worker.add_build_option(parser)
    parser.add_argument("pattern", nargs="?", default="", help="only benchmark ids that match")
    parser.add_argument("--processes", type=int, default=5, help="for each size (default: 5)")
    args = parser.parse_args()
    if args.processes < 2:
        parser.error("--processes must be at least 2")
    configs = [json.loads(path.read_text()) for path in sorted(CONFIGS.glob("*.json"))]
    chosen = [
        config
        for config in configs
        if config["run_config"]["tier"] == "nightly"
        and re.search(args.pattern, config["benchmark_id"])
    ]
    if not chosen:
        parser.error(f"no nightly config in {CONFIGS} matches {args.pattern!r}")

    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    met = [compare(config, args.build, args.processes) for config in chosen]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
