#!/usr/bin/env python3
"""Checks a perflane program against the records and outputs of release 0.1.0. See README.md."""

import argparse
import difflib
import json
import platform
import shutil
import sys
import tempfile
from pathlib import Path

import json_lines
from transcript import Session

HERE = Path(__file__).resolve().parent
STORES = ("store", "h100")
SKIPPED = 77


def fill(folder):
    for name in (*STORES, "configs", "inputs", "machines"):
        shutil.copytree(HERE / name, folder / name)
    shutil.copytree(HERE.parent / "result_files", folder / "result_files")


def records_in(store):
    return {
        str(file.relative_to(store.parent)): json_lines.parse(file.read_text("utf-8"))
        for file in sorted(store.glob("[!.]*/*/*.json"))
    }


def differences(expected, actual, name):
    if len(expected) == len(actual):
        pairs = zip(expected, actual, strict=True)
        actual = [old if json_lines.agree(old, new) else new for old, new in pairs]
    for line in difflib.unified_diff(expected, actual, name, "now", n=2, lineterm=""):
        if line.startswith("@@"):  # Names the command whose output follows.
            above = expected[: int(line.split()[1].split(",")[0][1:]) + 1]
            line += " " + next((text for text in reversed(above) if text.startswith("$ ")), "")
        yield line


def check_outputs(session, case, renew):
    for store in STORES:
        for name, record in records_in(session.folder / store).items():
            session.printer.remember(name, record)
    file = HERE / "outputs" / f"{case}.txt"
    expected = file.read_text("utf-8").splitlines()
    actual = session.replay(expected)
    if renew:
        file.write_text("\n".join(actual) + "\n", "utf-8")
        return []
    return list(differences(expected, actual, str(file)))


def check_records(session):
    """Every record opens with no complaint, and `import` prints and copies it as it is."""
    problems = []

    def output_of(command, may_tell=False):
        ended = session.run(command)
        if ended.returncode != 0 or (ended.stderr and not may_tell):
            problems.append(f"`{command}` exited with {ended.returncode}: {ended.stderr.decode()}")
        return ended.stdout.decode()

    def expect_same(expected, actual, what):
        texts = [sorted(map(json_lines.inline, records)) for records in (expected, actual)]
        if texts[0] != texts[1]:
            lines = [",\n".join(side).replace(', "', ',\n"').splitlines() for side in texts]
            problems.extend(differences(*lines, what))

    for store in STORES:
        stored = records_in(session.folder / store)
        if not stored:
            problems.append(f"{store} holds no records")
        # Twice, since the second call reads the index that the first made.
        for verb in ("baseline show", "report --html -", "report --markdown -") * 2:
            output_of(f"perflane {verb} --store {store}")
        copying = f"perflane import {store} --store {store}-copy --save --json"
        printed = json_lines.parse(output_of(copying, may_tell=True) or "[]")
        expect_same(stored.values(), printed, f"{store}, as printed")
        copies = records_in(session.folder / f"{store}-copy")
        expect_same(stored.values(), copies.values(), f"{store}, as copied")
        for source, target in ((store, f"{store}-copy"), (f"{store}-copy", store)):
            summary = output_of(f"perflane import {source} --store {target} --save")
            if f"Added: 0. Known already: {len(stored)}." not in summary:
                problems.append(f"{target} does not know each record of {source}:\n{summary}")
        for name in stored:
            if (session.folder / name).read_bytes() != (HERE / name).read_bytes():
                problems.append(f"{name} was rewritten")
    return problems


def check_cohort(session):
    """A new run of the same work on the same stand-in GPU meets the stored baseline."""
    probe = session.folder / "workers/perflane-probe"
    probe.parent.mkdir()
    probe.write_text("#!/bin/sh\ncat machines/h100.json\n")
    probe.chmod(0o755)
    ended = session.run(
        "PERFLANE_WORKERS=workers:$PERFLANE_WORKERS LD_LIBRARY_PATH=$STAND_INS:$LD_LIBRARY_PATH "
        "SCRIPTED_RATE=40 perflane run '^history$' --json"
    )
    verdicts = [
        (record["comparison_status"], comparison["baseline"])
        for record in json.loads(ended.stdout or "[]")
        for comparison in record["comparisons"]
        if comparison["rule"] == "baseline"
    ]
    expected = [("REGRESSION", 70.0)]
    return [] if verdicts == expected else [f"{verdicts} is not {expected}", ended.stderr.decode()]


def main():
    checks = {"records": check_records, "cohort": check_cohort}
    known = [*checks, *sorted(file.stem for file in HERE.glob("outputs/*.txt"))]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("perflane", type=Path, help="the program, such as build/bin/perflane")
    parser.add_argument("cases", nargs="*", help=f"by default all: {', '.join(known)}")
    parser.add_argument("--stand-ins", type=Path, help="by default its build's tests/stand_ins")
    parser.add_argument("--renew", action="store_true", help="save the outputs of this program")
    given = parser.parse_intermixed_args()
    if unknown := set(given.cases) - set(known):
        parser.error(f"no such case: {', '.join(unknown)}")
    perflane = given.perflane.resolve(strict=True)
    stand_ins = (given.stand_ins or perflane.parents[1] / "tests/stand_ins").resolve()
    variables = {"STAND_INS": str(stand_ins), "PERFLANE_WORKERS": str(stand_ins / "workers")}

    statuses = set()
    for case in given.cases or known:
        if case == "cohort" and platform.machine() != "x86_64":
            print("cohort: skipped, as the stored cohorts are those of x86-64")
            statuses.add(SKIPPED)
            continue
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch).resolve()
            fill(folder)
            session = Session(folder, perflane, variables)
            check = checks.get(case)
            problems = check(session) if check else check_outputs(session, case, given.renew)
        print(*problems, f"{case}: {'FAILED' if problems else 'ok'}", sep="\n")
        statuses.add(1 if problems else 0)
    return 1 if 1 in statuses else min(statuses)


if __name__ == "__main__":
    sys.exit(main())
