"""Times a verdict and the dashboard on long histories, made of copies of one real record."""

import argparse
import copy
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

Record = dict[str, Any]

FIRST_DAY = datetime(2024, 1, 1, tzinfo=UTC)
HISTORY = timedelta(days=730)
REPEATS = 5


def run_of(template: Record, benchmark: int, age: float, noise: float) -> Record:
    """An eligible run; `age` goes from 0 to 1 over the history, with new software twice a year."""
    name = f"benchmark-{benchmark:03}"
    run: Record = template | {
        "model_id": name,
        "variant_id": name,
        "timestamp": (FIRST_DAY + age * HISTORY).isoformat(),
        "commit_sha": random.Random(age).randbytes(20).hex(),
        "software_profile_id": f"sw-{min(int(4 * age), 3)}",
        "run_source": "scheduled_main",
        "comparison_status": "PASS",
        "baseline_eligible": True,
        "metrics": copy.deepcopy(template["metrics"]),
    }
    for metric in run["metrics"].values():
        if metric["value"] is not None:
            metric["value"] *= 1 + noise
    return run


def fill(store: Path, template: Record, records: int, benchmarks: int) -> None:
    noise = random.Random(0)
    runs = records // benchmarks
    for benchmark in range(benchmarks):
        for index in range(runs):
            run = run_of(template, benchmark, index / runs, noise.gauss(0, 0.003))
            folder = store / run["model_id"] / run["timestamp"][:7]
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{index}.json").write_text(json.dumps(run))


def timed(command: list[str]) -> tuple[float, float, bytes]:
    """Seconds, peak resident MB and standard output."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise SystemExit(f"{' '.join(command)} exited with {process.returncode}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, output


def measure(perflane: str, template: Record, records: int, benchmarks: int, folder: Path) -> str:
    store, result, page = folder / "store", folder / "result.json", folder / "page.html"
    fill(store, template, records, benchmarks)
    result.write_text(json.dumps(run_of(template, 0, 1.0, 0.0)))
    os.sync()
    compare = [perflane, "compare", str(result), "--store", str(store), "--json"]
    cold_s, _, output = timed(compare)
    if not json.loads(output)[0]["baseline_timestamps"]:
        raise SystemExit("the verdict found no baseline, so its time means nothing")
    warm_s = statistics.median(timed(compare)[0] for _ in range(REPEATS))
    report = [perflane, "report", "--html", str(page), "--store", str(store)]
    report_s, report_mb, _ = sorted(timed(report) for _ in range(3))[1]
    return (
        f"| {records:,} | {benchmarks} | {cold_s:.1f} s | {warm_s:.3f} s | {report_s:.1f} s "
        f"| {report_mb:.0f} MB | {page.stat().st_size / 1e6:.1f} MB |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("record", type=Path, help="any record from a store")
    parser.add_argument("--perflane", default="build/bin/perflane")
    parser.add_argument("--records", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--benchmarks", type=int, nargs="+", default=[200, 1])
    options = parser.parse_args()
    template = json.loads(options.record.read_text())
    print(f"Each record has {len(json.dumps(template)) / 1e3:.1f} kB.\n")
    print("| Records | Benchmarks | First verdict | Verdict | Dashboard | Its memory | Its file |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    for records in options.records:
        for benchmarks in options.benchmarks:
            with tempfile.TemporaryDirectory() as folder:
                row = measure(options.perflane, template, records, benchmarks, Path(folder))
            print(row, flush=True)


if __name__ == "__main__":
    main()
