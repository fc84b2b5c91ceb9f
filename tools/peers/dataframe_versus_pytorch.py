#!/usr/bin/env python3
"""Times the nightly join, group-by and sort in perflane, and in every way that the peers have.

perflane also runs at a tenth of the size, which shows whether its time per row grows.
"""

import argparse
import math
import time
from collections.abc import Callable, Iterator

import dataframe_cases as cases
import harness
import torch
import worker
from hardware_tables import DATAFRAMES, PEER
from harness import Row


def sustained_s(launch: Callable[[], object]) -> list[float]:
    """As the worker times: a launch's time in three windows of 0.25 s of launches back to back."""

    def window() -> float:
        launches = 0
        torch.cuda.synchronize()
        start = time.perf_counter()
        while time.perf_counter() - start < 0.25:
            launch()
            launches += 1
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / launches

    return [window() for _ in range(3)]


def peer_times_s(workload: str, params: cases.Params) -> dict[str, list[float]]:
    """Exits unless all the ways give the same result."""
    times: dict[str, list[float]] = {}
    expected: list[float] = []
    for name, launch in cases.WAYS[workload](params).items():
        found = cases.summary(workload, launch())
        expected = expected or found
        if not all(math.isclose(a, b, rel_tol=1e-11) for a, b in zip(found, expected, strict=True)):
            raise SystemExit(f"{name} gave {found} instead of {expected}")
        times[PEER + name] = sustained_s(launch)
        torch.cuda.empty_cache()
        cases.release_cupy_memory()
    return times


def measure(args: argparse.Namespace) -> Iterator[Row]:
    for benchmark in args.benchmarks:
        config = worker.config_of(args.build, benchmark)
        workload, params = config["workload_id"], config["params"]
        fewer = {key: value // 10 for key, value in params.items() if key.endswith("rows")}
        full = worker.repeat(args, "dataframe", workload, params)
        tenth = worker.repeat(args, "dataframe", workload, params | fewer)
        samples = {
            "perflane": [time_ms * 1e-3 for time_ms in full["real_time"]],
            "tenth": [time_ms * 1e-3 for time_ms in tenth["real_time"]],
            "peak_gb": full["peak_memory_gb"],
        }
        if workload in cases.WAYS:
            samples |= peer_times_s(workload, params)
            torch.cuda.empty_cache()
        yield Row(benchmark, samples)


if __name__ == "__main__":
    parser = harness.parser_for(__doc__, processes=5)
    parser.add_argument("--benchmarks", nargs="+", choices=DATAFRAMES.rows, default=DATAFRAMES.rows)
    harness.run(parser, measure)
