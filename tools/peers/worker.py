"""Runs perflane, or one of its workers alone, in a fresh process."""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any


def config_of(build: Path, benchmark: str) -> Any:
    """One of the configs that were built or installed with the workers."""
    folder = build / "share" / "perflane" / "configs"
    for file in folder.glob(f"*/{benchmark}.json"):
        return json.loads(file.read_text())
    raise SystemExit(f"{folder} has no config of {benchmark}")


def rows_of(build: Path, family: str, flags: list[str]) -> Any:
    """Google Benchmark's rows. Exits if the worker fails or finds its output wrong."""
    program = build / "libexec" / "perflane" / f"perflane-{family}"
    if not program.is_file():
        raise SystemExit(f"{program} is missing; build perflane with ./run, or pass --build")
    command = [str(program), *flags, "--benchmark_format=json"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed:\n{result.stdout[-2000:]}{result.stderr}")
    return json.loads(result.stdout)["benchmarks"]


def measure(
    build: Path, family: str, workload: str, params: Mapping[str, object]
) -> dict[str, float]:
    """The median of each metric."""
    flags = [f"--param={key}={value}" for key, value in params.items()]
    rows = rows_of(build, family, [f"--workload={workload}", *flags])
    # A single sample has no row of aggregates.
    median = next((row for row in rows if row.get("aggregate_name") == "median"), rows[0])
    return {name: value for name, value in median.items() if isinstance(value, float)}


def by_metric(runs: Sequence[Mapping[str, float]]) -> dict[str, list[float]]:
    return {name: [run[name] for run in runs] for name in runs[0]}


def repeat(
    args: argparse.Namespace, family: str, workload: str, params: Mapping[str, object]
) -> dict[str, list[float]]:
    """Each metric's median in each of --processes fresh processes."""
    return by_metric([measure(args.build, family, workload, params) for _ in range(args.processes)])


def repeat_llm(args: argparse.Namespace, workload: str, **params: object) -> dict[str, list[float]]:
    """With --tiny, a toy of the model's kind runs on the host."""
    toy = {"backend": "reference", "shape": "tiny"} if args.tiny else {}
    return repeat(args, "llm", workload, params | toy)


def record_of(build: Path, benchmark: str) -> Any:
    """The record of one fresh process, as a user starts it."""
    with tempfile.TemporaryDirectory() as store:
        result = subprocess.run(
            [build / "bin" / "perflane", "run", f"^{benchmark}$", "--json", "--store", store],
            env=os.environ | {"PERFLANE_TIER": "nightly"},
            capture_output=True,
            check=False,
        )
    records = json.loads(result.stdout or "[]")
    if result.returncode != 0 or not records:
        raise SystemExit(f"{benchmark} failed or was skipped:\n{result.stderr.decode()}")
    return records[0]


def bandwidth_gbps(build: Path, *, on_host: bool) -> float:
    """A copy's rate counts each byte once, and the memory moves it twice."""
    if on_host:
        return 2 * measure(build, "memory", "host-copy", {"bytes": 1 << 24})["gbps"]
    copy = measure(build, "memory", "device-copy", {})
    return 2 * max(copy["memcpy_gbps"], copy["kernel_gbps"])
