"""Times a fresh runner's first verdict on a local git remote that holds a long history.

The history is three nightly lanes of 180 benchmarks, with new software twice a year and an accept
once a year. Its records are copies of a real one, each with other digits. A remote is made once,
and is timed again as it stands if FOLDER already has it.
"""

import argparse
import hashlib
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

Record = dict[str, Any]

BENCHMARKS, LANES, BATCH = 180, 3, 5
LAST_NIGHT = datetime(2026, 6, 30, tzinfo=UTC)
# A remote has 3,000 to 4,499 loose records. It is timed with the most.
PACKED_AT, ADDED_AFTER_PACKING = 4500, 1499
# A history up to Hugging Face's limit starts unpacked. A longer one is written as packs.
MOST_UNPACKED = 100_000
PACK_BYTES = 8_000_000
LAST_DIGITS = re.compile(r"(?<=[1-9]\d{3})\d{9}(?=(e-\d+)?[,\n])")
OF_THIS_MACHINE = (
    *("family", "engine", "gpu_type", "gpu_uuid", "workload_id", "command"),
    *("recipe", "recipe_fingerprint", "hardware_profile", "hardware_profile_id"),
    *("software_profile", "software_profile_id", "environment_metadata"),
)


class File(NamedTuple):
    path: str
    text: str


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float  # of the largest process

    def __str__(self) -> str:
        return f"{self.wall_s:.2f} s ({self.cpu_s:.2f} s of CPU), {self.peak_mb:.0f} MB"


def name_of(benchmark: int) -> str:
    return f"benchmark-{benchmark:03}"


@dataclass
class History:
    """Record `i` is of benchmark `i % BENCHMARKS`. Benchmark 0 of lane 0 is this machine's."""

    template: Record
    own_run: Record
    size: int

    def time_of(self, night: int, lane: int) -> datetime:
        last = (self.size - 1) // (BENCHMARKS * LANES)
        return LAST_NIGHT + timedelta(days=night - last, hours=lane)

    def form(self, benchmark: int, lane: int, place: int) -> str:
        """A record with gaps for the % operator. `place` counts from 1 in a batch, else is 0."""
        host = self.template["environment_metadata"] | {"host_name": "elsewhere"}
        run = self.template | {"hardware_profile_id": f"hw-{lane}", "environment_metadata": host}
        if benchmark == 0:
            run |= {key: self.own_run.get(key) for key in OF_THIS_MACHINE}
            run |= {"hardware_profile_id": f"hw-{lane}", "gpu_type": "other"} if lane else {}
        # The runner fetches for its own lane, so that has a third of all the benchmarks' records.
        run |= {"lane": f"lane{lane}" if lane else "cpu"}
        run |= {"model_id": name_of(benchmark), "variant_id": name_of(benchmark)}
        run |= {"run_source": "scheduled_main", "baseline_eligible": True}
        run |= {key: f"@{key}@" for key in ("timestamp", "commit_sha", "baseline_batch")}
        run |= {"software_profile_id": run["software_profile_id"] + "@update@"}
        run |= {"sequence": "@sequence@"}
        if place:
            run |= {"baseline_reseed": True, "baseline_reseed_batch_size": BATCH}
            run |= {"baseline_reseed_batch_index": place}
        text = json.dumps(run, indent=2).replace("%", "%%").replace('"@sequence@"', "@sequence@")
        return re.sub(r"@(\w+)@", r"%(\1)s", text) + "\n"

    def records(self, benchmark: int, first: int, last: int) -> Iterator[tuple[datetime, File]]:
        forms: dict[tuple[int, int], list[str]] = {}
        noise = random.Random(first + benchmark)
        for index in range(first + (benchmark - first) % BENCHMARKS, last, BENCHMARKS):
            night, lane = divmod(index // BENCHMARKS, LANES)
            place = night % 365 + 1 if night % 365 < BATCH else 0
            if (lane, place) not in forms:
                forms[lane, place] = LAST_DIGITS.split(self.form(benchmark, lane, place))[::2]
            *parts, end = forms[lane, place]
            when = self.time_of(night, lane)
            updates_since = ((LAST_NIGHT - when).days + 90) // 182
            batch = self.time_of(night - night % 365, lane).isoformat()
            commit = hashlib.sha1(b"%d" % night).hexdigest()
            text = "".join([f"{part}{noise.getrandbits(29):09}" for part in parts]) + end
            text %= {
                "timestamp": when.isoformat(),
                "commit_sha": commit,
                "baseline_batch": batch,
                "update": f"-{updates_since}" if updates_since else "",
                "sequence": index + 1,
            }
            path = f"{name_of(benchmark)}/baseline-{batch}/{when.isoformat()}_{commit}.json"
            yield when, File(re.sub("[:+]", "_", path), text)

    def loose(self, first: int, last: int) -> Iterator[File]:
        for benchmark in range(BENCHMARKS):
            yield from (file for _, file in self.records(benchmark, first, last))

    def packs(self, last: int) -> Iterator[File]:
        """As docs/records.md describes them. Perflane's first push adds their checkpoints."""
        for benchmark in range(BENCHMARKS):
            work = f"{(self.template if benchmark else self.own_run)['workload_id']}\n"
            work += f"{name_of(benchmark)}\n1"
            folder = work.replace("\n", "_") + "-" + hashlib.sha256(work.encode()).hexdigest()[:12]
            lines: list[tuple[datetime, str]] = []
            size = 0
            for when, (path, text) in self.records(benchmark, 0, last):
                blob = hashlib.sha1(f"blob {len(text)}\0{text}".encode()).hexdigest()
                line = json.dumps({"blob": blob, "path": path, "text": text}, separators=(",", ":"))
                if (size := size + len(line)) > PACK_BYTES:
                    yield pack_of(folder, lines)
                    lines, size = [], len(line)
                lines.append((when, line + "\n"))
            yield pack_of(folder, lines)


def pack_of(folder: str, lines: list[tuple[datetime, str]]) -> File:
    text = "".join(line for _, line in lines) + '{"end":true}\n'
    span = f"{lines[0][0]:%Y%m%dT%H%M%S}_{lines[-1][0]:%Y%m%dT%H%M%S}"
    return File(f".packs/{folder}/{span}_{len(text)}_0.jsonl", text)


def git(remote: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", remote, *arguments], text=True)


def commit_files(remote: Path, files: Iterable[File]) -> None:
    parent = git(remote, "for-each-ref", "--format=from %(objectname)")
    command = ["git", "-C", str(remote), "-c", "pack.compression=1", "fast-import", "--depth=0"]
    with subprocess.Popen([*command, "--quiet"], stdin=subprocess.PIPE, text=True) as process:
        assert process.stdin is not None
        process.stdin.write(f"commit refs/heads/main\ncommitter a <a> 0 +0000\ndata 0\n{parent}")
        for path, text in files:
            process.stdin.write(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n")
    if process.returncode != 0:
        raise SystemExit("git fast-import failed")


class Runner:
    """A project of one command benchmark, which prints the template's metrics."""

    def __init__(self, perflane: Path, template: Record, folder: Path) -> None:
        self.perflane, self.folder, self.store = perflane.resolve(), folder, folder / "store"
        result = {"perflane_schema": 1, "model_id": name_of(0), "metrics": template["metrics"]}
        config = {"benchmark_id": name_of(0), "workload_id": "command"}
        params = {"command": ["cat", "../result"], "results": "stdout"}
        (folder / "perf").mkdir()
        (folder / "result").write_text(json.dumps(result))
        (folder / "perf/a.json").write_text(
            json.dumps(config | {"params": params, "run_config": {"required_gpus": 0}})
        )

    def timed(self, *arguments: str | Path, **variables: str) -> tuple[Cost, str]:
        own = {"PERFLANE_STORE": str(self.store), "PERFLANE_LOCK": str(self.folder / "lock")}
        log_file = self.folder / "log"
        start = time.perf_counter()
        with (
            log_file.open("w") as log,
            subprocess.Popen(
                [self.perflane, *arguments],
                cwd=self.folder,
                env=os.environ | own | {"PERFLANE_CONFIGS": "perf"} | variables,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            ) as process,
        ):
            assert process.stdout is not None
            output = process.stdout.read()
            _, status, used = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise SystemExit(f"perflane {arguments[0]} failed:\n{output}{log_file.read_text()}")
        wall_s = time.perf_counter() - start
        return Cost(wall_s, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6), output

    def verdict(self, *arguments: str | Path, **variables: str) -> Cost:
        cost, output = self.timed(*arguments, "--json", **variables)
        if len(json.loads(output)[0]["baseline_timestamps"]) != BATCH:
            raise SystemExit("the verdict found no whole baseline, so its time means nothing")
        return cost


def median_of(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def write_history(remote: Path, history: History) -> None:
    """All but the records that are added after packing."""
    draft = remote.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    subprocess.run(["git", "init", "--quiet", "--bare", "-b", "main", draft], check=True)
    pushed = history.size - ADDED_AFTER_PACKING
    packed = pushed - PACKED_AT if history.size > MOST_UNPACKED else 0
    if packed:
        commit_files(draft, history.packs(packed))
    commit_files(draft, history.loose(packed, pushed))
    draft.rename(remote)


def make_remote(remote: Path, history: History, runner: Runner) -> None:
    unpushed = remote.with_suffix(".unpushed")
    if not unpushed.exists():
        write_history(unpushed, history)
    cost, _ = runner.timed("push", "--remote", unpushed)
    print(f"- The first push, which reads every record, packs and writes checkpoints: {cost}")
    commit_files(unpushed, history.loose(history.size - ADDED_AFTER_PACKING, history.size))
    unpushed.rename(remote)


def time_fresh_runner(remote: Path, runner: Runner, repeats: int) -> None:
    def pull_request() -> Cost:
        shutil.rmtree(runner.store, ignore_errors=True)
        os.sync()
        return runner.verdict("ci", "--lane=cpu", "--remote", remote, BUILDKITE_PULL_REQUEST="1")

    def megabytes(folder: Path) -> str:
        return f"{sum(file.stat().st_blocks for file in folder.rglob('*')) * 512 / 1e6:,.0f} MB"

    files = git(remote, "ls-tree", "-r", "--name-only", "main").count("\n")
    print(f"- The remote: {files:,} files, {megabytes(remote)}")
    costs = [pull_request() for _ in range(repeats)]
    print(f"- A fresh runner's `ci`, as the median of {repeats}: {median_of(costs)}")
    print(f"- The slowest of those: {max(costs)}")
    print(f"- It fetched {megabytes(runner.store / '.remote')}", end="")
    print(f", and its store has {megabytes(runner.store)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("record", type=Path, help="a record of a workload that passed")
    parser.add_argument("folder", type=Path, help="keeps the remotes")
    parser.add_argument("--perflane", type=Path, default="build/bin/perflane")
    parser.add_argument("--records", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    template = json.loads(options.record.read_text())
    options.folder.mkdir(parents=True, exist_ok=True)
    for size in options.records:
        remote = options.folder.resolve() / f"{size}.git"
        with tempfile.TemporaryDirectory(dir=remote.parent) as folder:
            runner = Runner(options.perflane, template, Path(folder))
            history = History(template, json.loads(runner.timed("run", "--json")[1])[0], size)
            sample = next(history.loose(size - 1, size)).text
            print(f"{size:,} records of {len(sample) / 1e3:.1f} kB:")
            if not remote.exists():
                shutil.rmtree(runner.store)
                make_remote(remote, history, runner)
            time_fresh_runner(remote, runner, options.repeats)


if __name__ == "__main__":
    main()
