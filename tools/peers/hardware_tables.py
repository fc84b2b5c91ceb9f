"""The tables and targets of the hardware workloads, and of a new user's first gates."""

import math
import statistics

from table import (
    Column,
    Figure,
    Rows,
    Samples,
    Table,
    deviation,
    deviation_column,
    largest,
    median,
    quotient,
    ratio,
    span,
)

PEER = "peer: "  # Starts the name of each series of a dataframe's peers. The plainest comes first.
STUDENT_T = 2.365  # For 95% at eight pairs, and so on the safe side for more.


def shift(margins: int) -> Figure:
    """What telemetry does to a rate: the mean at 0, and its 95% interval's ends at -1 and 1."""

    def figure(samples: Samples) -> float:
        logs = [math.log(on / off) for on, off in zip(samples["on"], samples["off"], strict=True)]
        margin = STUDENT_T * statistics.stdev(logs) / math.sqrt(len(logs))
        return math.expm1(statistics.mean(logs) + margins * margin)

    return figure


def peers_s(samples: Samples) -> dict[str, float]:
    names = [series for series in samples if series.startswith(PEER)]
    return {name.removeprefix(PEER): statistics.median(samples[name]) for name in names}


def best_peer(samples: Samples) -> str:
    times_s = peers_s(samples)
    return min(times_s, key=times_s.__getitem__)


def speed_up(samples: Samples) -> float:
    return min(peers_s(samples).values()) / statistics.median(samples["perflane"])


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

RATES = [
    Column("perflane", median("perflane"), ".1f"),
    Column("PyTorch", median("pytorch"), ".1f"),
    Column("Ratio", ratio("perflane", "pytorch"), ".3f", least=0.99),
]
GEMM = Table("T/s", ["fp32", "tf32", "fp16", "bf16", "fp8", "int8"], RATES)
COPIES = Table("GB/s", ["device-copy", "pinned-to-device", "pinned-to-host"], RATES)

DEVIATION = Table(
    "Work",
    ["gemm", "copy-by-memcpy", "copy-by-kernel"],
    [Column("Rate", median("perflane"), ".1f", shown=False), deviation_column(0.003)],
)
SAMPLING = Table(
    "Work",
    ["gemm"],
    [
        Column("Pairs", lambda samples: len(samples["on"]), ".0f"),
        Column("Shift", shift(0), "+.3%"),
        Column("95% from", shift(-1), "+.3%", least=-0.003),
        Column("95% to", shift(1), "+.3%", most=0.003),
    ],
)

LINALG = Table(
    "Benchmark",
    [
        *("matrix-product-10000", "matrix-product-20000", "svd-2048", "svd-8192"),
        *("eigen-4096", "eigen-10000"),
    ],
    [
        Column("perflane, ms", median("perflane", 1e3), ".1f"),
        Column("PyTorch, ms", median("pytorch", 1e3), ".1f"),
        Column("Ratio of rates", ratio("pytorch", "perflane"), ".3f", least=0.98),
        deviation_column(0.01),
    ],
)

WITH_PEERS = (
    *("join-100m", "group-by-200m-many", "group-by-200m-few", "group-by-200m-skewed", "sort-100m"),
)
DATAFRAMES = Table(
    "Benchmark",
    [*WITH_PEERS, "filter-100m"],
    [
        Column("perflane, ms", median("perflane", 1e3), ".1f"),
        Column(
            "Plain PyTorch",
            lambda samples: 1e3 * next(iter(peers_s(samples).values())),
            ".1f",
            rows=WITH_PEERS,
        ),
        Column(
            "Best peer",
            lambda samples: 1e3 * min(peers_s(samples).values()),
            ".1f",
            rows=WITH_PEERS,
            suffix=lambda samples: f" ({best_peer(samples)})",
        ),
        Column("Speed-up", speed_up, ".2f", least=1.5, rows=WITH_PEERS),
        Column("Peak GB", largest("peak_gb"), ".1f"),
        Column(
            "Time per row, over a tenth's",
            quotient(median("perflane"), median("tenth", 10)),
            ".2f",
            most=1.5,
        ),
        deviation_column(0.01),
        Column("Deviation at a tenth", deviation("tenth"), ".2%", most=0.01, shown=False),
    ],
)

FIRST_GATES = Table(
    "Project",
    ["pytest", "hyperfine", "llama", "cmake"],
    [
        Column("Slowdown, s", median("slowdown"), ".0f"),
        Column("Unchanged commit, s", median("control"), ".0f"),
        Column("Wrong outcomes", lambda samples: sum(samples["wrong"]), ".0f", most=0),
    ],
)


def copies_headline(rows: Rows) -> str:
    ratios = [ratio("perflane", "pytorch")(rows[row]) for row in COPIES.rows]
    return f"{span(ratios, '.2f')} times PyTorch's rate"


def linalg_headline(rows: Rows) -> str:
    ratios = [ratio("pytorch", "perflane")(rows[row]) for row in rows if "product" not in row]
    return f"{span(ratios, '.2f')} times PyTorch's rate"


def dataframes_headline(rows: Rows) -> str:
    speed_ups = [speed_up(rows[row]) for row in WITH_PEERS]
    tried = "PyTorch or CuPy" if any("CuPy" in name for name in rows["sort-100m"]) else "PyTorch"
    return f"{span(speed_ups, '.1f')} times as fast as the best {tried} version tried"
