"""The tables and targets of the hardware workloads."""

from table import Column, Table, median, ratio

STORAGE = Table(
    "Job, GB/s",
    [
        *("seq-read", "seq-write", "rand-read-depth1", "rand-read-depth64"),
        *("rand-write-depth1", "rand-write-depth64", "mixed", "checkpoint", "rand-read-pread"),
    ],
    [
        Column("perflane", median("perflane"), ".3f"),
        Column(
            "fio (range)",
            median("fio"),
            ".3f",
            suffix=lambda samples: f" ({min(samples['fio']):.3f}–{max(samples['fio']):.3f})",
        ),
        Column("Ratio", ratio("perflane", "fio"), ".3f", least=0.95, most=1.05),
        Column("perflane's latency, us", median("perflane_latency_s", 1e6), ".1f", shown=False),
        Column("fio's latency, us", median("fio_latency_s", 1e6), ".1f", shown=False),
    ],
)
