#!/usr/bin/env python3
"""Alternates perflane and fio on the same job files, and compares their rates."""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import harness
import worker
from harness import Fact, Row

SEQUENTIAL = "ioengine=io_uring bs=1m size=2g iodepth=32"
CHECKPOINT = "ioengine=io_uring rw=write bs=8m size=1g iodepth=4 end_fsync=1"
RANDOM = "bs=4k size=1g overwrite=1 time_based runtime=1"
# perflane keeps one latency for each request, so fio keeps no more.
ONE_LATENCY = ("--lat_percentiles=1", "--disable_slat=1", "--disable_clat=1", "--disk_util=0")
JOBS = {
    "seq-read": f"{SEQUENTIAL} rw=read",
    "seq-write": f"{SEQUENTIAL} rw=write",
    "rand-read-depth1": f"{RANDOM} ioengine=io_uring rw=randread iodepth=1",
    "rand-read-depth64": f"{RANDOM} ioengine=io_uring rw=randread iodepth=64",
    "rand-write-depth1": f"{RANDOM} ioengine=io_uring rw=randwrite iodepth=1",
    "rand-write-depth64": f"{RANDOM} ioengine=io_uring rw=randwrite iodepth=64",
    "mixed": f"{RANDOM} ioengine=io_uring rw=randrw rwmixread=70 iodepth=32",
    "checkpoint": CHECKPOINT,
    "rand-read-pread": f"{RANDOM} ioengine=psync rw=randread",
}


@dataclass(frozen=True)
class Run:
    gbps: float
    median_latency_s: float


def run_perflane(build: Path, job_file: Path) -> Run:
    # Where io_uring is forbidden this fails, instead of setting threads against fio's ring.
    engine = "io_uring" if "io_uring" in job_file.read_text() else "threads"
    params = {"job_file": job_file, "scratch_dir": job_file.parent, "io_engine": engine}
    result = worker.measure(build, "storage", "storage-fio", params)
    return Run(result["job_gbps"], result["job_latency_p50_s"])


def run_fio(job_file: Path) -> Run:
    # perflane's buffers lie in huge pages. fio's own option needs some that root has reserved, so
    # glibc gives it transparent ones. Unaligned, its first and last buffers would lie outside them.
    pages = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
    # Like perflane, fio gets a new file each time.
    result = subprocess.run(
        ["fio", "--output-format=json", *ONE_LATENCY, "--unlink=1", "-"],
        input=job_file.read_text() + "iomem_align=2m\n",
        cwd=job_file.parent,
        env=os.environ | pages,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        raise SystemExit(f"fio failed:\n{result.stdout[-2000:]}{result.stderr}")
    job = json.loads(result.stdout[result.stdout.index("{") :])["jobs"][0]
    busier = max(job["read"], job["write"], key=lambda side: side["total_ios"])
    return Run(
        (job["read"]["bw_bytes"] + job["write"]["bw_bytes"]) / 1e9,
        busier["lat_ns"]["percentile"]["50.000000"] / 1e9,
    )


def compare(name: str, build: Path, folder: Path, rounds: int) -> Row:
    job_file = folder / "job.fio"
    job_file.write_text("\n".join(["[job]", "direct=1", *JOBS[name].split(), ""]))
    ours: list[Run] = []
    theirs: list[Run] = []
    for turn in range(2 * rounds):
        # A file system may discard the last turn's file at its next commit, on this turn's clock.
        os.sync()
        # A B B A, so that a drive that is slowing down favours neither.
        if turn % 4 in {0, 3}:
            ours.append(run_perflane(build, job_file))
        else:
            theirs.append(run_fio(job_file))
    samples = {}
    for side, runs in (("perflane", ours), ("fio", theirs)):
        samples[side] = [run.gbps for run in runs]
        samples[f"{side}_latency_s"] = [run.median_latency_s for run in runs]
    return Row(name, samples)


def measure(args: argparse.Namespace) -> Iterator[Row | Fact]:
    if not args.folder.is_dir():
        raise SystemExit(f"{args.folder} is not a folder")
    if shutil.which("fio") is None:
        raise SystemExit("fio is missing; install it with apt-get install fio")
    version = subprocess.check_output(["fio", "--version"], text=True)
    yield Fact("fio", version.strip().removeprefix("fio-"))
    mount = subprocess.check_output(["df", "--output=source,fstype", args.folder], text=True)
    device, file_system = mount.split()[-2:]
    yield Fact("drive", f"{Path(device).name} ({file_system})")
    with tempfile.TemporaryDirectory(prefix="perflane-fio-", dir=args.folder) as folder:
        for job in args.jobs:
            yield compare(job, args.build, Path(folder), args.rounds)


if __name__ == "__main__":
    parser = harness.parser_for(__doc__)
    parser.add_argument(
        "--folder",
        type=Path,
        default=Path(os.environ.get("PERFLANE_SCRATCH_DIR") or "/var/tmp"),
        help="on the drive to test, with 3 GB free (default: %(default)s)",
    )
    parser.add_argument(
        "--rounds", type=harness.at_least(1), default=5, help="turns for each side (default: 5)"
    )
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS), help="default: all")
    harness.run(parser, measure)
