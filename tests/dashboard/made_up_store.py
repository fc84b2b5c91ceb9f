"""Stores of invented records, for the browser tests. Nothing here was measured.

`python3 made_up_store.py FOLDER [changes]` writes one of the two, for work on the page.
"""

import hashlib
import json
import math
import random
import statistics
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

FIRST_DAY = datetime(2026, 3, 1, 2, tzinfo=UTC)
DEVICES = {"h100": "NVIDIA H100 80GB HBM3", "gb10": "NVIDIA GB10", "l40s": "NVIDIA L40S"}
UNITS = {"tflops": "TFLOPS", "gbps": "GB/s"}
STAGES = {"text_encoder_time_s": 0.05, "dit_time_s": 0.65, "vae_decode_time_s": 0.3}
KINDS = {"tflops": "compute", "gbps": "memory_bandwidth"} | dict.fromkeys(STAGES, "stage_time")
REPOSITORY = "https://git.example/team/model"
ATTENTION = "attention_forward<__nv_bfloat16, 128, causal>"


def commit_of(day):
    return hashlib.sha1(str(day).encode()).hexdigest()


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def explanation(*causes, base_s=2.0, unexplained_s=0.01):
    """Each cause is its kind, its name, and its seconds in base and in head."""
    keys = ("kind", "name", "base_s", "head_s")
    return {
        "tool": "cupti",
        "base_s": base_s,
        "head_s": base_s + unexplained_s + sum(head - base for _, _, base, head in causes),
        "causes": [dict(zip(keys, cause, strict=True), change="changed") for cause in causes],
    }


def telemetry(noise):
    times = [step / 20 for step in range(80)]
    busy = [1 <= time <= 3.5 for time in times]
    return {
        "sm_clock_mhz": {"value": 1700, "min": 1680, "max": 1980},
        "power_w": {"value": 500, "min": 110, "max": 510},
        "temperature_c": {"value": 60, "min": 41, "max": 66},
        "memory_used_bytes": {"value": None, "reason": "Not Supported"},
        "throttle_reasons": {"value": ["power_cap"]},
        "series": {
            "t_s": times,
            "sm_clock_mhz": [noise.randrange(1680, 1720, 15) if on else 1980 for on in busy],
            "power_w": [noise.gauss(500, 4) if on else 110 for on in busy],
            "temperature_c": [round(41 + 25 * math.tanh(max(0, time - 1))) for time in times],
            "timed_from_s": 1.5,
            "timed_until_s": 3.5,
        },
    }


class Store:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.noise = random.Random(1)
        self.count = 0
        self.eligible = {}

    def write(self, record):
        self.count += 1
        (self.folder / f"{self.count}.json").write_text(json.dumps(record))

    def names(self, name, lane, day, cudnn="9.14.0"):
        software = {"libraries": {"cudnn": cudnn}}
        return {
            "model_id": name,
            "timestamp": (FIRST_DAY + timedelta(days=day, microseconds=self.count)).isoformat(),
            "gpu_type": DEVICES[lane],
            "workload_id": name.split("-")[0],
            "variant_id": name,
            "benchmark_version": 1,
            "recipe_fingerprint": digest(name),
            "hardware_profile_id": f"hw-{digest(lane)}",
            "software_profile": software,
            "software_profile_id": f"sw-{digest(software)}",
            "run_source": "scheduled_main",
            "commit_sha": commit_of(day),
            "branch": "main",
        }

    def metric(self, name, value):
        entry = {
            "value": value,
            "unit": UNITS.get(name, "s"),
            "better": "higher" if name in UNITS else "lower",
            "kind": KINDS.get(name, "time"),
            "samples": [value * self.noise.gauss(1, 0.004) for _ in range(20)],
            "deviation": 0.004,
        }
        if name in UNITS:
            entry["share_of_peak"] = value / (1000 if name == "tflops" else 3350)
        return entry

    def run(self, name, lane, day, values, cudnn="9.14.0", **fields):
        """A run judged against the last five eligible ones, with a limit of 5%."""
        history = self.eligible.setdefault((name, lane, cudnn), [])
        if fields.get("baseline_reseed"):
            history.clear()
        comparisons = []
        for metric, value in values.items() if history else ():
            baseline = statistics.median(past[metric] for past in history[-5:])
            limit = baseline * (0.95 if metric in UNITS else 1.05)
            passed = value >= limit if metric in UNITS else value <= limit
            comparisons.append(
                {
                    "metric": metric,
                    "rule": "baseline",
                    "baseline": baseline,
                    "limit": limit,
                    "passed": passed,
                }
            )
        status = "PASS" if all(item["passed"] for item in comparisons) else "REGRESSION"
        is_anchor = fields.get("baseline_seed") or fields.get("baseline_reseed")
        record = self.names(name, lane, day, cudnn) | {
            "perflane_schema": 1,
            "lane": lane,
            "family": {"copy": "memory"}.get(name.split("-")[0], name.split("-")[0]),
            "engine": "perflane-cuda",
            "weights": "seeded" if name.startswith("wan") else None,
            "comparison_status": status if history or is_anchor else "CALIBRATION_NEEDED",
            "comparison_status_reason": f"the reason of day {day}",
            "metrics": {metric: self.metric(metric, value) for metric, value in values.items()},
            "comparisons": comparisons,
            "telemetry": telemetry(self.noise),
        }
        record |= fields
        record["success"] = record["comparison_status"] in ("PASS", "CALIBRATION_NEEDED")
        record["baseline_eligible"] = (
            record["comparison_status"] == "PASS" and record["run_source"] == "scheduled_main"
        )
        if record["baseline_eligible"]:
            history.append(values)
        self.write(record)

    def nightly(self, name, lane, days, metric, level, **fields):
        for day in days:
            value = level * self.noise.gauss(1, 0.003)
            values = {metric: value}
            if metric == "latency":
                values |= {stage: share * value for stage, share in STAGES.items()}
            self.run(name, lane, day, values, **fields)

    def seeded(self, name, lane, days, metric, level, **fields):
        """A run without a baseline, a seed, and then ordinary runs."""
        self.nightly(name, lane, days[:1], metric, level, **fields)
        seed = {"baseline_seed": True, "baseline_seed_reason": "first calibration"}
        self.nightly(name, lane, days[1:2], metric, level, **seed, **fields)
        self.nightly(name, lane, days[2:], metric, level, **fields)

    def paired(self, name, day, base, head, base_day, pr="52", **fields):
        """A pull request's latency on the H100, from nine pairs with a margin of 1%."""
        loss = head / base - 1
        compared = {"metric": "latency", "rule": "paired", "baseline": base, "limit": 1.01 * base}
        compared |= {"passed": loss < 0.01, "loss_interval": [loss - 0.002, loss + 0.002]}
        pair = {
            "run_source": "pr",
            "pr_number": pr,
            "branch": "fuse-norms",
            "commit_subject": "Fuse the norms into attention",
            "repository_url": REPOSITORY,
            "comparison_status": "PASS" if compared["passed"] else "REGRESSION",
            "comparisons": [compared],
            "paired": {"pairs": 9, "base_commit": commit_of(base_day)},
            "gains": ["latency is better"] if loss < -0.012 else [],
        }
        self.run(name, "h100", day, {"latency": head}, **pair | fields)

    def fastvideo(self, name, lane, day, latency, status="PASS"):
        self.write(
            self.names(name, lane, day)
            | {stage: share * latency for stage, share in STAGES.items()}
            | {"recipe": {"model": {"model_path": "Wan-AI/Wan2.1"}}}
            | {"latency": latency, "throughput": 45 / latency, "comparison_status": status}
            | {"success": status == "PASS", "baseline_eligible": status == "PASS"}
        )

    def soak(self, name, lane, day, verdict, findings=()):
        runs = range(1, 41)
        report = {
            "verdict": verdict,
            "findings": [{"fails": True, "text": text} for text in findings],
            "not_judged": ["ECC errors: the GPU does not count them"],
            "ending": "finished",
            "runs": 40,
            "failed_runs": 1,
            "duration_s": 720,
            "timed_s": 200,
            "throttled_s": {"power_cap": 50},
            "metric": "tflops",
            "metrics": {
                "tflops": {
                    "unit": "TFLOPS",
                    "median": 88,
                    "limit_could_hold": 0.031,
                    "against_temperature": {"from": 52, "to": 88, "slowdown": 0.042},
                }
            },
            "memory": {"host": {"used_bytes": 1.4e9, "growth_across_bytes": 4e8}},
            "outputs": {"compared_runs": 39, "differing_runs": 0},
            "failures": [{"cause": "killed by SIGSEGV", "runs": 1}],
            "columns": {
                "run": list(runs),
                "failed": [int(run == 17) for run in runs],
                "values": {"tflops": [None if run == 17 else 90 - run / 10 for run in runs]},
                "temperature_c": [50 + run for run in runs],
                "host_bytes": [1e9 + 1e7 * run for run in runs],
            },
        }
        self.run(name, lane, day, {"tflops": 1.0}, soak=report, run_source="local")


def team_store(folder):
    """Sixty days on three lanes."""
    store = Store(folder)
    days = range(60)

    store.seeded("gemm-fp16", "h100", days[:55], "tflops", 700)
    store.nightly("gemm-fp16", "h100", days[55:], "tflops", 630)
    store.run("gemm-fp16", "h100", 59.5, {"tflops": 700}, run_source="pr", pr_number="41")

    store.seeded("wan-t2v", "h100", days[:20], "latency", 2.0)
    store.run("wan-t2v", "h100", 19.5, {}, comparison_status="INFRA_ERROR")
    store.nightly("wan-t2v", "h100", days[20:28], "latency", 2.0)
    store.nightly("wan-t2v", "h100", [27.5], "latency", 2.03, run_source="local")
    store.nightly("wan-t2v", "h100", [27.6], "latency", 2.2, comparison_status="MACHINE_DEGRADED")
    store.nightly("wan-t2v", "h100", days[28:42], "latency", 1.86)
    store.seeded("wan-t2v", "h100", days[42:], "latency", 1.8, cudnn="9.19.0")

    store.seeded("copy-device", "h100", days, "gbps", 3000)
    store.seeded("gemm-fp8", "h100", days, "tflops", 900)
    store.nightly("copy-device", "gb10", days[57:], "gbps", 240, run_source="local")
    store.seeded("gemm-fp16", "gb10", days, "tflops", 90)
    store.soak("gemm-fp16", "gb10", 59.5, "UNSTABLE", ["host memory grew by 0.4 GB"])

    for day, latency in enumerate([30.0, 30.2, 29.8, 30.1, 29.9, 30.3]):
        store.fastvideo("wan-t2v-2gpu", "l40s", day, latency)
    return store


def changes_store(folder):
    """A week of main, whose last night is bisected, and a pull request with each kind of result."""
    store = Store(folder)
    names = ("wan-t2v", "wan-i2v", "llm-decode", "llm-prefill", "caption", "sort", "join")
    for name in names:
        store.seeded(name, "h100", range(7), "latency", 2.0, repository_url=REPOSITORY)
    slower = explanation(
        ("slower", ATTENTION, 0.8, 0.96),
        ("copies", "Copies from host to device", 0.01, 0.05),
        ("faster", "rms_norm", 0.1, 0.09),
    ) | {"timelines": ["/runner/base.json", "/runner/head.json"]}
    stall = explanation(("host_wait", "The GPU", 0.02, 0.31))
    store.paired("wan-t2v", 6.5, 2.0, 2.2, 6, explanation=slower)
    store.paired(
        "wan-i2v", 6.5, 2.0, 2.1, 6, explanation=explanation(("slower", ATTENTION, 1, 1.09))
    )
    store.paired("llm-decode", 6.5, 2.0, 2.3, 6, explanation=stall)
    store.paired("llm-prefill", 6.5, 2.0, 2.06, 6, explanation={"obstacle": "install CUPTI"})
    store.paired("caption", 6.5, 2.0, 2.0, 6, comparison_status="WRONG_OUTPUT")
    store.paired("sort", 6.5, 2.0, 1.6, 6)
    store.paired("join", 6.5, 2.0, 2.004, 6)
    step = {
        "commit": commit_of(6.8),
        "subject": "Sort in two passes",
        "loss": 0.19,
        "untested": ["a"],
    }
    bisected = {
        "slow_commits": [step],
        "repository_url": REPOSITORY,
        "commit_subject": "Tidy the docs",
    }
    store.run("sort", "h100", 7, {"latency": 2.4}, **bisected)
    return store


if __name__ == "__main__":
    (changes_store if sys.argv[2:] == ["changes"] else team_store)(sys.argv[1])
