#!/usr/bin/env python3
"""Tries the gate on a real GPU: unchanged runs, slowed work, another card, a competing process.

It times things, so it is no unit test. Run `./run tests` first. Exits 1 if the gate errs.
"""

import argparse
import collections
import contextlib
import itertools
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

GEMM_AND_COPIES = "^(gemm-rested-.*|device-copy|transfer-pinned)$"
LONG_GEMM = "^gemm-rested-fp32$"  # A shorter one can fit in a single turn on a shared GPU.
SUSTAINED_GEMM = "^gemm-sustained-bf16$"
WAN = "wan-t2v-1.3b-1gpu"
# 1.35% more tokens than at 480x832, which with attention's square is 2% more FLOPs.
LARGER_WAN = """#!/usr/bin/env python3
import json, os, sys
for argument in sys.argv:
    if argument.startswith("--request="):
        with open(argument[10:], "r+") as file:
            request = json.load(file)
            request["generation_kwargs"] |= {{"height": 496, "width": 816}}
            file.seek(0)
            file.truncate()
            json.dump(request, file)
os.execv({worker!r}, sys.argv)
"""


class Gate:
    def __init__(self, build, folder):
        self.build, self.folder = build.resolve(), folder

    def records(self, *arguments, source="local", **variables):
        command = [self.build / "bin/perflane", *arguments, "--json"]
        settings = {"PERFLANE_STORE": str(self.folder / "store"), "PERF_RUN_SOURCE": source}
        result = subprocess.run(
            command,
            env=os.environ | settings | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        records = json.loads(result.stdout or "[]")
        if not records:
            raise SystemExit(result.stderr)
        return records

    def unchanged(self, runs):
        """As scheduled runs of main, so that the limits tighten as they would there."""
        print(self.records("calibrate", GEMM_AND_COPIES)[0]["gpu_type"])
        statuses = collections.Counter()
        repeated = 0
        for _ in range(runs):
            records = self.records("run", GEMM_AND_COPIES, source="scheduled_main")
            for record in records:
                statuses[record["comparison_status"]] += 1
                repeated += len(record["attempts"]) > 1
                if record["comparison_status"] != "PASS":
                    print(record["model_id"], record["comparison_status_reason"])
        print(f"{runs} unchanged runs: {dict(statuses)}; {repeated} measured again")
        for record in records:
            limits = (rule for rule in record["regression_thresholds"].values() if rule["gated"])
            print(f"  {record['model_id']}:", *(f"{x['threshold_percent']:.1%}" for x in limits))
        return set(statuses) == {"PASS"}

    def side(self, slowdown, name="times"):
        """A build folder whose one kernel does `slowdown` times its work."""
        root = self.folder / f"{name}-{slowdown}"
        worker = root / "libexec/perflane/perflane-slowable"
        config = root / "share/perflane/configs/slowable.json"
        program = shlex.quote(str(self.build / "tests/gpu_gate/perflane-slowable"))
        names = dict.fromkeys(("benchmark_id", "workload_id", "variant_id"), "slowable")
        for file, text in (
            (worker, f'#!/bin/sh\nSLOWDOWN={slowdown} exec {program} "$@"\n'),
            (config, json.dumps({"config_schema_version": 2, "benchmark_version": 1} | names)),
        ):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        worker.chmod(0o755)
        return root

    def paired(self, slowdown, tries, wanted):
        sides = self.side(1, "base"), self.side(slowdown)
        records = [self.records("ab", *sides)[0] for _ in range(tries)]
        right = sum(record["comparison_status"] == wanted for record in records)
        losses = [record["comparisons"][0]["loss"] for record in records]
        pairs = [record["paired"]["pairs"] for record in records]
        print(
            f"ab at {slowdown} times the work: {wanted} in {right} of {tries}; losses "
            f"{min(losses):+.2%} to {max(losses):+.2%}, from {min(pairs)} to {max(pairs)} pairs"
        )
        return right == tries

    def copy(self):
        """This build's workers and configs, as another side."""
        root = self.folder / "copy"
        for part in ("libexec", "share/perflane"):
            shutil.copytree(self.build / part, root / part, dirs_exist_ok=True)
        return root

    def timed(self, *arguments, **variables):
        start = time.monotonic()
        records = self.records(*arguments, **variables)
        for record in records:
            print(" ", record["model_id"], record["comparison_status"], *record["warnings"])
            print("   ", record["comparison_status_reason"])
        seconds = time.monotonic() - start
        print(f"{seconds:.0f} s on {records[0]['gpu_type']} {records[0]['gpu_uuid']}")
        return {record["comparison_status"] for record in records}, seconds

    def unchanged_wan(self):
        base = self.copy()
        tries = [self.timed("ab", base, self.build, f"^{WAN}$") for _ in range(5)]
        return all(statuses == {"PASS"} and seconds <= 120 for statuses, seconds in tries)

    def larger_wan(self):
        head = self.copy()
        worker = "libexec/perflane/perflane-wan"
        (head / worker).write_text(LARGER_WAN.format(worker=str(self.build / worker)))
        return self.timed("ab", self.build, head, f"^{WAN}$")[0] == {"REGRESSION"}

    def slowable(self, slowdown):
        root = self.side(slowdown)
        return {
            "PERFLANE_WORKERS": str(root / "libexec/perflane"),
            "PERFLANE_CONFIGS": str(root / "share/perflane/configs"),
        }

    def by_history(self):
        """At a desk, with no base and a new baseline."""
        self.records("calibrate", **self.slowable(1))
        holds = True
        for slowdown, wanted in ((1, "PASS"), (1.06, "REGRESSION")):
            variables = self.slowable(slowdown) | {"PERFLANE_EXPLAIN": "0"}
            records = [self.records("run", **variables)[0] for _ in range(10)]
            right = sum(record["comparison_status"] == wanted for record in records)
            print(f"run at {slowdown} times the work: {wanted} in {right} of 10")
            holds &= right == len(records)
        return holds

    def first_card(self):
        """Calibrates the kernel that other_card() slows. Add the tier with `perflane calibrate`."""
        return self.timed("calibrate", **self.slowable(1))[0] == {"PASS"}

    def other_card(self):
        slowed, _ = self.timed("run", "--base", self.side(1), source="pr", **self.slowable(1.02))
        unchanged, _ = self.timed("run", "--base", self.copy(), source="pr")
        return slowed == {"REGRESSION"} and unchanged == {"PASS"}

    @contextlib.contextmanager
    def rival(self, size):
        """Another process, which runs GEMMs back to back."""
        command = [self.build / "libexec/perflane/perflane-gemm", "--workload=gemm"]
        command += ["--param=timing=sustained", "--param=seconds=60", f"--param=size={size}"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as it:
            try:
                time.sleep(3)
                yield it
            finally:
                it.kill()

    def competing(self):
        self.records("calibrate", LONG_GEMM)
        with self.rival(8192):
            record = self.records("run", LONG_GEMM)[0]
        print("beside another process:", record["comparison_status"], record["machine_evidence"])
        return record["comparison_status"] == "MACHINE_DEGRADED"

    def bursts(self):
        """A rival that rests so often that a look before or after a run finds the GPU idle."""

        def interrupt(process):
            orders = itertools.cycle((signal.SIGSTOP, signal.SIGCONT))
            while process.poll() is None:
                process.send_signal(next(orders))
                time.sleep(0.7)

        with self.rival(2048) as other:
            threading.Thread(target=interrupt, args=[other]).start()
            record = self.records("run", SUSTAINED_GEMM, PERFLANE_TIER="nightly")[0]
        print("beside bursts:", record["machine_evidence"])
        return any("during the run" in words for words in record["machine_evidence"])


TRIALS = {
    "unchanged": lambda gate, runs: gate.unchanged(runs),
    "slowed": lambda gate, _: gate.paired(1.02, 10, "REGRESSION") & gate.paired(1, 3, "PASS"),
    "by-history": lambda gate, _: gate.by_history(),
    "competing": lambda gate, _: gate.competing(),
    "bursts": lambda gate, _: gate.bursts(),
    "wan": lambda gate, _: gate.unchanged_wan(),
    "larger-wan": lambda gate, _: gate.larger_wan(),
}
# These two share a store, and are run in turn on two cards.
ON_TWO_CARDS = {
    "first-card": lambda gate, _: gate.first_card(),
    "other-card": lambda gate, _: gate.other_card(),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--runs", type=int, default=30, help="unchanged runs (default: 30)")
    parser.add_argument("--keep", type=Path, help="a folder for the stores, kept afterwards")
    parser.add_argument(
        "--only", choices=TRIALS | ON_TWO_CARDS, action="append", help="default: those for one card"
    )
    args = parser.parse_args()
    results = []
    for name in args.only or TRIALS:
        with tempfile.TemporaryDirectory() as scratch:
            folder = "cards" if name in ON_TWO_CARDS else name
            gate = Gate(args.build, args.keep / folder if args.keep else Path(scratch))
            results.append((TRIALS | ON_TWO_CARDS)[name](gate, args.runs))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
