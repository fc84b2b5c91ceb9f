"""Every comparison that figures.py runs: its script, its needs, and the tables that it fills."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import hardware_tables as hardware
from table import Rows, Table


@dataclass(frozen=True)
class Headline:
    workload: str  # How its row in the README starts.
    words: Callable[[Rows], str]


@dataclass(frozen=True)
class Comparison:
    script: str
    workers: Sequence[str]  # The result gets the commit that these were built from.
    tables: Sequence[Table]
    minutes: int
    needs: Sequence[str] = ()
    options: Sequence[str] = ()
    needs_gpu: bool = True
    has_tiny: bool = False
    headline: Headline | None = None


COMPARISONS = {
    "storage": Comparison(
        "versus_fio.py",
        ["storage"],
        [hardware.STORAGE],
        minutes=10,
        needs=["fio", "io_uring", "3 GB of disk", "an idle machine"],
        options=["--rounds=15"],
        needs_gpu=False,
    ),
}
