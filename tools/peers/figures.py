#!/usr/bin/env python3
"""Runs the comparisons with other tools, keeps their raw results, and makes the docs' tables.

Exit status: 0 if all went well; 1 if something failed, was refused or missed a target; 2 for bad
usage.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pages
import provenance
import results_file
from comparisons import COMPARISONS
from harness import DEFAULT_BUILD
from results_file import Measurement, Result

SCRIPTS = Path(__file__).resolve().parent
ROOT = SCRIPTS.parents[1]
COMMITTED = ROOT / "docs" / "results.json"


def unfitness(name: str, result: Result) -> str | None:
    """Why the docs cannot have this result, if so."""
    if name not in COMPARISONS:
        return f"there is no comparison named {name!r}"
    comparison, origin = COMPARISONS[name], result.provenance
    if result.measurement.is_trial:
        return f"the result of {name} is from a trial with --tiny"
    if any("(simulated)" in device for device in (origin.cpu, *origin.gpus)):
        return f"the result of {name} is from a simulated machine"
    if comparison.needs_gpu and not origin.gpus:
        return f"the result of {name} is from a machine with no GPU"
    wanted = [row for table in comparison.tables for row in table.rows]
    if absent := [row for row in wanted if row not in result.measurement.rows]:
        return f"the result of {name} lacks {', '.join(dict.fromkeys(absent))}"
    try:
        pages.section(name, result)
    except (KeyError, ValueError, ArithmeticError) as error:
        return f"the result of {name} lacks samples for its table: {error!r}"
    return None


def rendered(results: dict[str, Result]) -> dict[Path, str]:
    for name, result in results.items():
        if reason := unfitness(name, result):
            raise SystemExit(reason)
    return pages.render(ROOT, results)


def publish(results: dict[str, Result]) -> None:
    """Writes the committed file and the pages, or nothing if a result is unfit for them."""
    texts = rendered(results)
    results_file.save(COMMITTED, results)
    for file, text in texts.items():
        if text != file.read_text():
            results_file.write_atomically(file, text)


def add(file: Path, name: str, result: Result) -> None:
    """A file other than the committed one takes a trial or a part too, but not over a whole run."""
    results, reason = results_file.load(file), unfitness(name, result)
    if reason and name in results and not unfitness(name, results[name]):
        raise SystemExit(f"{reason}, and would replace a whole one in {file}")
    results_file.save(file, results | {name: result})


def measure(name: str, build: Path, options: list[str]) -> Result:
    """Runs the comparison's script, in a process of its own so that the GPU starts empty."""
    comparison = COMPARISONS[name]
    if not (build / "bin" / "perflane").is_file():
        raise SystemExit(f"{build} has no bin/perflane; build it with ./run, or pass --build")
    origin = provenance.describe(build, comparison.workers)
    if comparison.needs_gpu and not origin.gpus and "--tiny" not in options:
        raise SystemExit("it needs a GPU, and `perflane doctor` finds none")
    with tempfile.TemporaryDirectory() as folder:
        raw = Path(folder, "raw.json")
        script = [sys.executable, str(SCRIPTS / comparison.script), *comparison.options, *options]
        status = subprocess.run([*script, f"--build={build}", f"--raw={raw}"]).returncode
        if not raw.exists():
            raise SystemExit(f"{comparison.script} ended with status {status} and no result")
        result = Result(origin, Measurement(**json.loads(raw.read_text())))
    if provenance.commit_of(build, comparison.workers) != (origin.commit, origin.commit_dirty):
        raise SystemExit(f"{build} was built again while it ran")
    return result


def run(args: argparse.Namespace, options: list[str]) -> bool:
    """Saves each result as soon as it has it, and goes on after a failure."""
    output = args.output if args.output and args.output.resolve() != COMMITTED else None
    # A file that cannot be read or written must show before any time is spent.
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        results_file.save(output, results_file.load(output))
    elif not args.tiny:
        rendered(results_file.load(COMMITTED))
    names = args.names
    if names == ["all"]:
        names = [name for name, each in COMPARISONS.items() if each.has_tiny or not args.tiny]
    lines, all_well = [], True
    for name in names:
        print(f"== {name}", flush=True)
        try:
            result = measure(name, args.build, options + ["--tiny"] * args.tiny)
            if output:
                add(output, name, result)
            elif not args.tiny:
                publish(results_file.load(COMMITTED) | {name: result})
        except (SystemExit, OSError) as failure:
            news, is_well = [f"FAILED, and nothing was saved: {failure}"], False
        else:
            news = [f"MISSED {miss}" for miss in result.measurement.missed]
            is_well = not news
            news.append(f"saved in {output or COMMITTED}" if output or not args.tiny else "tried")
        lines += [f"{name}: {words}" for words in news]
        all_well &= is_well
        print(*lines[-len(news) :], sep="\n", flush=True)
    if len(names) > 1:
        print("== In all", *lines, sep="\n")
    return all_well


def merge(files: list[Path]) -> bool:
    """Takes each result that is fit for the docs, unless the committed one is newer."""
    results, all_well = results_file.load(COMMITTED), True
    for file in files:
        if not file.is_file():
            raise SystemExit(f"{file} is no file")
    for name, result in [each for file in files for each in results_file.load(file).items()]:
        if reason := unfitness(name, result):
            print(f"{name}: REFUSED, as {reason}")
            all_well = False
            continue
        if name in results and results[name].provenance.timestamp > result.provenance.timestamp:
            print(f"{name}: left out, as there is a newer result")
            continue
        results[name] = result
        print(f"{name}: merged", *(f"MISSED {m}" for m in result.measurement.missed), sep="\n  ")
        all_well &= not result.measurement.missed
    publish(results)
    return all_well


def check() -> bool:
    texts = rendered(results_file.load(COMMITTED))
    stale = [file for file, text in texts.items() if text != file.read_text()]
    for file in stale:
        print(f"{file} differs from what {COMMITTED.name} makes; run `{sys.argv[0]} docs`")
    return not stale


def show_list() -> None:
    results = results_file.load(COMMITTED)
    print(f"{'NAME':<21}{'MINUTES':<9}{'TINY':<6}{'RESULT':<12}NEEDS")
    for name, each in COMPARISONS.items():
        date = results[name].provenance.timestamp[:10] if name in results else "none"
        needs = ", ".join(["a GPU"] * each.needs_gpu + [*each.needs])
        print(f"{name:<21}{each.minutes:<9}{'yes' if each.has_tiny else 'no':<6}{date:<12}{needs}")
    print("The minutes are estimates, for an H100 with no plans cached.")


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    verbs = parser.add_subparsers(dest="verb", required=True)
    verbs.add_parser("list", help="the comparisons, what each needs and how long it takes")
    runs = verbs.add_parser(
        "run",
        help="run comparisons, and renew their results and tables",
        epilog="Options after -- go to the script, as in: run storage -- --rounds 25",
    )
    runs.add_argument("names", nargs="+", choices=[*COMPARISONS, "all"], metavar="NAME|all")
    runs.add_argument("--build", type=Path, default=DEFAULT_BUILD, help="or an install's prefix")
    runs.add_argument("--output", type=Path, help="add the results to this file; change no docs")
    runs.add_argument("--tiny", action="store_true", help="a trial on the CPU; changes no docs")
    merges = verbs.add_parser("merge", help="take in files that `run --output` wrote")
    merges.add_argument("files", nargs="+", type=Path)
    docs = verbs.add_parser("docs", help="make the tables again from the committed results")
    docs.add_argument("--check", action="store_true", help="only say whether they would change")
    words = sys.argv[1:]
    cut = words.index("--") if "--" in words and words[0] == "run" else len(words)
    args = parser.parse_args(words[:cut])

    if args.verb == "run":
        if "all" in args.names and len(args.names) > 1:
            parser.error("`all` stands alone")
        return run(args, words[cut + 1 :])
    if args.verb == "merge":
        return merge(args.files)
    if args.verb == "list":
        show_list()
    elif args.check:
        return check()
    else:
        publish(results_file.load(COMMITTED))
    return True


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except OSError as error:
        sys.exit(str(error))
