"""What every script shares: its common options, and the reporting of the samples that it takes."""

import argparse
import dataclasses
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, NoReturn

from comparisons import COMPARISONS
from results_file import Measurement, write_atomically
from table import Samples

DEFAULT_BUILD = Path(__file__).resolve().parents[2] / "build"
LIBRARIES = ("torch", "transformers", "diffusers", "peft", "cupy")


class Row(NamedTuple):
    """The samples behind one row of the script's tables."""

    name: str
    samples: Samples


class Fact(NamedTuple):
    """A peer's version or a setting, which the docs give beside the hardware."""

    name: str
    value: str


def at_least(minimum: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}")
        return int(text)

    return count


def parser_for(
    description: str | None, *, processes: int | None = None, has_tiny: bool = False
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, epilog="Exits 1 if a target is missed."
    )
    parser.add_argument(
        "--build",
        type=Path,
        default=DEFAULT_BUILD,
        help="perflane's build folder or install prefix (default: %(default)s)",
    )
    parser.add_argument("--raw", type=Path, help="write the samples to this file, for figures.py")
    if processes:
        words = "of perflane (default: %(default)s)"
        parser.add_argument("--processes", type=at_least(2), default=processes, help=words)
    if has_tiny:
        words = "a trial on the CPU at a toy size, in which only errors are judged"
        parser.add_argument("--tiny", action="store_true", help=words)
    return parser


def spelt_out(args: argparse.Namespace) -> Iterator[str]:
    """The options that set the method. Lists only choose rows, and paths are one machine's."""
    for name, value in vars(args).items():
        if type(value) in (int, float, str):
            yield f"--{name.replace('_', '-')}={value}"


def run(
    parser: argparse.ArgumentParser, measure: Callable[[argparse.Namespace], Iterable[Row | Fact]]
) -> NoReturn:
    """Prints each row as it comes, and at the end the tables and the targets that were missed."""
    args = parser.parse_args()
    is_trial = getattr(args, "tiny", False)
    script = Path(sys.argv[0]).name
    tables = [t for each in COMPARISONS.values() if each.script == script for t in each.tables]
    rows: dict[str, dict[str, list[float]]] = {}
    facts = {name: os.environ[name] for name in ("GLIBC_TUNABLES",) if name in os.environ}
    for found in measure(args):
        if isinstance(found, Fact):
            facts[found.name] = found.value
            continue
        name, samples = found
        rows[name] = {series: list(values) for series, values in samples.items()}
        columns = [column for table in tables if name in table.rows for column in table.columns]
        cells = [f"{each.title} {cell}" for each in columns if (cell := each.cell(name, samples))]
        print(f"{name}: {'; '.join(cells)}", flush=True)
    facts |= {name: sys.modules[name].__version__ for name in LIBRARIES if name in sys.modules}

    missed = [miss for table in tables for miss in table.misses(rows, is_trial)]
    if args.raw:
        measurement = Measurement(list(spelt_out(args)), is_trial, facts, missed, rows)
        write_atomically(args.raw, json.dumps(dataclasses.asdict(measurement)))
    for table in tables:
        if rows.keys() & table.rows:
            print(f"\n{table.markdown(rows)}")
    print("\n" + ", ".join(f"{name} {value}" for name, value in facts.items()))
    if is_trial:
        print("This was a trial on the CPU, whose times mean nothing.")
    for miss in missed:
        print(f"MISSED {miss}")
    sys.exit(1 if missed else 0)
