#!/usr/bin/env python3
"""Gates small new projects with an installed perflane, as their owners would, and times that.

--build is the prefix of a package, or the virtual environment of a wheel. Each trial makes a git
project in a temporary folder, with one commit that changes no code and one with a planted slowdown.
The first must pass, and the second fail by exactly the benchmarks that it slows. pytest with
pytest-benchmark, hyperfine, llama-bench, and CMake with Google Benchmark must be installed for
their trials.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import harness
import random_gguf
from harness import Row

PYTHON_CODE = """\
def count_known(words, vocabulary):
    known = set(vocabulary)
    return sum(word in known for word in words)
"""
PYTHON_TESTS = """\
from text import count_known

WORDS = [str(number * 7919 % 1000) for number in range(2000)]

def test_count_known(benchmark):
    assert benchmark(count_known, WORDS, WORDS[:50]) == 100

def test_sort(benchmark):
    benchmark(sorted, WORDS)
"""
PRIMES = "BEGIN { for (n = 2; n < 15000; n++) for (d = 2; d * d <= n && n % d; d++); }\n"
SQUARES = "BEGIN { for (n = 0; n < 300000; n++) sum += n * n }\n"
LLAMA_LAUNCHER = """\
taskset -pc {cpu} $$ >/dev/null
exec llama-bench --model "$1" --threads 1 -p 64 -n 16 --repetitions 3 --output json
"""
CMAKE_LISTS = """\
cmake_minimum_required(VERSION 3.25)
project(hashes CXX)
find_package(benchmark REQUIRED)
add_executable(t hashes.cpp)
target_link_libraries(t PRIVATE benchmark::benchmark_main)
"""
CPP_CASES = """\
#include <benchmark/benchmark.h>

static void mix(benchmark::State& state, long rounds) {
  unsigned long hash = 1;
  for (auto _ : state) {
    for (long i = 0; i < rounds; ++i) hash = (hash ^ (hash >> 29)) * 0x9E3779B97F4A7C15;
    benchmark::DoNotOptimize(hash);
  }
}
static void hash_block(benchmark::State& state) { mix(state, 100 * state.range(0)); }
static void hash_key(benchmark::State& state) { mix(state, 500); }
BENCHMARK(hash_block)->DenseRange(1, 99);
BENCHMARK(hash_key);
"""


@dataclass
class Trial:
    files: dict[str, str]
    slowdown: tuple[str, str, str]  # A file, a text in it, and what replaces that.
    slowed: list[str]  # A part of the name of each benchmark that it slows.
    benchmarks: int
    commands: list[list[str]]  # The last is the gate, which prints its records.
    added_lines: dict[str, str] = field(default_factory=dict)  # By the same commit.


@dataclass
class Settings:
    model: Path
    ab_options: list[str]

    def ab(self, *command: str) -> list[list[str]]:
        return [["perflane", "ab", "main", "HEAD", "--json", *self.ab_options, "--", *command]]


def pytest_trial(settings: Settings) -> Trial:
    options = "[pytest]\naddopts = --benchmark-max-time=0.1\n"
    return Trial(
        files={"text.py": PYTHON_CODE, "test_text.py": PYTHON_TESTS, "pytest.ini": options},
        slowdown=("text.py", "set(vocabulary)", "list(vocabulary)"),
        slowed=["test_count_known"],
        benchmarks=2,
        commands=settings.ab("pytest", "--benchmark-json", "{results}"),
    )


def hyperfine_trial(settings: Settings) -> Trial:
    hyperfine = ["hyperfine", "--shell=none", "--runs=3", "--export-json", "{results}"]
    return Trial(
        files={"primes.awk": PRIMES, "squares.awk": SQUARES},
        slowdown=("primes.awk", "d * d <= n", "d * 30 <= n + 3000"),
        slowed=["primes"],
        benchmarks=2,
        commands=settings.ab(*hyperfine, "awk -f primes.awk", "awk -f squares.awk"),
    )


def llama_trial(settings: Settings) -> Trial:
    """Its slowdown leaves llama-bench's settings alone: two watchers spin on the model's core."""
    if not settings.model.exists():
        random_gguf.write(settings.model, random_gguf.Llama(), "F32")
    return Trial(
        files={"bench.sh": LLAMA_LAUNCHER.format(cpu=max(os.sched_getaffinity(0)))},
        slowdown=("bench.sh", "exec ", "while kill -0 $$; do :; done &\n" * 2 + "exec "),
        slowed=["pp64", "tg16"],
        benchmarks=2,
        commands=settings.ab("sh", "bench.sh", str(settings.model)),
    )


def cmake_trial(_: Settings) -> Trial:
    return Trial(
        files={"CMakeLists.txt": CMAKE_LISTS, "hashes.cpp": CPP_CASES},
        added_lines={"CMakeLists.txt": "find_package(perflane)\nperflane_add_tests(TARGET t)\n"},
        slowdown=("hashes.cpp", "mix(state, 500)", "mix(state, 1500)"),
        slowed=["hash_key"],
        benchmarks=100,
        commands=[
            ["cmake", "-B", "build", "-DCMAKE_BUILD_TYPE=Release"],
            ["cmake", "--build", "build"],
            ["perflane", "ci", "--lane", "cpu", "--base", "main", "--json"],
        ],
    )


TRIALS: dict[str, Callable[[Settings], Trial]] = {
    "pytest": pytest_trial,
    "hyperfine": hyperfine_trial,
    "llama": llama_trial,
    "cmake": cmake_trial,
}


def make_pull_request(trial: Trial, project: Path, is_slow: bool) -> None:
    def git(*words: str) -> None:
        author = ["-c", "user.name=trial", "-c", "user.email=trial@example.com"]
        subprocess.run(["git", *author, *words], cwd=project, check=True, stdout=subprocess.DEVNULL)

    project.mkdir(parents=True)
    for name, text in trial.files.items():
        (project / name).write_text(text)
    git("init", "--initial-branch=main")
    git("add", "--all")
    git("commit", "--message=Start")
    git("checkout", "--quiet", "-b", "change")
    for name, lines in trial.added_lines.items():
        (project / name).write_text(trial.files[name] + lines)
    name, before, after = trial.slowdown
    text = (project / name).read_text()
    (project / name).write_text(text.replace(before, after) if is_slow else text + "\n")
    git("commit", "--all", "--message=Change")


def run_trial(trial: Trial, is_slow: bool, perflane: Path, folder: Path) -> tuple[float, bool]:
    """The seconds, and whether the verdicts are right. It starts with no history or cache."""
    make_pull_request(trial, folder / "project", is_slow)
    variables = os.environ | {
        "PATH": f"{perflane.parent}:{os.environ['PATH']}",  # CMake finds the package by it too.
        "CUDA_VISIBLE_DEVICES": "",
        "PERF_RUN_SOURCE": "pr",
        "PERFLANE_CACHE": str(folder / "cache"),
        "PERFLANE_STORE": str(folder / "store"),
    }
    start = time.perf_counter()
    for command in trial.commands:
        ended = subprocess.run(
            command, cwd=folder / "project", env=variables, capture_output=True, text=True
        )
        if ended.returncode != 0:
            break
    elapsed = time.perf_counter() - start

    records = json.loads(ended.stdout or "[]") if command is trial.commands[-1] else []
    failed = [record for record in records if record["comparison_status"] != "PASS"]
    regressed = [each["model_id"] for each in failed if each["comparison_status"] == "REGRESSION"]
    slowed = trial.slowed if is_slow else []
    is_right = (
        ended.returncode == int(is_slow)
        and len(records) == trial.benchmarks
        and len(failed) == len(slowed)
        and all(any(part in regression for regression in regressed) for part in slowed)
    )
    if not is_right:
        print(f"Wrong: {command[0]} exited with {ended.returncode} after\n{ended.stderr}")
    return elapsed, is_right


def measure(args: argparse.Namespace) -> Iterator[Row]:
    perflane = args.build.absolute() / "bin" / "perflane"
    for file in (perflane, args.model):
        if file and not file.is_file():
            raise SystemExit(f"{file} does not exist")
    with tempfile.TemporaryDirectory(prefix="first-gates-") as scratch:
        model = (args.model or Path(scratch, "tiny.gguf")).absolute()
        settings = Settings(model, ["--margin", args.margin] if args.margin else [])
        for name in args.only:
            samples: dict[str, list[float]] = {"wrong": []}
            for commit in ("slowdown", "control"):
                trial, folder = TRIALS[name](settings), Path(scratch, f"{name}-{commit}")
                elapsed, is_right = run_trial(trial, commit == "slowdown", perflane, folder)
                samples[commit] = [elapsed]
                samples["wrong"].append(int(not is_right))
            yield Row(name, samples)


if __name__ == "__main__":
    parser = harness.parser_for(__doc__)
    parser.add_argument("--only", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument(
        "--model", type=Path, help="a GGUF file; by default `gguf` makes a tiny one"
    )
    parser.add_argument("--margin", help="for `ab`, in place of its default, on a noisy machine")
    harness.run(parser, measure)
