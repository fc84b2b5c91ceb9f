"""Raw results, and the JSON file that holds the newest one of each comparison."""

import dataclasses
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Measurement:
    """What a script hands over when it has run to its end."""

    options: list[str]  # With the defaults spelt out, and without paths.
    is_trial: bool
    facts: dict[str, str]  # The peer's versions, and what else only the script knows.
    missed: list[str]
    rows: dict[str, dict[str, list[float]]]


@dataclass(frozen=True)
class Provenance:
    timestamp: str
    commit: str
    commit_dirty: bool
    gpus: list[str]
    cpu: str
    cpus: int
    system: str
    cuda_stack: dict[str, str]  # The versions of the driver and of perflane's libraries.


@dataclass(frozen=True)
class Result:
    provenance: Provenance
    measurement: Measurement


def result_of(fields: Any) -> Result:
    result = Result(Provenance(**fields["provenance"]), Measurement(**fields["measurement"]))
    for row, samples in result.measurement.rows.items():
        for series, values in samples.items():
            if not values or not all(type(value) in (int, float) for value in values):
                raise ValueError(f"{series} of {row} is no list of numbers")
    return result


def load(file: Path) -> dict[str, Result]:
    """The results by their comparisons' names. A file that does not exist yet has none."""
    if not file.exists():
        return {}
    try:
        return {name: result_of(each) for name, each in json.loads(file.read_text()).items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise SystemExit(f"{file} cannot be read as a file of results: {error!r}") from error


def write_atomically(file: Path, text: str) -> None:
    temporary = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        temporary.write_text(text)
        temporary.replace(file)
    finally:
        temporary.unlink(missing_ok=True)


def save(file: Path, results: dict[str, Result]) -> None:
    fields = {name: dataclasses.asdict(results[name]) for name in sorted(results)}
    text = json.dumps(fields, indent=2)
    # A series takes one line.
    text = re.sub(r'\[\n([^]["{}]+)\]', lambda found: f"[{' '.join(found[1].split())}]", text)
    write_atomically(file, text + "\n")
